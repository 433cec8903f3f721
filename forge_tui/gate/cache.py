"""Check results on disk, shared by every process that works on the repository. Calls block."""

import os
import re
import time
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from msgspec import DecodeError, json, structs

from forge_tui import __version__
from forge_tui.base.child_env import child_environment
from forge_tui.base.digests import digest
from forge_tui.base.files import write_atomically
from forge_tui.journal.evidence import Check, CheckResult

_LIFE_SECONDS = 24 * 60 * 60  # A key cannot cover all that a result depends on, such as the date.
_PRUNING_SECONDS = 60 * 60
# These differ from one terminal to the next and decide no test. Any other variable might.
_OF_THE_TERMINAL = re.compile(
    r"_|SHLVL|(OLD)?PWD|COLUMNS|LINES|GPG_TTY|WINDOWID|COLORTERM|TERM(_\w+)?|TMUX(_PANE)?"
    r"|(SSH|XDG_SESSION|ITERM|KITTY|WEZTERM|ALACRITTY|GNOME_TERMINAL|VSCODE)_\w+"
)


class ResultCache:
    """Only saves time, so a file that cannot be read or written is a miss.

    A result is found only with the variables, the programs and the version of forge-tui that gave it.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def read(self, key: str, check: Check) -> CheckResult | None:
        with suppress(OSError, DecodeError):
            path = self._path(key)
            if not _has_expired(path):
                return structs.replace(json.decode(path.read_bytes(), type=CheckResult), check=check, cached=True)
        return None

    def write(self, key: str, result: CheckResult) -> None:
        # The key stands for the command, which may hold a password.
        stored = structs.replace(result, check=Check(result.check.name, ""))
        with suppress(OSError):
            write_atomically(self._path(key), json.encode(stored))
            self._prune()

    def _prune(self) -> None:
        """Deletes what has expired, at most once an hour, since that looks at every result."""
        stamp = self._folder / "pruned"
        if not stamp.exists() or time.time() - stamp.stat().st_mtime > _PRUNING_SECONDS:
            stamp.touch()
            for path in filter(_has_expired, self._folder.iterdir()):
                path.unlink()

    def _path(self, key: str) -> Path:
        return self._folder / digest(key, self._surroundings)

    @cached_property
    def _surroundings(self) -> str:
        variables = [item for item in child_environment().items() if not _OF_THE_TERMINAL.fullmatch(item[0])]
        # A folder's time moves whenever a program in it is installed, replaced or removed.
        folders = [Path(entry) for entry in os.get_exec_path() if entry.startswith("/") and os.access(entry, os.F_OK)]
        return digest(__version__, sorted(variables), [folder.stat().st_mtime_ns for folder in folders])


def _has_expired(path: Path) -> bool:
    return time.time() - path.stat().st_mtime > _LIFE_SECONDS
