"""Tells a task's own work from build output, among the files that git ignores in its worktree. Calls block."""

import os
import re
from collections.abc import Callable, Collection, Iterator
from itertools import filterfalse
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from forge_tui.base.file_names import unescape_file_name
from forge_tui.base.git import Git, nul_separated
from forge_tui.git.generated_files import first_bytes, has_build_name, has_scratch_name, is_compiled
from forge_tui.journal.state import RunState, TaskState, ToolCallEntry

IGNORED = "was written by the task, but git ignores it"
BY_PRODUCT = "was left by a command, and git ignores it"
_MOST_LISTED = 5  # For more files than this, their ignored folder is named.


class ToolActivity(NamedTuple):
    """What a task's tool calls show of the files that it meant to make."""

    written: set[str]
    commands: str
    scripts: str = ""  # What it wrote into the files that its commands name.


def tool_activity_of(state: RunState, task: TaskState) -> ToolActivity:
    calls = [entry for entry in state.entries if isinstance(entry, ToolCallEntry) and entry.task == task.id]
    commands = "\n".join(str(call.arguments.get("command", "")) for call in calls if call.tool == "run_command")
    folder, named = task.place.folder, _names_in(commands)
    written, scripts = set(), []
    for call in calls:
        if call.tool in ("write_file", "edit_file") and call.finished and not call.finished.failed:
            path = os.path.relpath(Path(folder, unescape_file_name(str(call.arguments.get("path", "")))), folder)
            if path.partition("/")[0] not in (".", ".."):
                written.add(path)
            if PurePosixPath(path).name in named:
                scripts.append(str(call.arguments.get("content") or call.arguments.get("new_text", "")))
    return ToolActivity(written, commands, "\n".join(scripts))


def find_ignored_work(
    git: Git, ignored: list[str], traces: ToolActivity, is_skipped: Callable[[str], bool], changed: Collection[str]
) -> dict[str, str]:
    """Returns the paths among or below `ignored` that must not be lost, each with IGNORED or BY_PRODUCT.

    A text file is the task's work, unless it lies in a folder that the project ignores and the task never named it.
    A binary file, or one named like output, is only if the task named it and the rule is not the project's own.
    """
    top, found = git.folder, {}
    for path in sorted(traces.written):
        if (top / path).is_file() and any(PurePosixPath(path).is_relative_to(entry) for entry in ignored):
            found[path] = IGNORED
    # Tools mark a folder as their own with a `.gitignore` that covers itself.
    marked = [PurePosixPath(entry).parent for entry in ignored if entry.endswith("/.gitignore")]
    entries = [entry for entry in ignored if not any(map(PurePosixPath(entry).is_relative_to, marked))]
    others = {entry: [file for file in _files_at(top, entry, is_skipped) if file not in found] for entry in entries}
    others = {entry: files for entry, files in others.items() if files}
    said = f"{traces.commands}\n{traces.scripts}"
    spelled = _files_spelled_out(top, said)
    # Whatever its name suggests, a file whose path the task gave may be an only copy.
    places = [entry for entry in entries if entry not in others and not is_skipped(entry)]
    others |= {entry: [entry] for entry in spelled & set(places) - found.keys()}
    below = {path for path in spelled if any(PurePosixPath(path).is_relative_to(entry) for entry in places)}
    expected = _ignored_by_the_project(git, list(others), changed)
    named, named_by_scripts = _names_in(said), _names_in(traces.scripts)

    def is_work(entry: str, file: str) -> bool:
        is_named = PurePosixPath(file).name in named or PurePosixPath(entry).name in named_by_scripts
        if b"\0" in first_bytes(top / file) or entry in places:
            return is_named and entry not in expected
        return is_named or file == entry or entry not in expected

    for entry, files in others.items():
        work = {file for file in files if is_work(entry, file)}
        if len(files) > _MOST_LISTED:
            found[entry] = IGNORED if work else BY_PRODUCT
        else:
            found |= {file: IGNORED if file in work else BY_PRODUCT for file in files}
    in_submodules = _ignored_in_submodules(top, traces.written | set(filterfalse(is_skipped, spelled)))
    return dict.fromkeys(sorted(below), BY_PRODUCT) | dict.fromkeys(in_submodules, IGNORED) | found


def _names_in(text: str) -> set[str]:
    return set(re.findall(r"[\w.@+-]+", text))


def _files_spelled_out(top: Path, text: str) -> set[str]:
    """Returns the files below `top` whose paths are in `text`, without programs and what lies behind a link."""
    words = {os.path.normpath(word) for word in re.findall(r"[\w./@+-]+", text) if not word.startswith("/")}
    files = [word for word in words if os.path.isfile(top / word)]  # noqa: PTH113 - pathlib raises for a long word.
    return {path for path in files if (top / path).resolve() == top.resolve() / path and not is_compiled(top / path)}


def _ignored_in_submodules(top: Path, paths: set[str]) -> Iterator[str]:
    """Yields the paths that a submodule ignores, which its parent's status does not show."""
    for path in sorted(paths):
        inner = next((above for above in Path(path).parents[:-1] if (top / above / ".git").is_file()), None)
        if (
            inner
            and (top / path).is_file()
            and Git(top / inner).succeeds("check-ignore", "-q", f"./{Path(path).relative_to(inner)}")
        ):
            yield path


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
    """Returns the paths that are ignored by a `.gitignore` which the task has not changed."""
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
