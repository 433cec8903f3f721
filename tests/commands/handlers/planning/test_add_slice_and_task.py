import pytest

from forge_tui.base.errors import ForgeError
from forge_tui.commands.handlers.planning.add import add_slice, add_task
from forge_tui.commands.handlers.planning.record_outcome import record_outcome
from forge_tui.gsd.plans.reading import unfinished_tasks
from forge_tui.gsd.tree.loading import read_project
from tests.support.forge import command_line
from tests.support.gsd_folders import FORGE, GSD2, PLAN, ROADMAP, contents, write


def test_a_slice_and_a_task_are_added_from_the_command_line(repo):
    repo.write(GSD2)
    added = command_line(repo.root, "add-slice", "Print", "labels", "--depends", "s2", "--risk", "low", "--json")
    assert added.result["key"] == "M001/S04"
    assert "- [ ] **S04: Print labels** `risk:low` `depends:[S2]`\n\n## Boundary Map" in repo.read(ROADMAP)

    command_line(repo.root, "add-task", "Count bolts", "--check", "sh count.sh", "--writes", "count.sh")
    task = unfinished_tasks(repo.root, read_project(repo.root).active[1])[-1]
    assert (task.id, task.title, task.verify, task.writes) == ("T04", "Count bolts", ["sh count.sh"], ["count.sh"])
    assert repo.read(PLAN).startswith(GSD2[PLAN])


@pytest.mark.parametrize(
    ("add", "arguments", "complaint"),
    [
        (add_slice, {"depends": ["S09"]}, "depends on `S09`"),
        (add_slice, {"milestone": "M007"}, "not in this project's plan"),
        (add_task, {"slice": "S01"}, "already done"),
        (add_task, {"check": ["pytest || true"]}, "cannot fail"),
        (add_task, {"writes": ["../other"]}, "no path"),
    ],
)
def test_a_refused_addition_changes_nothing(tmp_path, add, arguments, complaint):
    before = contents(write(tmp_path, FORGE))
    with pytest.raises(ForgeError, match=complaint):
        add(tmp_path, "More", **arguments)
    assert contents(tmp_path) == before


def test_a_discarded_task_holds_nothing_up_and_counts_for_nothing(tmp_path):
    write(tmp_path, FORGE)
    add_task(tmp_path, "After it", depends=["T02"])
    for name in ("T02", "T03"):
        record_outcome(tmp_path, name, "discarded")
    active = read_project(tmp_path).active
    assert (active[-1].id, active[1].progress) == ("T04", (1, 2))
