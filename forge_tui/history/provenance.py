"""Which commit, and which run, wrote a line."""

import re
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from forge_tui.base.errors import ForgeError
from forge_tui.base.git import Git, Repo
from forge_tui.base.task_id import TaskId
from forge_tui.git.object_reader import ObjectReader
from forge_tui.git.trailers import CommitEvidence, read_evidence
from forge_tui.history.index import ARTIFACTS, PastRun, RunArtifacts, read_run_or_placeholder
from forge_tui.history.undo.changes import UndoableChange, chat_turns
from forge_tui.journal.store import RunStore

_HUNK = re.compile(r"^@@ -\d+(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)


class BlamedLine(NamedTuple):
    """A line where it first appears. `commit` is empty while it is uncommitted."""

    path: str
    number: int
    blob: str
    text: str
    at: float
    commit: str = ""
    author: str = ""
    message: str = ""


class LineOrigin(NamedTuple):
    """A line, with the run, task and chat turn that wrote it, as far as they are known."""

    line: BlamedLine
    evidence: CommitEvidence | None = None
    run: PastRun | None = None  # None if no run wrote it, or if the journal is gone.
    task: str = ""
    turn: UndoableChange | None = None


def line_origin(repo: Repo, path: str, number: int) -> LineOrigin:
    """Returns who wrote a line, by the commit's trailers or else by the changes that journals record."""
    with ObjectReader(repo.git) as reader:
        line = _blame(repo, reader, path, number)
        artifacts = ARTIFACTS.of(RunStore(repo))
        origin = _origin_by_commit(repo, reader, line, artifacts)
        return origin or _origin_by_changes(repo, reader, line, artifacts)


def _origin_by_commit(
    repo: Repo, reader: ObjectReader, line: BlamedLine, artifacts: dict[str, RunArtifacts]
) -> LineOrigin | None:
    """Returns the run that made the line's commit, if its trailers or a journal name one."""
    evidence = None
    with suppress(ForgeError):  # The journals may still know a commit whose trailers are damaged.
        evidence = read_evidence(line.message)
    linked = (run_id for run_id, left in artifacts.items() if line.commit in left.commits)
    run_id = evidence.run_id if evidence else next(linked, "")
    if not run_id:
        return None
    task = evidence.task_id if evidence else artifacts[run_id].commits[line.commit]
    if run_id not in artifacts:
        return LineOrigin(line, evidence, None, task)
    run = read_run_or_placeholder(RunStore(repo), run_id)
    steps = [change for change in _changes(run) if TaskId.parse(task) in TaskId.parse(change.task).ancestors]
    step = _writer(repo.git, reader, steps, line)
    return LineOrigin(line, evidence, run, step.task if step else task)


def _origin_by_changes(
    repo: Repo, reader: ObjectReader, line: BlamedLine, artifacts: dict[str, RunArtifacts]
) -> LineOrigin:
    """Returns the latest run whose changes wrote the line, or the bare line if none did."""
    for run_id, left in artifacts.items():
        if line.path not in left.files:
            continue
        run = read_run_or_placeholder(RunStore(repo), run_id)
        if int(run.state.started_at) > line.at:  # A commit's time is in whole seconds.
            continue
        if change := _writer(repo.git, reader, _changes(run), line):
            return LineOrigin(line, None, run, change.task, change if change.turn else None)
    return LineOrigin(line)


def _blame(repo: Repo, reader: ObjectReader, path: str, number: int) -> BlamedLine:
    """Returns the line as `git blame` finds it. GitPython's blame would refuse a SHA-256 repository."""
    file, git = repo.root / path, repo.git
    lines = file.read_bytes().removesuffix(b"\n").split(b"\n")
    if not 1 <= number <= len(lines):
        raise ForgeError(f"{path} has no line {number}.", f"Its last is {len(lines)}.")
    text = lines[number - 1].decode("utf-8-sig", errors="replace").rstrip("\r")
    heading, *rest = git.answer("blame", "--porcelain", f"-L{number},{number}", "--", path).split("\n")
    commit = heading.partition(" ")[0]
    is_committed = bool(commit.strip("0"))
    details = reader.commit(commit) if is_committed else None
    if not details:
        return BlamedLine(path, number, git.text("hash-object", "-w", "--", path), text, time.time())
    first_number = int(heading.split()[1])
    fields = {key: value for key, _, value in (row.partition(" ") for row in rest)}
    path_then = path if fields["filename"].startswith('"') else fields["filename"]
    author = fields["author"]  # Unlike the commit's own, this one follows `.mailmap`.
    blob = f"{commit}:{path_then}"
    return BlamedLine(path_then, first_number, blob, text, details.committed_at, commit, author, details.message)


def _changes(run: PastRun) -> Iterator[UndoableChange]:
    """Yields a run's changes, newest first, and steps ahead of the slices that hold them."""
    yield from reversed(chat_turns(run))
    for task in reversed(run.state.tasks.values()):
        if task.shipped:
            yield UndoableChange(task.id, task.title, "merge", f"{task.shipped.commit}^", task.shipped.commit)


def _writer(
    git: Git, reader: ObjectReader, changes: Iterable[UndoableChange], line: BlamedLine
) -> UndoableChange | None:
    """Returns the change that wrote the line.

    It follows the line back from one change to the next, as blame does through commits.
    """
    blob, number = line.blob, line.number
    for change in changes:
        before, after = (reader.resolve(f"{side}:{line.path}") for side in (change.before, change.after))
        number_after = _earlier_number(git, after, blob, number) if before != after else None
        if not number_after:
            continue
        number_before = _earlier_number(git, before, after, number_after)
        if not number_before:
            return change
        blob, number = before, number_before
    return None


def _earlier_number(git: Git, old: str, new: str, number: int) -> int | None:
    """Returns where a line of the blob `new` stands in the blob `old`, or None if it is not there."""
    if not old:
        return None
    shift = 0
    diff = git.text("diff", "--no-color", "--no-ext-diff", "--text", "-U0", "--inter-hunk-context=0", old, new)
    for hunk in _HUNK.findall(diff):
        removed, start, added = (int(part or 1) for part in hunk)  # Git leaves out a count of one.
        if start <= number < start + added:
            return None
        if start < number:
            shift += removed - added
    return number + shift
