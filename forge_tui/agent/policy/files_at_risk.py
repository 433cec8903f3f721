"""Which files a command could destroy, and the words in which a person is told so."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from forge_tui.agent.policy.assessment import CommandAssessment
from forge_tui.agent.policy.path_boundary import PathBoundary
from forge_tui.agent.policy.shell_syntax import UNKNOWN
from forge_tui.base.file_names import escape_stray_bytes
from forge_tui.base.files import is_within
from forge_tui.base.git import Git
from forge_tui.base.text import escape_controls, first_few
from forge_tui.history.backup.scan import CheckoutScan

_FILES_NAMED = 20
_BACKGROUND = re.compile(r"(?<![&<>|])&(?![&>])|\b(nohup|setsid)\b")


def starts_background(command: str) -> bool:
    """Whether a command may leave a process running.

    A rough reading is enough: a false yes only makes `undo` cover more of the turn.
    """
    return bool(_BACKGROUND.search(command))


def paths_affected(boundary: PathBoundary, found: CommandAssessment, paths: list[str]) -> list[str]:
    """Returns those of `paths` that the command line itself would change or delete. Blocks."""
    if not paths:
        return []
    targets = {*map(boundary.name, found.written), *_cleaned(boundary, found)}
    return [
        path
        for path in paths
        if any(is_within(target, {path}) for target in targets) or (found.destroys and is_within(path, targets))
    ]


def describe_unrecoverable(paths: list[str]) -> str:
    return f"Too large to copy, so undo cannot bring back: {_named(paths)}."


def describe_files_at_risk(boundary: PathBoundary, found: CommandAssessment, scan: CheckoutScan | None) -> str:
    """Returns the sentences for a destructive command. `scan` is the checkout's, and a worktree has none. Blocks."""
    names = [boundary.name(path) for path in found.written if path.exists()]
    if not found.written or "git" in found.needs:
        names += Git(boundary.folder).uncommitted()
    cleaned = list(_cleaned(boundary, found))
    names = list(dict.fromkeys([*names, *cleaned]))
    listed = f" At stake: {_named(names)}." if names else ""
    if not scan:
        return f"{listed} A snapshot is kept first, without dependencies, caches and build output."
    rebuilt = [path for path in scan.skipped if is_within(path, names)]
    but = f" Not copied, as they can be installed or built again: {_named(rebuilt)}." if rebuilt else ""
    return f"{listed}{but} `undo` brings back whatever is copied first, ignored files included."


def _cleaned(boundary: PathBoundary, found: CommandAssessment) -> Iterator[str]:
    """Yields what each `git clean` would remove, by git's own dry run."""
    for folder, call in found.cleans:
        folder = folder.joinpath(*(value for option, value in call.values if option == "-C"))
        flags = [flag for flag in ("-x", "-X", "-d") if call.has(flag)]
        is_plain = not call.has("-e") and UNKNOWN not in "".join(call.operands)
        is_doubled = sum(flag.count("f") for flag in call.flags) > 1  # Only then does it take nested repositories.
        dry_run = ["clean", "-nff" if is_doubled else "-n", *flags, "--", *(call.operands[1:] if is_plain else [])]
        for line in Git(folder).run(*dry_run).stdout.splitlines():
            if line.startswith(b"Would remove "):
                name = line.removeprefix(b"Would remove ")
                if name.startswith(b'"'):  # Quoted as in C.
                    name = name[1:-1].decode("unicode_escape").encode("latin-1")
                yield boundary.name(Path(os.path.normpath(folder / os.fsdecode(name))))


def _named(paths: list[str]) -> str:
    return escape_controls(escape_stray_bytes(first_few(paths, _FILES_NAMED)))
