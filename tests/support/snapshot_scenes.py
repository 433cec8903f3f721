"""One run, told in steps, for pictures of the cockpit."""

from forge_tui.journal import events as ev
from forge_tui.journal.evidence import Check, CheckVerdict, GateReport, WeakenedTest
from forge_tui.journal.questions import Approval, ShipOffer

TESTS, LINT = Check("tests", "pytest -q"), Check("lint", "ruff check .", "lint")
PAGES = '''def page(items, number, size=20):
    """The items on one page. Pages count from 1."""
    start = number * size
    return items[start : start + size]
'''
OLD_TEST = "def test_first_page():\n    assert page(ITEMS, 1) == ITEMS[20:40]\n"
NEW_TEST = "def test_first_page():\n    assert page(ITEMS, 1) == ITEMS[:20]\n"
MESSAGE = "fix: count pages from 1\n\nThe first page was skipped.\n\nForge-Task: T-1\nForge-Result: verified\n"
FINDINGS = """## The cause

`page()` counts from **0**, but its callers count from 1:

| Page | Starts at | Should |
|---|--:|--:|
| first | 20 | 0 |
| second | 40 | 20 |

1. Shift the start
   - keep the default size
2. Correct the test

```python
start = (number - 1) * size  # pages count from 1
```
"""
APPROVAL = Approval(
    "run_command",
    {"command": "pip install 'hypothesis>=6'"},
    "/tmp/work",
    "It installs a package.",
    id="q1",
    rules=["pip install *"],
)
PLAN = {
    ".gsd/milestones/M001/M001-ROADMAP.md": (
        "# M001: Seed catalogue\n\n## Slices\n\n- [x] **S01: Import** `risk:low` `depends:[]`\n"
        "- [ ] **S02: Search** `risk:high` `depends:[S01]`\n"
    ),
    ".gsd/milestones/M001/slices/S02/S02-PLAN.md": (
        "# S02: Search\n\n## Tasks\n\n- [x] **T01: Build the index**\n- [ ] **T02: Rank the results**\n"
    ),
    ".gsd/milestones/M001/slices/S02/tasks/T02-PLAN.md": (
        "# T02: Rank the results\n\nPrefix matches come **first**.\n\n## Steps\n\n1. Score each hit\n2. Sort\n"
    ),
}
FILES = {"garden/pages.py": PAGES, "tests/test_pages.py": OLD_TEST, **PLAN}


async def work(ui):
    """Up to a failed gate. Returns the tree."""
    await ui.begin("Fix the off-by-one in pagination")
    await ui.reply({"type": "thinking", "thinking": "The first page is probably skipped."})
    await ui.call("read_file", {"path": "garden/pages.py"}, output=PAGES, summary="4 lines")
    await ui.say(FINDINGS)
    await ui.call("edit_file", {"path": "garden/pages.py"}, output="Done.", summary="+1 −1")
    tree = await ui.change(
        {"garden/pages.py": PAGES.replace("number * size", "(number - 1) * size"), "tests/test_pages.py": NEW_TEST}
    )
    verdicts = [CheckVerdict(TESTS, "failed", True, 40, new_failures=["tests/test_api.py::test_last_page"])]
    await ui.emit(ev.GateFinished("T-1", GateReport(tree, "failed", [*verdicts, CheckVerdict(LINT, "passed")])))
    return tree


async def offer(ui, tree):
    name = "tests/test_pages.py::test_first_page"
    changed = WeakenedTest(name, "an assertion changed", "tests/test_pages.py", OLD_TEST, NEW_TEST, "It held the bug.")
    verdicts = [CheckVerdict(TESTS, "passed", passed=41), CheckVerdict(LINT, "passed")]
    await ui.emit(
        ev.GateFinished("T-1", GateReport(tree, "verified", verdicts, [changed], [name])),
        ev.StageEntered("T-1", "ship"),
        ev.Asked(ShipOffer("T-1", ["merge", "apply", "branch"], MESSAGE, id="ship")),
    )
