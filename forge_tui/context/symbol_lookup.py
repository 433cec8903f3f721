"""Where a symbol is defined and used. Git's grep names the files to look at, so a cold index gives the same answer."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from forge_tui.base.git import Git, Repo
from forge_tui.context.index.code_index import CodeIndex
from forge_tui.context.index.files import read_source, role_of, suffix_of
from forge_tui.context.index.store import IndexStore, with_store
from forge_tui.context.parsing.grammars import GRAMMARS
from forge_tui.context.parsing.symbols import Symbol, reference_lines

_SECONDS = 30


class SymbolMatch(NamedTuple):
    path: str
    line: int
    text: str
    symbol: Symbol | None  # The one defined here, or the one that a reference is inside.


class SymbolMatches(NamedTuple):
    definitions: list[SymbolMatch]
    references: list[SymbolMatch]
    is_cut: bool


def find_symbol(repo: Repo, folder: Path, name: str, *, under: str = "", most: int) -> SymbolMatches:
    """Returns a symbol's definitions and references.

    `name` may have its owner in front. Source code comes before tests. References match by the last name alone.
    """
    parts = re.findall(r"[\w$~]+[?!]?", name)
    if not parts:
        return SymbolMatches([], [], False)
    last = parts[-1]
    owner = parts[-2] if len(parts) > 1 else ""
    grep = "grep", "--untracked", "--no-recurse-submodules", "--no-color", "-Ilzw", "-F", "-e", last
    found = os.fsdecode(Git(folder).run(*grep, "--", f":(literal){under or '.'}", timeout=_SECONDS).stdout)

    def look(store: IndexStore) -> SymbolMatches:
        index = CodeIndex(store, folder)
        paths = [path for path in found.split("\0") if path in index.numbers and suffix_of(path) in GRAMMARS]
        paths.sort(key=lambda path: role_of(path) != "source")
        index.add(paths)
        defined = [(path, symbol) for path in paths for symbol in index.symbols(path) if symbol.name == last]
        # What stands in front may be a module or a variable, and then it narrows nothing.
        meant = [(path, symbol) for path, symbol in defined if owner and symbol.owner == owner] or defined
        definitions = [_site(path, read_source(folder, path), s.line, s) for path, s in meant[:most]]
        defining_lines = {(path, symbol.line) for path, symbol in defined}
        references: list[SymbolMatch] = []
        for path in paths:
            if len(references) > most:
                break
            source, symbols = read_source(folder, path), index.symbols(path)
            lines = [n for n in reference_lines(suffix_of(path), source, last) if (path, n) not in defining_lines]
            for line in lines[: most + 1]:
                around = (symbol for symbol in reversed(symbols) if symbol.line <= line <= symbol.last_line)
                references.append(_site(path, source, line, next(around, None)))
        return SymbolMatches(definitions, references[:most], len(meant) > most or len(references) > most)

    return with_store(repo, look)


def _site(path: str, source: bytes, line: int, symbol: Symbol | None) -> SymbolMatch:
    return SymbolMatch(
        path, line, b"".join(source.split(b"\n", line)[line - 1 : line]).decode(errors="replace"), symbol
    )
