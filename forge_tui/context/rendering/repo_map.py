"""The repository map: the files that the rest builds on, each with the symbols that are used the most."""

from collections.abc import Collection, Iterator, Mapping
from heapq import nlargest

from forge_tui.context.index.code_index import CodeIndex, IndexSubset
from forge_tui.context.index.files import role_of
from forge_tui.context.parsing.symbols import Symbol
from forge_tui.context.parsing.terms import terms_of

_FOCUS_WEIGHT = 20
_MINOR_SHARE = 0.1
_MOST_FILES = 15
_MOST_SYMBOLS = 6
_MOST_CONSIDERED = 60


def map_lines(index: CodeIndex, importers: Mapping[str, set[str]], focus: Collection[str]) -> Iterator[str]:
    """Yields a line for each central file, leaning towards what the files in `focus` import.

    The most central comes first, and those in `focus` are left out.
    """
    pull = {
        path: len(users) ** 0.5 + _FOCUS_WEIGHT * len(users.intersection(focus)) / (len(focus) or 1)
        for path, users in sorted(importers.items())
        if path not in focus and role_of(path) == "source"
    }
    for path in nlargest(_MOST_FILES, pull, key=pull.__getitem__):
        public, users = filter(_is_public, index.symbols(path)), IndexSubset(index, importers[path])
        uses = {
            symbol: len(users.frequencies(terms_of(symbol.name)[-1]))
            # The name of a member or a value is too often an everyday word.
            * (1 if symbol.kind != "value" and not symbol.owner else _MINOR_SHARE)
            for symbol in sorted(public, key=lambda symbol: bool(symbol.owner))[:_MOST_CONSIDERED]
        }
        if shown := sorted(nlargest(_MOST_SYMBOLS, uses, key=uses.__getitem__), key=lambda symbol: symbol.line):
            yield f"{path}: {', '.join(f'{symbol.full_name}:{symbol.line}' for symbol in shown)}"


def _is_public(symbol: Symbol) -> bool:
    is_field = symbol.kind == "value" and symbol.owner
    return not (is_field or symbol.kind == "impl" or symbol.name.startswith("_")) and bool(terms_of(symbol.name))
