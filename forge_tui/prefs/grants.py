"""What the user has allowed in one repository. It is kept in their config folder, where no repository can write."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path

from forge_tui.base.errors import ForgeError
from forge_tui.base.folders import config_folder
from forge_tui.prefs.files.access import read_settings

_RULES = "always-allow.txt"
TRUSTED = "trusted.txt"
SERVER_DECISIONS = "mcp-servers.txt"


def grants_folder(root: Path) -> Path:
    return config_folder() / _place_of(root.absolute())


@cache  # Grants are read before every command.
def _place_of(root: Path) -> Path:
    path = root.resolve()
    return Path("repositories", f"{path.name[:40]}-{hashlib.sha256(os.fsencode(path)).hexdigest()[:16]}")


def read_lines(path: Path) -> list[str]:
    """Returns the distinct lines. A file that cannot be read grants nothing, and `unreadable_grants` names it."""
    if not os.access(path, os.F_OK):
        return []
    try:
        lines = read_settings(path).split("\n")
    except ForgeError:
        return []
    return list(dict.fromkeys(filter(None, map(str.strip, lines))))


def unreadable_grants(root: Path) -> Iterator[ForgeError]:
    """Yields what is wrong with each file of grants. Without its trust, a run would lack the project's contracts."""
    folder = grants_folder(root)
    for name in (_RULES, TRUSTED, SERVER_DECISIONS):
        try:
            read_settings(folder / name)
        except ForgeError as error:
            yield error


def append_lines(path: Path, lines: Iterable[str]) -> None:
    """Appends lines in one write, so that two runs can save at once. A hand edit may have left the last line open."""
    path.parent.mkdir(parents=True, exist_ok=True)
    is_open = path.is_file() and path.read_bytes()[-1:] not in (b"", b"\n")
    with path.open("a", encoding="utf-8") as file:
        file.write(("\n" if is_open else "") + "".join(f"{line}\n" for line in lines))


def rules_file(root: Path) -> Path:
    return grants_folder(root) / _RULES


def saved_rules(root: Path) -> list[str]:
    return read_lines(rules_file(root))


def save_rules(root: Path, rules: Sequence[str]) -> None:
    """Adds to the saved ones. A rule with a line break is not saved: it would read back as two wider rules."""
    known = saved_rules(root)
    append_lines(rules_file(root), [rule for rule in dict.fromkeys(rules) if rule not in known and rule.isprintable()])
