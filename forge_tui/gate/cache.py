"""Check results on disk, shared by every process that works on the repository. Calls block."""

import time
from contextlib import suppress
from pathlib import Path

from msgspec import DecodeError, json, structs

from forge_tui.base.files import write_atomically
from forge_tui.journal.evidence import Check, CheckResult

_LIFE_SECONDS = 24 * 60 * 60  # A key cannot cover all that a result depends on, such as the date.


class ResultCache:
    """Only saves time, so a file that cannot be read or written is a miss."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def read(self, key: str, check: Check) -> CheckResult | None:
        with suppress(OSError, DecodeError):
            path = self._folder / key
            if not _has_expired(path):
                return structs.replace(json.decode(path.read_bytes(), type=CheckResult), check=check, cached=True)
        return None

    def write(self, key: str, result: CheckResult) -> None:
        # The key stands for the command, which may hold a password.
        stored = structs.replace(result, check=Check(result.check.name, ""))
        with suppress(OSError):
            write_atomically(self._folder / key, json.encode(stored))
            for path in filter(_has_expired, self._folder.iterdir()):
                path.unlink()


def _has_expired(path: Path) -> bool:
    return time.time() - path.stat().st_mtime > _LIFE_SECONDS
