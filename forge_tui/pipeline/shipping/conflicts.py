"""Conflicts in a replay. The executor gets one try at those in text, and a person settles any other."""

from typing import Literal

from forge_tui.base.digests import digest
from forge_tui.base.errors import Pause
from forge_tui.base.file_names import unescape_file_name
from forge_tui.base.text import escape_controls, first_few
from forge_tui.base.threads import in_thread
from forge_tui.git.conflicts import Conflict, ConflictKind, MergeSide, with_conflict_markers
from forge_tui.git.trees import ReplayedTree, replay_change, resolve_for_side
from forge_tui.journal import events as ev
from forge_tui.journal import keys
from forge_tui.journal.questions import Query
from forge_tui.pipeline.task import TaskRunner
from forge_tui.pipeline.workspace import TaskWorkspace

ConflictSource = Literal["target", "siblings", "steps"]

_MOST_NAMED = 20
_NEWER_CODE: dict[ConflictSource, str] = {
    "target": "your newer code",
    "siblings": "the work that landed first",
    "steps": "your edits in the worktree",
}
_IN_WORDS: dict[ConflictKind, str] = {
    "deleted": "deleted there, and changed or moved by the task",
    "deleted_by_change": "changed or moved there, and deleted by the task",
    "binary": "changed by both, and not merged as text",
    "file_folder": "a file on one side and a folder on the other",
    "rename": "moved differently by the two",
    "mode": "added by both, with different modes",
    "symlink": "changed by both, and a symbolic link",
    "submodule": "changed by both, and a submodule",
}


async def replay_and_resolve(
    workspace: TaskWorkspace, base: str, change: str, onto: str, mover: ConflictSource
) -> ReplayedTree:
    """Returns the replay, with no conflict left but those that have markers.

    Until a person has chosen a side for the others, nothing is changed and the run pauses.
    """
    merged = await in_thread(replay_change, workspace.repo.git, base, change, onto)
    unmarked = [conflict for conflict in merged.details if conflict.kind != "text"]
    if not unmarked:
        return merged
    side = await _choose_side(workspace, unmarked, _NEWER_CODE[mover])
    return merged._replace(tree=await in_thread(resolve_for_side, workspace.repo.root, merged.tree, unmarked, side))


async def _choose_side(workspace: TaskWorkspace, conflicts: list[Conflict], newer: str) -> MergeSide:
    named = [f"{escape_controls(conflict.path)} ({_IN_WORDS[conflict.kind]})" for conflict in conflicts]
    message = f"The change conflicts with {newer} in {first_few(named, _MOST_NAMED)}."
    if workspace.run.decider.asks_person("conflict"):
        await workspace.unlock_branch()
        sides: dict[str, MergeSide] = {f"Keep {newer}": "onto", "Keep the task's change": "change"}
        subject = digest(*(ascii((conflict.path, conflict.versions)) for conflict in conflicts))
        question_id = keys.conflict_question(workspace.task.id, workspace.run.state.pauses, subject)
        text = f"{message} Which side do you want in those files? The rest of the change is merged either way."
        answer = await workspace.run.ask(
            Query(text, [*sides, "Not now"], "Which side of the conflict?", id=question_id)
        )
        if answer.text in sides:
            return sides[answer.text]
    raise Pause(
        "merge_conflict",
        f"{message} Both sides are kept.",
        f"Run `{workspace.run.resume_command}` in a terminal to choose a side, or first make the two sides agree in "
        f"those files. The task's are in {workspace.folder}",
    )


async def unresolved_conflicts(workspace: TaskWorkspace) -> list[str]:
    """Returns the files from the task's replays that still have conflict markers."""
    conflicts = [unescape_file_name(path) for rebase in workspace.task.rebases for path in rebase.conflicts]
    if not conflicts:
        return []
    return await in_thread(
        with_conflict_markers, workspace.repo.git, (await workspace.changes.refresh()).tree, conflicts
    )


def conflict_pause(runner: TaskRunner, conflicts: list[str]) -> Pause:
    return runner.pause_error("merge_conflict", f"The change conflicts with newer code in {', '.join(conflicts)}.")


async def send_conflicts_back(runner: TaskRunner, conflicts: list[str]) -> None:
    await runner.send_back(
        "The code has moved on, and your change was replayed on it. These files now have conflict markers: "
        f"{', '.join(conflicts)}. Above each ======= is the newer code, and below it is yours. Edit the files so that "
        "both intentions hold and no marker is left, then submit again.",
        ev.Purpose.CONFLICT,
        1,
        conflict_pause(runner, conflicts),
        key=str(len(runner.task.rebases)),
    )
