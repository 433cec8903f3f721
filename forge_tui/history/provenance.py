"""Which commit, and which run, wrote a line."""

import re
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from forge_tui.base.errors import ForgeError
from forge_tui.base.git import Git, Repo
from forge_tui.git.trailers import CommitEvidence, read_evidence
from forge_tui.history.index import ARTIFACTS, PastRun, read_run_or_placeholder
from forge_tui.history.undo.changes import UndoableChange, chat_turns
from forge_tui.journal.store import RunStore

_HUNK = re.compile(r"^@@ -\d+(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)


class BlamedLine(NamedTuple):
    """The line where it first appears. `commit` is empty while it is uncommitted."""

    path: str
    number: int
    blob: str
    text: str
    at: float
    commit: str = ""
    author: str = ""
    message: str = ""


class LineOrigin(NamedTuple):
    line: BlamedLine
    evidence: CommitEvidence | None = None
    run: PastRun | None = None  # None if no run wrote it, or if the journal is gone.
    task: str = ""
    turn: UndoableChange | None = None


def line_origin(repo: Repo, path: str, number: int) -> LineOrigin:
    """By the commit's trailers, or else by the changes that journals record."""
    store, line = RunStore(repo), _blame(repo, path, number)
    evidence, prints = None, ARTIFACTS.of(store)
    with suppress(ForgeError):  # The journals may still know a commit whose trailers are damaged.
        evidence = read_evidence(line.message)
    linked = (run_id for run_id, footprint in prints.items() if line.commit in footprint.commits)
    if run_id := evidence.run_id if evidence else next(linked, ""):
        run = read_run_or_placeholder(store, run_id) if run_id in prints else None
        task = evidence.task_id if evidence else prints[run_id].commits[line.commit]
        steps = [change for change in _changes(run) if change.task.startswith(f"{task}/")] if run else []
        step = _writer(repo.git, steps, line)
        return LineOrigin(line, evidence, run, step.task if step else task)
    for run in (
        read_run_or_placeholder(store, run_id) for run_id, footprint in prints.items() if line.path in footprint.files
    ):
        # A commit's time is in whole seconds.
        if int(run.state.started_at) <= line.at and (change := _writer(repo.git, _changes(run), line)):
            return LineOrigin(line, None, run, change.task, change if change.turn else None)
    return LineOrigin(line)


def _blame(repo: Repo, path: str, number: int) -> BlamedLine:
    file, git = repo.root / path, repo.git
    lines = file.read_bytes().removesuffix(b"\n").split(b"\n")
    if not 1 <= number <= len(lines):
        raise ForgeError(f"{path} has no line {number}.", f"Its last is {len(lines)}.")
    text = lines[number - 1].decode("utf-8-sig", errors="replace").rstrip("\r")
    heading, *rest = git.answer("blame", "--porcelain", f"-L{number},{number}", "--", path).split("\n")
    if not heading.partition(" ")[0].strip("0"):
        return BlamedLine(path, number, git.text("hash-object", "-w", "--", path), text, time.time())
    commit, first_number, *_ = heading.split()
    fields = dict(row.partition(" ")[::2] for row in rest)
    then = path if fields["filename"].startswith('"') else fields["filename"]
    message = git.text("cat-file", "commit", commit).partition("\n\n")[2]
    at = float(fields["committer-time"])
    return BlamedLine(then, int(first_number), f"{commit}:{then}", text, at, commit, fields["author"], message)


def _changes(run: PastRun) -> Iterator[UndoableChange]:
    """Newest first, and steps ahead of the slices that hold them."""
    yield from reversed(chat_turns(run))
    for task in reversed(run.state.tasks.values()):
        if task.shipped:
            yield UndoableChange(task.id, task.title, "merge", f"{task.shipped.commit}^", task.shipped.commit)


def _writer(git: Git, changes: Iterable[UndoableChange], line: BlamedLine) -> UndoableChange | None:
    """Follows the line back from one change to the next, as blame does through commits."""
    blob, number = line.blob, line.number
    for change in changes:
        before, after = (git.resolve(f"{side}:{line.path}") for side in (change.before, change.after))
        if before != after and (there := _earlier_number(git, after, blob, number)):
            if not (earlier := _earlier_number(git, before, after, there)):
                return change
            blob, number = before, earlier
    return None


def _earlier_number(git: Git, old: str, new: str, number: int) -> int | None:
    """Where a line of the blob `new` stands in the blob `old`; None if it is not there."""
    if not old:
        return None
    shift = 0
    diff = git.text("diff", "--no-color", "--no-ext-diff", "--text", "-U0", "--inter-hunk-context=0", old, new)
    for removed, start, added in ([int(part or 1) for part in hunk] for hunk in _HUNK.findall(diff)):
        if start <= number < start + added:
            return None
        if start < number:
            shift += removed - added
    return number + shift
