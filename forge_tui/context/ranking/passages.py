"""A closer look at one file: a request is usually about one function, which the rest of a long file drowns out."""

from collections import Counter
from collections.abc import Mapping
from itertools import chain, pairwise
from typing import NamedTuple

from forge_tui.context.parsing.symbols import Symbol
from forge_tui.context.parsing.terms import count_terms, terms_of
from forge_tui.context.ranking.signals import bm25_term_score

_LONGEST_LINES = 80
_USUAL_TERMS = 150
_HEADING_SHARE = 0.5  # What a term in the name of the file or the symbol adds.


class Passage(NamedTuple):
    score: float
    symbol: Symbol | None  # None for lines outside any symbol.


def best_passages(
    path: str, lines: list[list[str]], symbols: list[Symbol], worth: Mapping[str, float]
) -> list[Passage]:
    """Returns the passages that have something of the request, best first and each symbol once.

    `lines` hold their words.
    """
    starts: dict[int, Symbol | None] = {1: None}
    starts |= {symbol.line: symbol for symbol in symbols if symbol.kind != "value" or not symbol.owner}
    edges = [*sorted(starts), len(lines) + 1]
    passages = []
    own = count_terms(path.rpartition("/")[2].partition(".")[0])
    for start, end in pairwise(edges):
        symbol = starts[start]
        heading = terms_of(symbol.name) + terms_of(symbol.owner) if symbol else ()
        bonus = sum(worth.get(term, 0) for term in dict.fromkeys((*own, *heading))) * _HEADING_SHARE
        windows = []
        for first in range(start, end, _LONGEST_LINES):
            words = chain.from_iterable(lines[first - 1 : min(first + _LONGEST_LINES, end) - 1])
            terms = list(chain.from_iterable(map(terms_of, words)))
            length, wanted = 0.5 + len(terms) / _USUAL_TERMS / 2, Counter(filter(worth.__contains__, terms))
            score = sum(worth[term] * bm25_term_score(times, length) for term, times in wanted.items())
            windows.append(Passage(score + bonus, symbol))
        passages += sorted(windows, key=_score, reverse=True)[:1]
    return sorted(filter(_score, passages), key=_score, reverse=True)


def _score(passage: Passage) -> float:
    return passage.score
