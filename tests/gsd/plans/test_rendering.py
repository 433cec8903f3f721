import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs

from forge_tui.base.errors import ForgeError
from forge_tui.gsd.markdown.writing import escape_paragraphs, find_section, plain_title, render_document
from forge_tui.gsd.plans.model import Artifact, KeyLink, LockedTest, MustHaves, PlannedSlice, PlannedTask
from forge_tui.gsd.plans.reading import unfinished_tasks
from forge_tui.gsd.plans.rendering import changed_roadmap_text, roadmap_text, task_plans
from forge_tui.gsd.plans.slice_writes import slice_writes
from forge_tui.gsd.plans.validation import assign_ids, is_writable_path, plan_problems
from forge_tui.gsd.tree.loading import read_project
from forge_tui.gsd.tree.outline import read_outline
from forge_tui.gsd.tree.unit_documents import UnitDocuments
from forge_tui.journal.pending_records import PendingRecord
from tests.support.gsd_folders import FORGE, GSD2, PLAN, ROADMAP, S2, write

PIECES = [
    *("\n", "\r\n", " ", "\t", "**", "*", "`", "```", "\n```\n", "|", ":", ": ", " # ", '"', "'", "\\", "[", "]", ","),
    *(
        "\n---\n",
        "\n## Slices\n",
        "\n## Goal\n",
        "\n- [x] **S09: Forged**",
        "<!--",
        "-->",
        "\n<<<<<<< ours\n",
        "\x1b[2J",
    ),
    *("risk:high", "`depends:[S01]`", "`writes:[a]`", "\nstatus: DONE", "T01", "null", "42", "café", "\u2028", "word"),
]
texts = st.lists(st.sampled_from(PIECES), max_size=6).map("".join)
filled = texts.map("x{}".format)
paths = filled.filter(is_writable_path)
few = {"max_size": 2}
must_haves = st.builds(
    MustHaves,
    st.lists(filled, **few),
    st.lists(st.builds(Artifact, paths, texts, st.integers(0, 99), st.lists(filled, **few)), **few),
    st.lists(st.builds(KeyLink, paths, paths, texts), **few),
)
tasks = st.builds(
    PlannedTask,
    texts.filter(plain_title),
    goal=texts,
    verify=st.lists(filled, **few),
    writes=st.lists(paths, **few),
    must_haves=must_haves,
    locked_tests=st.lists(st.builds(LockedTest, texts, texts, texts), **few),
    tier=st.sampled_from([None, "heavy"]),
)
slices = st.builds(
    PlannedSlice,
    texts.filter(plain_title),
    demo=texts,
    criteria=st.lists(texts, **few),
    risk=st.sampled_from(["low", "medium"]),
    writes=st.lists(st.sampled_from(["src/**", "app/[id]/page.tsx", "risk:high"]), **few),
)


def slice_two(root):
    return read_project(root).milestones[0].children[1]


@given(st.lists(slices, min_size=1, max_size=3), texts, texts)
def test_a_roadmap_reads_back_as_it_was_planned_whatever_its_words(tmp_path_factory, planned, title, vision):
    planned = assign_ids([*planned, PlannedSlice("Last", depends=["s1"])], "S")
    root = write(tmp_path_factory.mktemp("plan"), {ROADMAP: roadmap_text("M001", title, vision, planned)})
    project = read_project(root)
    found = [(node.id, node.title, node.risk, [*node.depends], node.done) for node in project.milestones[0].children]
    assert found == [(one.id, one.title, one.risk, one.depends, False) for one in planned]
    assert slice_writes(root, project.milestones[0]) == {one.id: one.writes for one in planned if one.writes}
    assert not project.problems
    assert "|" not in find_section((root / ROADMAP).read_text(), "Slices")


@given(st.lists(tasks, min_size=1, max_size=2), texts, st.sampled_from([FORGE, GSD2]))
def test_tasks_read_back_as_they_were_planned_in_either_dialect(tmp_path_factory, planned, goal, folder):
    root = write(tmp_path_factory.mktemp("plan"), folder)
    planned = assign_ids([*planned, PlannedTask("Last", depends=["T04", "T01"])], "T", ["T03"])
    write(root, task_plans(read_project(root), slice_two(root), goal, planned, folder[PLAN]))
    assert unfinished_tasks(root, slice_two(root))[2:] == [
        structs.replace(task, goal=escape_paragraphs(task.goal)) for task in planned
    ]
    assert (root / S2 / "tasks" / ("T04/T04-PLAN.md" if folder is FORGE else "T04-PLAN.md")).is_file()
    assert (root / PLAN).read_text().startswith(folder[PLAN])


@given(texts, texts)
def test_no_section_can_forge_or_hide_another(first, second):
    text = render_document("Title", {"Before": first, "Goal": f"x{second}", "After": ["--> ```"]})
    assert find_section(text, "Goal") == escape_paragraphs(f"x{second}")
    assert not find_section(text, "Slices")


@pytest.mark.parametrize(
    ("plan", "complaint"),
    [
        ([], "this has 0"),
        ([PlannedTask("a", "T1"), PlannedTask("b", "t01")], "More than one task"),
        ([PlannedTask("a", depends=["T07"])], "T01 depends on `T07`"),
        ([PlannedTask("a", "x", depends=["y"]), PlannedTask("b", "y", depends=["x"])], "wait for each other"),
        ([PlannedTask("a", depends=["T01"])], "wait for each other"),
        ([PlannedTask(" T01: ")], "no title"),
        *(([PlannedTask("a", writes=[path])], "no path") for path in ("/etc/x", "a/../../b", ".git/config", "~/x", "")),
        ([PlannedTask("a", must_haves=MustHaves(artifacts=[Artifact("../x")]))], "no path"),
    ],
)
def test_what_is_no_plan_is_named(plan, complaint):
    assert complaint in plan_problems(plan, "T")[0]


def test_ids_are_ours_and_dependencies_follow_them():
    plan = [PlannedTask("a", "T01", depends=["later"]), PlannedTask("b", "later", depends=["T02"]), PlannedTask("c")]
    assert not plan_problems(plan, "T", ["T01", "T02"], ["T02"])
    found = [(task.id, task.depends) for task in assign_ids(plan, "T", ["T01", "T02"])]
    assert found == [("T03", ["T04"]), ("T04", ["T02"]), ("T05", [])]


@pytest.mark.parametrize(
    "listing",
    [
        "## Slices\n\n- [x] **S01: One** `risk:high`\n- [ ] **S02: Two** `depends:[S01]`\n\n## Notes\n\nMine.",
        "## Slice Overview\n| ID | Slice | Risk | Depends | Done |\n|---|---|---|---|---|\n"
        "| S01 | One | high | — | ✅ |\n| S02 | Two | | S01 | ⬜ |\n",
        "## S01 — One\n**Status:** Done\n**Risk:** high\n## S02 — Two\n**Depends:** S01\n",
    ],
)
def test_a_slice_joins_any_form_of_roadmap_and_every_line_stays(tmp_path, listing):
    before = f"\ufeff# M001: Mine\n\n{listing}".replace("\n", "\r\n")
    after = roadmap_text("M001", "", "", [PlannedSlice("Three", "S03", risk="low")], before)
    nodes = read_project(write(tmp_path, {ROADMAP: after})).milestones[0].children
    assert [(node.title, node.done, node.risk, node.depends) for node in nodes] == [
        ("One", True, "high", ()),
        ("Two", False, "", ("S01",)),
        ("Three", False, "low", ()),
    ]
    assert set(before.splitlines()) <= set(after.splitlines())
    assert "\n" not in after.replace("\r\n", "")
    assert "Three" not in UnitDocuments(tmp_path, "M001").slice_goal("S2")


def test_a_sentence_after_verify_is_no_check(tmp_path):
    checks = ["pytest -q", "`npm test`", "Open the page", "`make` succeeds", "npm run dist makes a file in dist/"]
    listed = "".join(f"- [ ] **T1{at}: Task**\n  - Verify: {check}\n" for at, check in enumerate(checks))
    write(tmp_path, {ROADMAP: GSD2[ROADMAP], PLAN: f"## Tasks\n\n{listed}"})
    found = unfinished_tasks(tmp_path, slice_two(tmp_path))
    assert [task.verify for task in found] == [["pytest -q"], ["npm test"], [], [], []]
    assert "Open the page" in found[2].goal


@pytest.mark.parametrize("block", [" all good", "\n  truths: []\n  writes: [a]", "\n  artifacts:\n    - provides: x"])
def test_malformed_must_haves_are_reported_with_file_and_line(tmp_path, block):
    write(tmp_path, GSD2 | {f"{S2}/tasks/T02-PLAN.md": f"---\nid: T02\nmust_haves:{block}\n---\n"})
    with pytest.raises(ForgeError, match=r"T02-PLAN\.md:3: `must_haves` is malformed"):
        unfinished_tasks(tmp_path, slice_two(tmp_path))


def test_a_dropped_slice_stays_dropped_when_the_line_above_it_is_ticked():
    text = roadmap_text("M001", "Manners", "", [PlannedSlice("Greet", "S01"), PlannedSlice("Sum up", "S02")])
    record = PendingRecord("M001", ["", text, changed_roadmap_text(text, [], ["S02"])])
    ticked = text.replace("[ ]", "[x]", 1)

    assert record.onto(ticked) == "".join(line for line in ticked.splitlines(True) if "S02" not in line)


def test_a_dropped_slice_leaves_every_listing_and_a_changed_one_keeps_its_domain():
    table = "| ID | Slice |\n|---|---|\n| S01 | A |\n| S02 | B |\n"
    text = f"## Slices\n\n{table}\n- [ ] **S01: A** `domain:api`\n- [ ] **S02: B**\n"

    entries = read_outline(changed_roadmap_text(text, [PlannedSlice("C", "S01")], ["S02"]), "S")

    assert [(entry.id, entry.title, entry.domain) for entry in entries] == [("S01", "C", "api")]
