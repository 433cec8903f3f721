"""Contracts: prose for the model, and a `~~~yaml` block for the runtime."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

import msgspec

from forge_tui.base.errors import ForgeError
from forge_tui.base.files import read_document
from forge_tui.base.folders import bundled
from forge_tui.base.typed_yaml import load_yaml

T = TypeVar("T")
PROJECT_CONTRACTS = Path(".gsd/contracts")
_OPENING = re.compile(r"^ {0,3}(~~~+|```+)[ \t]*ya?ml[ \t]*\n", re.IGNORECASE | re.MULTILINE)
_TITLE = re.compile(r"\A\s*# .*\n?")


@dataclass(frozen=True)
class Contract(Generic[T]):
    prose: str
    terms: T


class Contracts:
    """The built-in contracts, under the project's own where it has them. Pass `root` only once it is trusted."""

    def __init__(self, root: Path | None = None) -> None:
        self._folders = [bundled("contracts"), *([root / PROJECT_CONTRACTS] if root else [])]

    def load(self, name: str, kind: type[T]) -> Contract[T]:
        """A project's file replaces the keys that it names, and the prose if it has any."""
        contract: Contract[T] | None = None
        for folder in self._folders:
            if path := _files_in(folder).get(name):
                contract = _read(path, kind, contract)
        if contract is None:
            raise ForgeError(f"There is no contract named `{name}`.", f"Add {PROJECT_CONTRACTS / name}.md.")
        return contract

    def names(self, group: str) -> list[str]:
        """The contracts in one subfolder, such as `routes`."""
        return sorted({name for folder in self._folders for name in _files_in(folder / group)})

    def overridden(self) -> list[str]:
        """The names of the project's own."""
        return sorted(name for folder in self._folders[1:] for name in _files_in(folder))


def _files_in(folder: Path) -> dict[str, Path]:
    paths = (path for path in folder.rglob("*") if path.suffix.lower() == ".md")
    return {path.relative_to(folder).with_suffix("").as_posix().lower(): path for path in paths}


def _read(path: Path, kind: type[T], under: Contract[T] | None) -> Contract[T]:
    text = read_document(path)
    prose, block, first_line = text, "", 1
    openings = list(_OPENING.finditer(text))
    # Prose may show YAML between backticks, so those count only where there is no tilde block.
    if opening := next((found for found in openings if found[1][0] == "~"), openings[0] if openings else None):
        first_line = text.count("\n", 0, opening.end()) + 1
        closing = re.compile(rf"^ {{0,3}}{opening[1]}+[ \t]*$", re.MULTILINE).search(text, opening.end())
        if not closing:
            raise ForgeError(f"{path}:{first_line - 1}: this block is never closed.", f"End it with {opening[1]}.")
        prose, block = text[: opening.start()] + text[closing.end() :], text[opening.end() : closing.start()]
    defaults = msgspec.to_builtins(under.terms) if under else {}
    terms = load_yaml(block, kind, str(path), first_line=first_line, defaults=defaults)
    return Contract(_TITLE.sub("", prose).strip() or (under.prose if under else ""), terms)
