"""An edit to one of the user's files that can be taken back."""

import json
import shlex
import shutil
import sys
from abc import ABC, abstractmethod
from contextlib import suppress
from pathlib import Path

from forge_tui.base.digests import digest
from forge_tui.base.errors import ForgeError
from forge_tui.base.files import write_atomically
from forge_tui.base.git import Repo


def hook_command(host: str) -> str:
    """Returns the shell command of a hook. It names the program by its path only if that is not on PATH."""
    program = "forge-tui" if shutil.which("forge-tui") else f"{shlex.quote(sys.executable)} -P -m forge_tui"
    return f"{program} guard hook {host}"


class FileEdit(ABC):
    """Keeps what the file held before, so that `remove` gives those bytes back if nobody has edited it since."""

    def __init__(self, repo: Repo, path: Path) -> None:
        self.path = path
        self._receipt = repo.private_folder / "guard" / "installed" / digest(str(path))

    @abstractmethod
    def added(self, text: str) -> str:
        """Returns a text that has no guard, with the guard."""

    @abstractmethod
    def removed(self, text: str) -> str:
        """Returns the text without the guard. Nothing means that the file is no longer needed."""

    def install(self) -> bool:
        """Returns whether the file had to change."""
        before = self._read()
        if before and self.removed(before) != before:
            return False
        after = self.added(before or "")
        receipt = {"before": before, "after": after, "had_folder": self.path.parent.exists()}
        self._receipt.parents[2].mkdir(mode=0o700, exist_ok=True)
        write_atomically(self._receipt, json.dumps(receipt))
        write_atomically(self.path, after)
        return True

    def remove(self) -> bool:
        """Returns whether the file had the guard."""
        now = self._read()
        if not now or self.removed(now) == now:
            return False
        receipt = {}
        with suppress(OSError, ValueError):
            receipt = json.loads(self._receipt.read_bytes())
        before = receipt["before"] if receipt.get("after") == now else self.removed(now) or None
        if before is None:
            self.path.resolve().unlink()
        else:
            write_atomically(self.path, before)
        if not receipt.get("had_folder"):
            with suppress(OSError):  # It has other files.
                self.path.parent.rmdir()
                self.path.parent.parent.rmdir()
        self._receipt.unlink(missing_ok=True)
        return True

    def _read(self) -> str | None:
        """Returns the text with its BOM and line ends, or None if there is no such file."""
        try:
            return self.path.read_bytes().decode()
        except FileNotFoundError:
            return None
        except UnicodeDecodeError as error:
            raise ForgeError(f"{self.path} is not UTF-8 text.", "Save it as UTF-8, and try again.") from error
