"""The last line of defence for secrets: blanking them out of what a tool returns."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from forge_tui.base.environ import child_environment
from forge_tui.base.git import Repo
from forge_tui.base.secret_files import hide, is_secret, is_secret_variable

_SHORTEST_KEY = 8
_SHORTEST_VALUE = 12  # A shorter one, such as `postgres`, is likely to be an ordinary word too.
_BYTES_READ = 64 * 1024
_SETTING = re.compile(r"""(?:export +)?["']?([\w.-]+)["']? *[=:] *["']?(.+?)["',]*""")
_SWITCH = re.compile(r"\d{1,5}|true|false|yes|no|on|off|\W*", re.IGNORECASE)
_ENCODED = re.compile(r"[\w+/=-]{32,}")


class Redactor:
    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        withheld = os.environ.keys() - child_environment().keys()
        keys = [os.environ[name] for name in withheld if is_secret_variable(name, os.environ[name])]
        self._keys = [key for key in keys if len(key) >= _SHORTEST_KEY]
        self._contents: list[str] = []
        self.has_learnt = False

    def learn_secret_files(self) -> None:
        """Blocks. A command can reach them without naming them, as `grep -r` does."""
        listing = ("ls-files", "-z", "--others", "--exclude-standard")
        names = [*self._repo.git.fields(*listing, "--cached"), *self._repo.git.fields(*listing, "-i", "--directory")]
        found = {secret for name in filter(is_secret, names) for secret in _secrets_in(self._repo.root / name)}
        self._contents, self.has_learnt = sorted(found), True

    def hide_keys(self, text: str) -> str:
        """The model provider's."""
        return hide(text, self._keys)

    def hide_contents(self, text: str) -> str:
        return hide(text, self._contents)


def _secrets_in(path: Path) -> Iterator[str]:
    public = {line for kind in ("example", "sample", "template") for line in _lines(Path(f"{path}.{kind}"))}
    for line in _lines(path) - public:
        if _ENCODED.fullmatch(line):
            yield line
        elif setting := _SETTING.fullmatch(line):
            named_secret, is_long = is_secret_variable(setting[1], setting[2]), len(setting[2]) >= _SHORTEST_VALUE
            if named_secret or not _SWITCH.fullmatch(setting[2]):
                yield line
            if named_secret and is_long:
                yield setting[2]


def _lines(path: Path) -> set[str]:
    if path.is_file():
        with suppress(OSError), path.open(encoding="utf-8-sig", errors="replace") as file:
            return set(map(str.strip, file.read(_BYTES_READ).splitlines()))
    return set()
