"""Tests that were written first and seen to fail. Until their slice or task ships, no agent may change them."""

import msgspec
from msgspec import Struct

from forge_tui.base.file_names import unescape_file_name
from forge_tui.base.threads import in_thread
from forge_tui.gsd.plans.model import LockedTest
from forge_tui.journal import events as ev
from forge_tui.journal import keys
from forge_tui.journal.state import RunState, TaskState
from forge_tui.pipeline.task import TaskRunner
from forge_tui.pipeline.workspace import TaskWorkspace


class LockedTestSet(Struct):
    """The tests that one step locked, as the journal remembers them."""

    tests: list[LockedTest]
    files: list[str]
    tree: str  # It has the files as they were seen to fail.
    replays: int  # Of the step, by then.


def locked_tests_of(state: RunState, task: TaskState) -> dict[str, LockedTestSet]:
    """Returns locked tests by step: the task's own, and those of the finished steps of the same plan."""
    steps = state.children_of(state.tasks[task.parent] if task.kind == "step" else task)
    found = {
        step.id: state.conclusions.get(keys.of_task(step.id, keys.LOCKED_TESTS))
        for step in steps
        if step.shipped or step is task
    }
    return {name: msgspec.convert(data, LockedTestSet) for name, data in found.items() if data}


async def send_back_edited_tests(runner: TaskRunner, tree: str) -> bool:
    """Sends the executor back if it edited locked tests, and returns whether it did.

    A person who has asked for a change may well want other behaviour, so that lifts the locks.
    """
    if runner.unit and runner.unit.was_ever_told(ev.Purpose.FEEDBACK):
        return False
    edited = await in_thread(_edited, runner.workspace, tree) if locked_tests_of(runner.run.state, runner.task) else {}
    if edited:
        listed = "\n".join(f"- {path} (`git show {source}:{path}` prints it)" for path, source in edited.items())
        await runner.repair(
            f"These tests are locked, and no reason makes an edit to them acceptable:\n{listed}\n\n"
            "Put them back exactly as they were, and add any new test in another file. Then submit again. "
            "If a locked test is itself wrong, submit `blocked` and say why.",
            f"The locked tests in {', '.join(edited)} are still edited",
        )
    return bool(edited)


def _edited(workspace: TaskWorkspace, tree: str) -> dict[str, str]:
    """Returns each edited file, with a tree that has it as it should be.

    What a replay on other work did to it is no edit.
    """
    task = workspace.task
    edited: dict[str, str] = {}
    replay = task.rebases[-1] if task.rebases else None
    starting_tree = replay.tree if replay else task.place.base
    for name, lock in locked_tests_of(workspace.run.state, workspace.task).items():
        is_as_locked = name == task.id and lock.replays == len(task.rebases)
        source = lock.tree if is_as_locked else starting_tree
        paths = [f":(literal){unescape_file_name(path)}" for path in lock.files]
        differing = workspace.repo.git.fields("diff-tree", "-r", "-z", "--name-only", source, tree, "--", *paths)
        edited |= {path: source for path in differing if not (replay and path in replay.conflicts)}
    return edited
