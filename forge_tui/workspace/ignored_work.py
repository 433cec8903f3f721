"""Tells a task's own work from build output, among the files that git ignores in its worktree. Calls block."""

import os
import re
from collections.abc import Callable, Collection, Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from forge_tui.base.file_names import real_name
from forge_tui.base.git import Git, nul_separated
from forge_tui.runs.state import Call, RunState, Task
from forge_tui.workspace.replaceable import has_build_name, has_scratch_name, is_compiled, start_of

IGNORED = "was written by the task, but git ignores it"
BY_PRODUCT = "was left by a command, and git ignores it"
_MOST_LISTED = 5  # For more files than this, their ignored folder is named.


class Traces(NamedTuple):
    """What a task's tool calls show of the files that it meant to make."""

    written: set[str]
    commands: str


def traces_of(state: RunState, task: Task) -> Traces:
    calls = [entry for entry in state.entries if isinstance(entry, Call) and entry.task == task.id]
    folder = task.place.folder
    done = [call for call in calls if call.finished and not call.finished.failed]
    given = [str(call.arguments.get("path", "")) for call in done if call.tool in ("write_file", "edit_file")]
    paths = {os.path.relpath(Path(folder, real_name(path)), folder) for path in given}
    commands = [str(call.arguments.get("command", "")) for call in calls if call.tool == "run_command"]
    return Traces({path for path in paths if path.partition("/")[0] not in (".", "..")}, "\n".join(commands))


def ignored_work(
    git: Git, ignored: list[str], traces: Traces, is_skipped: Callable[[str], bool], changed: Collection[str]
) -> dict[str, str]:
    """Returns the paths among or below `ignored` that must not be lost, each with IGNORED or BY_PRODUCT.

    A text file is the task's work if a command names it, or if the project's own rules do not expect it to be ignored.
    """
    top, found = git.folder, {}
    for path in sorted(traces.written):
        if (top / path).is_file() and any(PurePosixPath(path).is_relative_to(entry) for entry in ignored):
            found[path] = IGNORED
    # Tools mark a folder as their own with a `.gitignore` that covers itself.
    marked = [PurePosixPath(entry).parent for entry in ignored if entry.endswith("/.gitignore")]
    others = {}
    for entry in ignored:
        if not any(map(PurePosixPath(entry).is_relative_to, marked)):
            others[entry] = [file for file in _files_at(top, entry, is_skipped) if file not in found]
    others = {entry: files for entry, files in others.items() if files}
    expected = _ignored_by_the_project(git, list(others), changed)
    named = set(re.findall(r"[\w.@+-]+", traces.commands)) if others else set()
    for entry, files in others.items():
        meant = [file for file in files if entry not in expected or PurePosixPath(file).name in named]
        work = {file for file in meant if b"\0" not in start_of(top / file)}
        if len(files) > _MOST_LISTED:
            found[entry] = IGNORED if work else BY_PRODUCT
        else:
            found |= {file: IGNORED if file in work else BY_PRODUCT for file in files}
    return found


def _files_at(top: Path, path: str, is_skipped: Callable[[str], bool]) -> Iterator[str]:
    place = top / path
    if has_build_name(place.name) or has_scratch_name(place.name) or is_skipped(path):
        return
    if place.is_symlink() or (place.is_file() and not is_compiled(place)):
        yield path
    elif place.is_dir():
        for inner in sorted(place.iterdir()):
            yield from _files_at(top, f"{path}/{inner.name}", is_skipped)


def _ignored_by_the_project(git: Git, paths: list[str], changed: Collection[str]) -> set[str]:
    """Those whose rule is in a `.gitignore` that the task has not changed."""
    if not paths:
        return set()
    plain = Git(git.folder)  # `check-ignore` refuses literal pathspecs.
    answer = plain.run("check-ignore", "-vz", "--stdin", feed=nul_separated([f"./{path}" for path in paths])).stdout
    fields = os.fsdecode(answer).split("\0")[:-1]
    return {
        path.removeprefix("./")
        for source, path in zip(fields[::4], fields[3::4], strict=True)
        if PurePosixPath(source).name == ".gitignore" and not source.startswith("/") and source not in changed
    }
