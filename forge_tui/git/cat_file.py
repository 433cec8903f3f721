"""GitPython's long-lived `git cat-file`, started as all our git processes are.

Importing GitPython takes about 90 ms and runs `git version`, so only `ObjectReader` imports this, at its first read.
"""

from collections.abc import Sequence
from typing import Any

import git as gitpython

from forge_tui.base.git import Git


class ObjectMissing(LookupError):
    """Git knows no object of that name."""


class CatFile(gitpython.Git):
    """GitPython's command wrapper, for its `get_object_header` and `get_object_data`."""

    def __init__(self, git: Git) -> None:
        super().__init__(git.folder)
        self._git = git

    def execute(self, command: Sequence[Any], *_args: Any, **_options: Any) -> Any:
        """Starts the process with our settings and environment. GitPython's own would pass on the provider keys."""
        return self.AutoInterrupt(self._git.start(*command[1:]), command)

    def _parse_object_header(self, header_line: str | bytes) -> tuple[str, str, int]:
        """Returns the id, type and size in one of git's answers. GitPython's own refuses a SHA-256 id."""
        words = header_line.split()
        if not words:  # Git exits when a partial clone cannot fetch an object, so the next read needs a new process.
            self.clear_cache()
        if not words or not words[-1].isdigit():
            raise ObjectMissing
        object_id, kind, size = (word.decode() if isinstance(word, bytes) else word for word in words)
        return object_id, kind, int(size)
