"""What a run changed in the user's repository, as pairs of git objects."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from forge_tui.base.errors import ForgeError
from forge_tui.base.git import Repo
from forge_tui.base.task_id import TaskId
from forge_tui.git.object_reader import ObjectReader
from forge_tui.git.snapshot import changed_files
from forge_tui.git.user_checkout import branch_contains
from forge_tui.history.index import PastRun
from forge_tui.history.undo.revert_tree import overlap_error, revert_in_tree, with_texts
from forge_tui.journal import events as ev
from forge_tui.journal.pending_records import GSD_FOLDER, read_text_or_empty
from forge_tui.journal.state import RunState, TaskState

# `records` are working files that no commit carried. `files` are a chat's, of which there are exact copies.
UndoMode = Literal["merge", "apply", "records", "branch", "files"]


class UndoableChange(NamedTuple):
    """One change that can be undone, from the object `before` to the object `after`."""

    task: str
    title: str  # For a turn of a chat, the person's words.
    mode: UndoMode
    before: str
    after: str
    branch: str = ""
    turn: int = 0
    copies: tuple[str, ...] = ()  # The backup's records, oldest first.

    @property
    def is_empty(self) -> bool:
        return not self.copies if self.mode == "files" else self.before == self.after


def chat_turns(run: PastRun) -> list[UndoableChange]:
    """Returns a change for each turn of a chat. What the person changed between two of them belongs to neither.

    The turns of an earlier version have no exact copies, and are undone by their trees.
    """
    turns: list[UndoableChange] = []
    task = run.state.task
    if run.state.kind != "chat" or not task:
        return turns
    tree, words, working = task.place.base, run.state.request, False
    mode: UndoMode = "apply"
    for event in run.events:
        match event:
            case ev.RunResumed():
                working = False
            case ev.Steered() if not working:
                words = event.text
            case ev.ModelReplied() | ev.ToolStarted() | ev.Dispatched() if not working:
                working = True
                turns.append(UndoableChange(task.id, words, mode, tree, tree, turn=len(turns) + 1))
            case ev.FilesChanged() if turns:
                mode = "files"
                turns[-1] = turns[-1]._replace(mode=mode, copies=(*turns[-1].copies, event.record))
            case ev.TreeChanged():
                tree = event.tree
                if working:
                    turns[-1] = turns[-1]._replace(after=tree)
    return turns


def shipped_changes(repo: Repo, run: PastRun, only: TaskState | None) -> list[UndoableChange]:
    """Returns what one task, or the whole run, has shipped, oldest first."""
    state = run.state
    if only and only.kind == "step":
        return list(_changes_of_step(repo, state, only))
    shipped = [event for event in run.events if isinstance(event, ev.Shipped)]
    shipped = [event for event in shipped if state.tasks[event.task].kind != "step"]
    chosen = [event for event in shipped if not only or only.id in (event.task, state.tasks[event.task].parent)]
    with ObjectReader(repo.git) as reader:
        commits = {event.commit: reader.commit(event.commit) for event in chosen}
    changes = []
    for event in chosen:
        task = state.tasks[event.task]
        mode, branch = _destination(repo, task, event)
        sharing = [other for other in shipped if (other.branch or state.tasks[other.task].place.branch) == branch]
        if (
            mode == "merge"
            and all(other in chosen for other in sharing)
            and _is_only_ours(repo, state, branch, sharing)
        ):
            if event is sharing[-1]:
                changes.append(UndoableChange(task.id, task.title, "branch", "", event.commit, branch))
            continue
        commit = commits[event.commit]
        copies = tuple(one.record for one in run.events if isinstance(one, ev.FilesChanged) and one.task == task.id)
        title = commit.subject if commit and commit.subject else task.title
        changes.append(UndoableChange(task.id, title, mode, f"{event.commit}^", event.commit, branch, copies=copies))
        if event.mode != "branch":
            changes += _uncommitted_records(repo, task, task)
    return changes


def _destination(repo: Repo, task: TaskState, shipped: ev.Shipped) -> tuple[UndoMode, str]:
    """Returns how and on which branch a shipped change is undone.

    A branch that the person has merged since is undone where they merged it.
    """
    if shipped.mode == "apply":
        return "apply", ""
    is_merged = shipped.mode == "merge" or branch_contains(repo, task.place.target, shipped.commit)
    return "merge", task.place.target if is_merged else shipped.branch or task.place.branch


def _is_only_ours(repo: Repo, state: RunState, branch: str, left_on_it: list[ev.Shipped]) -> bool:
    """Whether the branch can go as a whole, or has gone so already."""
    if not left_on_it:
        return False
    last = left_on_it[-1]
    was_moved = any((undo.task, undo.mode) == (last.task, "branch") for undo in state.undos)
    return was_moved or repo.git.resolve(f"refs/heads/{branch}") == last.commit


def _changes_of_step(repo: Repo, state: RunState, step: TaskState) -> Iterator[UndoableChange]:
    """Yields a step's changes.

    It shipped inside its slice's commit, so that commit is set against one without the step.
    """
    owner = state.tasks[step.parent]
    if not (step.shipped and owner.shipped):
        return
    commit = owner.shipped.commit
    without = revert_in_tree(repo, f"{step.shipped.commit}^", step.shipped.commit, commit)
    if without.conflicts:
        raise overlap_error(
            without.conflicts, f"later work in {owner.id}", f"Undo the whole of it: forge-tui undo {owner.id}"
        )
    carried = [
        file.path for file in changed_files(repo.git, f"{commit}^", commit) if file.path.startswith(f"{GSD_FOLDER}/")
    ]
    with ObjectReader(repo.git) as reader:
        reopened = {path: _reopened(step, path, reader.text_at(commit, path)) for path in carried}
    mode, branch = _destination(repo, owner, owner.shipped)
    yield UndoableChange(step.id, step.title, mode, with_texts(repo, without.tree, reopened), commit, branch)
    if owner.shipped.mode != "branch":
        yield from _uncommitted_records(repo, step, owner)


def _reopened(task: TaskState, path: str, text: str) -> str:
    """Returns a record as it would be if the task were not done. Nothing stands for no file."""
    name = TaskId.parse(task.id).name
    if task.kind == "loose":
        return "" if name in path else text  # Its id was new, so whatever bears it was not there before.
    is_its_own = task.kind == "slice" and f"/{name}/" in path
    if path.endswith(f"/{name}-SUMMARY.md") or (is_its_own and path.endswith("-SUMMARY.md")):
        return ""
    ticked = r"T\d" if is_its_own else rf"{re.escape(name)}(?![\w.])"
    return re.sub(rf"(?m)^(\s*[-*] )\[[xX]\](?= \W*{ticked})", r"\1[ ]", text)


def _uncommitted_records(repo: Repo, task: TaskState, shipper: TaskState) -> list[UndoableChange]:
    """Returns the change to the records that `shipper` wrote straight into the checkout."""
    kept_out = shipper.committed.kept_out if shipper.committed else []
    if not kept_out or (repo.root / GSD_FOLDER).is_symlink():  # git does not look behind a link.
        return []
    done = {path: read_text_or_empty(repo.root / path) for path in kept_out}
    reopened = {path: _reopened(task, path, text) for path, text in done.items()}
    return [
        UndoableChange(
            task.id, task.title, "records", with_texts(repo, "HEAD", reopened), with_texts(repo, "HEAD", done)
        )
    ]


def chosen_turn(run: PastRun, number: int | None) -> list[UndoableChange]:
    """Returns the chat turn of that number, or else the last one that changed a file.

    The list is empty if there is none.
    """
    turns = chat_turns(run)
    if number is not None and not 1 <= number <= len(turns):
        raise ForgeError(f"Run {run.state.id} has no turn {number}.", f"It is a {run.state.kind} with {len(turns)}.")
    return [turn for turn in turns if not turn.is_empty and number in (None, turn.turn)][-1:]
