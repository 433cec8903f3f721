import pytest
from hypothesis import given
from hypothesis import strategies as st

from forge_tui.gsd.markdown.reading import heading_title
from forge_tui.gsd.records.progress import tick_records
from forge_tui.gsd.tree.loading import read_project
from forge_tui.gsd.tree.outline import read_outline
from tests.support.gsd_folders import ROADMAP, write

# In each, S01 is done and S02 is not.
LISTINGS = {
    "checklist": "- [x] **S01: Book**\n- [ ] **S02: Track** -- parts",
    "capital X and stars": "* [X] **S01 — Book**\n  * [] **S02 – Track**",
    "only the id is bold": "1. [x] **S01:** Book `risk:low`\n2. [ ] **S02**: Track",
    "no bold": "- [x] S01: Book\n- [ ] S02 - Track",
    "qualified": "- [x] **M001/S01: Book**\n- [x] **M001/HOTFIX: No**\n- [ ] **M001/S02: S02: Track**",
    "table": "| ID | Slice | Done | After |\n|-|-|-|-|\n| S01 | Book | ✅ | a | b |\n| S02 | Track | ⬜ | complete |",
    "table of words": "| Status | Slice |\n|-|-|\n| ✓ | S01 — Book |\n|  | S02 — Track |",
    "table of statuses": "| # | Title | Status |\n|-|-|-|\n| S01 | Book | Complete |\n| S02 | Track | pending |",
    "pasted into a cell": (
        "| ID | Slice | Done | After |\n|-|-|-|-|\n| S01 | Book | ✅ | # S01: Book — UAT\n\n## Steps\n\nTry.\n |\n"
        "| S02 | Track | ⬜ | Later |"
    ),
    "headings": "### S01 — Book\n**Status:** Implemented.\n### Slice S02: Track\n**Status:** Not started",
    "marked headings": "### S01: Book ✅\n### [ ] S02: Track",
    "drawing": "```\nS01 <- none  [x]\nS02 <- S01  [ ]\n```\n## S01 — Book\n## S02 — Track",
}
NOISE = """
## Notes
- S07: a plain bullet
- [ ] S08 must be quick
<!--
- [ ] **S09: Commented out**
-->
```
```bash
- [ ] **S10: An example**
```
## S11 — Still an example
```
## Boundary Map
### S12 (alone)
"""


@pytest.mark.parametrize("listing", LISTINGS.values(), ids=LISTINGS)
def test_every_way_of_listing_reads_the_same(listing):
    entries = read_outline(f"# M001: Shop\n\n## Slices\n\n{listing}\n{NOISE}", "S")
    assert [(entry.id, entry.title, entry.done) for entry in entries] == [
        ("S01", "Book", True),
        ("S02", "Track", False),
    ]


@pytest.mark.parametrize("listing", LISTINGS.values(), ids=LISTINGS)
def test_every_way_of_listing_is_ticked_on_one_line(tmp_path, listing):
    before = f"\ufeff# M001: Shop\n\n## Slices\r\n\n{listing}\r\n{NOISE}"
    project = read_project(write(tmp_path, {ROADMAP: before}))

    after = tick_records(tmp_path, project, project.milestones[0].children[1])[ROADMAP]

    assert sum(old != new for old, new in zip(before.split("\n"), after.split("\n"), strict=True)) == 1
    assert after.count("\r") == 2
    slices = read_project(write(tmp_path, {ROADMAP: after})).milestones[0].children
    assert [(node.title, node.done) for node in slices] == [("Book", True), ("Track", True)]


def test_risk_and_dependencies_come_from_tags_columns_or_prose():
    tags = "- [ ] **S04: Pay** `risk:High` `depends:[S01..S03]`"
    table = "| ID | Slice | Risk | Depends |\n|-|-|-|-|\n| S04 | Pay | high | S01, S02–S03 |"
    prose = "## S04 — Pay\n**Risk:** high, because of money\n**Depends on**: S01-S03"
    for text in (tags, table, prose):
        [entry] = read_outline(text, "S")
        assert (entry.risk, entry.depends) == ("high", ("S01", "S02", "S03"))


def test_a_fence_that_is_never_closed_hides_nothing():
    assert [entry.id for entry in read_outline("```\n- [ ] **T03.1: Split**\n", "T")] == ["T03.1"]


@pytest.mark.parametrize(
    ("heading", "title"),
    [
        ("M007: M007: Real title", "Real title"),
        ("M007 — Real title — Roadmap", "Real title"),
        ("Milestone M007 Context: Real title", "Real title"),
        ("M007: /api [v2] in `main`", "/api [v2] in `main`"),
        ("M007: S3 uploads", "S3 uploads"),
        ("M007: M007:", ""),
        ("M007 Roadmap", ""),
    ],
)
def test_a_title_loses_its_ids_and_nothing_else(heading, title):
    assert heading_title(f"```\n# not this\n```\n# {heading}\n", "M007") == title


PIECES = [
    "- [x] ",
    "- [ ] ",
    "**",
    "S01",
    "S2.5",
    ": ",
    "|",
    "\n",
    "```",
    "## Slices",
    "### ",
    "✅",
    "depends:",
    "-",
    "a",
]


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_any_text_gives_distinct_slices_on_real_lines(text):
    entries = read_outline(text, "S")
    assert len({entry.id for entry in entries}) == len(entries)
    assert all(entry.id in text.split("\n")[entry.line - 1].upper() for entry in entries)
