"""Contracts: prose for the model, and a `~~~yaml` block for the runtime."""

import os
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Generic, TypeVar

import msgspec

from forge_tui.base.errors import ForgeError
from forge_tui.base.folders import bundled
from forge_tui.base.formats.typed_yaml import line_of, load_yaml
from forge_tui.prefs.files.access import read_settings
from forge_tui.prefs.files.locations import PROJECT_CONTRACTS as PROJECT_CONTRACTS

T = TypeVar("T")
_OPENING = re.compile(r"^ {0,3}(~~~+|```+)[ \t]*ya?ml[ \t]*\n", re.IGNORECASE | re.MULTILINE)
_TITLE = re.compile(r"\A\s*# .*\n?")


@dataclass(frozen=True)
class Contract(Generic[T]):
    """One contract: its prose, and its terms as a struct."""

    prose: str
    terms: T


class Contracts:
    """The built-in contracts, under the project's own where it has them. Pass `root` only once it is trusted.

    Each file is read once, so an edit counts from the next start or resume.
    """

    def __init__(self, root: Path | None = None) -> None:
        self._built_in, self._own = _built_in_files(), project_contracts(root) if root else {}
        self._loaded: dict[tuple[str, type], Contract[Any]] = {}

    def load(self, name: str, kind: type[T]) -> Contract[T]:
        """Returns a contract with its terms checked against `kind`.

        A project's file replaces the keys that it names, and the prose if it has any.
        """
        if (name, kind) not in self._loaded:
            contract: Contract[T] | None = None
            for path in filter(None, [self._built_in.get(name), self._own.get(name)]):
                contract = _read(path, kind, contract)
            if contract is None:
                raise ForgeError(f"There is no contract named `{name}`.", f"Add {PROJECT_CONTRACTS / name}.md.")
            self._loaded[name, kind] = contract
        return self._loaded[name, kind]

    def names(self, group: str = "") -> list[str]:
        """Returns the contracts in one subfolder, such as `routes`."""
        prefix = group and f"{group}/"
        return sorted(name.removeprefix(prefix) for name in self._built_in | self._own if name.startswith(prefix))

    def overridden(self) -> list[str]:
        """Returns the names of the project's own."""
        return sorted(self._own)

    def place_of(self, name: str, key: str) -> str:
        """Returns `file:line` if the project's own file sets that key, or else ""."""
        if path := self._own.get(name):
            _, block, first_line = _parts_of(path)
            if key in load_yaml(block, dict[str, object], str(path)):
                return f"{path}:{first_line + line_of(block, key) - 1}"
        return ""


def project_contracts(root: Path) -> dict[str, Path]:
    return _files_in(root / PROJECT_CONTRACTS)


@cache
def _built_in_files() -> dict[str, Path]:
    return _files_in(bundled("contracts"))


def _files_in(folder: Path) -> dict[str, Path]:
    walked = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
    paths = sorted(path for path in walked if path.suffix.lower() == ".md")
    return {path.relative_to(folder).with_suffix("").as_posix().lower(): path for path in paths}


def _read(path: Path, kind: type[T], under: Contract[T] | None) -> Contract[T]:
    prose, block, first_line = _parts_of(path)
    defaults = msgspec.to_builtins(under.terms) if under else {}
    terms = load_yaml(block, kind, str(path), first_line=first_line, defaults=defaults)
    return Contract(_TITLE.sub("", prose).strip() or (under.prose if under else ""), terms)


def _parts_of(path: Path) -> tuple[str, str, int]:
    """Returns the prose, the block, and the line on which the block begins."""
    text = read_settings(path)
    openings = list(_OPENING.finditer(text))
    if not openings:
        return text, "", 1
    # Prose may show YAML between backticks, so those count only where there is no tilde block.
    opening = next((found for found in openings if found[1][0] == "~"), openings[0])
    first_line = text.count("\n", 0, opening.end()) + 1
    closing = re.compile(rf"^ {{0,3}}{opening[1]}+[ \t]*$", re.MULTILINE).search(text, opening.end())
    if not closing:
        raise ForgeError(f"{path}:{first_line - 1}: this block is never closed.", f"End it with {opening[1]}.")
    return text[: opening.start()] + text[closing.end() :], text[opening.end() : closing.start()], first_line
