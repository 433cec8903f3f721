"""Trees that mix the start and the end of a task, to see which part made the checks pass. Calls block."""

import re
from pathlib import PurePosixPath

from forge_tui.gate.change import Change, is_code
from forge_tui.gate.inline import with_tests_of
from forge_tui.gate.manifests import is_manifest, with_settings_of
from forge_tui.gate.module_syntax import respelled
from forge_tui.gate.trees import Overlay, TreeEntry
from forge_tui.journal.evidence import Check

_TESTERS = re.compile(r"pytest|conftest|unittest|jest|vitest|mocha|(?:go|cargo) test|node --test")
_LINTERS = re.compile(r"ruff|flake8|pylint|mypy|pyright|eslint|prettier|biome|clippy|golangci|rustfmt")
_RIVALS = ((_TESTERS, _LINTERS), (_LINTERS, _TESTERS))
# For such a check, a test or a setting is the subject and not the judge.
_ONLY_READS_FILES = re.compile(r"(?:(?:! )?(?:grep|test|\[) [^|;&$`\n]*(?:&& |$))+")
_SILENCES_A_FILE = re.compile(
    r"(?:#\s*(?:(?:ruff|flake8):\s*noqa|mypy:|pyright:|type:\s*ignore|pylint:\s*(?:skip-file|disable))"
    r"|//\s*@ts-nocheck|/\*\s*eslint-disable\s|#!\[allow\()"
)
_SILENCES_A_LINE = re.compile(
    r"\s*(?:#\s*(?:noqa|(?:type|pyright):\s*ignore|pylint:\s*disable)|//\s*(?:eslint-disable-line|nolint)).*"
)
_SILENCES_THE_NEXT = re.compile(r"\s*(?://\s*(?:@ts-ignore|@ts-expect-error|eslint-disable-next-line)|#\[allow\()")


def starting_rules(change: Change, check: Check, *, has_report: bool) -> Overlay:
    """What to put back so that the new code meets `check` as it was. Empty if the task touched none of it."""
    files: dict[str, TreeEntry | str | None] = {}
    if _ONLY_READS_FILES.fullmatch(check.command):
        return files
    unchanged = respelled(change, may_move=has_report)
    for path in change.settings - unchanged:
        if is_manifest(path) and change.edits[path].new:
            files[path] = with_settings_of(path, change.old(path), change.new(path))
        elif not _is_for_another_tool(path, check):
            files[path] = change.edits[path].old
    if not _runs_only(check, _TESTERS, _LINTERS):
        unsilenced = {path: _unsilenced(change, path) for path in change.source | change.tests if is_code(path)}
        files |= {path: text for path, text in unsilenced.items() if text != change.new(path)}
    if check.kind != "tests":  # Linters leave out what git ignores.
        return files | {path: edit.old for path, edit in change.edits.items() if path.endswith("ignore")}
    files |= {path: change.edits[path].old for path in change.tests - unchanged}
    kept = {path: with_tests_of(path, change.old(path), change.new(path)) for path in change.inline}
    files |= {path: text for path, text in kept.items() if text != change.new(path) and change.edits[path].new}
    if wanted := {path for path in change.tests if _is_asked_for(change, path, check)}:
        return {path: old for path, old in files.items() if old is not None and path not in wanted}
    return files


def starting_code(change: Change) -> Overlay:
    """What to put back so that the new tests meet the code as it was."""
    files: dict[str, TreeEntry | str | None] = {
        path: change.edits[path].old for path in change.source if not is_manifest(path)
    }
    return files | {
        path: with_tests_of(path, change.new(path), change.old(path))
        for path in change.inline
        if change.edits[path].old
    }


def _is_asked_for(change: Change, path: str, check: Check) -> bool:
    """Whether the command names a test, a file or a folder that the task was to write. Those have no starting form."""
    named = {word.strip("/").removeprefix("./") for word in re.findall(r"[\w./-]+", check.command)}
    if change.edits[path].old:
        is_missing = [
            name for name in re.findall(r"(?:::|\w\.)(test\w+)(?!\S)", check.command) if name not in change.old(path)
        ]
        return any(f"def {name}(" in change.new(path) for name in is_missing)
    file = PurePosixPath(path.removeprefix(f"{check.folder}/"))
    if named & {str(file), ".".join(file.with_suffix("").parts)}:
        return True
    folders = tuple(
        str(PurePosixPath(check.folder, folder)) + "/" for folder in file.parents[:-1] if str(folder) in named
    )
    return bool(folders) and not any(old.startswith(folders) for old in change.trees.paths(change.base))


def _is_for_another_tool(path: str, check: Check) -> bool:
    name = PurePosixPath(path).name
    if is_code(path) and not (name == "conftest.py" or ".config." in name):
        return False
    return any(theirs.search(name) and _runs_only(check, ours, theirs) for ours, theirs in _RIVALS)


def _runs_only(check: Check, tools: re.Pattern[str], others: re.Pattern[str]) -> bool:
    return bool(tools.search(check.command)) and not others.search(check.command) and "&&" not in check.command


def _unsilenced(change: Change, path: str) -> str:
    """Without new comments that switch a linter off for a whole file, or for a line that was already there."""
    old = {line.rstrip() for line in change.old(path).split("\n")}
    lines = change.new(path).split("\n")
    kept = []
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        if line.rstrip() in old:
            kept.append(line)
        elif not (_SILENCES_A_FILE.match(line) or (_SILENCES_THE_NEXT.match(line) and following.rstrip() in old)):
            bare = _SILENCES_A_LINE.sub("", line)
            kept.append(bare if bare in old else line)
    return "\n".join(kept)
