"""Extracts from a request the terms, paths and symbols that files are ranked by."""

import re
from collections.abc import Iterator
from heapq import nlargest
from itertools import pairwise
from typing import NamedTuple

from forge_tui.base.text import head_and_tail
from forge_tui.context.parsing.terms import PART, WORD, count_terms, terms_of

_MOST_CHARACTERS = 20_000
_MOST_TERMS = 300
_TITLE_CHARACTERS = 200
_TITLE_WEIGHT = 1.2
_PASTED_WEIGHT = 0.4
_COMPOUND_WEIGHT = 0.7
_OPENING_CHARACTERS = 600
_PHRASE_WORDS = 4
_PLACE = re.compile(r"""(?<![\w./\\-])([\w./\\-]{3,300}+)(?:(?:", line |:line |:|\(|#L)(\d{1,7}))?""", re.ASCII)
_DOTTED = re.compile(r"(?<![\w$])[\w$]++(?:(?:\.|::|#|->)[\w$]++)*+", re.ASCII)
_JOINT = re.compile(r"\.|::|#|->")
_LOOKS_LIKE_CODE = re.compile(r"_|.[A-Z]|\d")
_PLAIN_WORD = re.compile(r"[^\W\d_]+(?:'\w+)?[,.:?!]?")
_NEIGHBOURS = re.compile(r"\b([A-Za-z]{2,30})[ -](?=([A-Za-z]{2,30})\b)")
_COMMENT = re.compile(r"<!--[^<]*?-->")


class PathMention(NamedTuple):
    """Something spelled like a path or a dotted name."""

    spelled: str
    line: int  # 0 unless it is a frame of a stack trace, or the like.


class SearchQuery(NamedTuple):
    terms: dict[str, float]
    spellings: dict[str, str]  # A word of the request for each term.
    names: dict[str, float]  # Possible symbols, as `name` or `Owner.name`, by how surely each is meant as one.
    places: list[PathMention]  # Frames come innermost first.
    phrases: set[tuple[str, ...]]


def parse_query(request: str) -> SearchQuery:
    text = _COMMENT.sub("", head_and_tail(request, _MOST_CHARACTERS)).lstrip("\ufeff").strip()
    title = text.partition("\n")[0][:_TITLE_CHARACTERS]
    # "bulk create" may well be bulk_create in the code.
    compounds = [f"{a}_{b}" for a, b in _NEIGHBOURS.findall(text[:_OPENING_CHARACTERS]) if terms_of(a) and terms_of(b)]
    weights = {terms_of(word)[-1]: _COMPOUND_WEIGHT for word in compounds} | _weights(title, text)
    terms = {term: weights[term] for term in nlargest(_MOST_TERMS, weights, key=weights.__getitem__)}
    names = _names(text)
    for name, sureness in _names(title).items():
        names[name] = names.get(name, 0) + sureness
    places = [PathMention(spelled.rstrip("."), int(line or 0)) for spelled, line in _PLACE.findall(text)]
    if "most recent call last" in text:
        places.reverse()
    places = [place for place in places if "." in place.spelled or "/" in place.spelled]
    words = [*compounds, *(part for word in WORD.findall(text) for part in (*PART.findall(word), word))]
    spellings = {term: word for word in words for term in terms_of(word)[-1:]}
    return SearchQuery(terms, spellings, names, list(dict.fromkeys(places)), set(phrases_of(WORD.findall(text))))


def phrases_of(words: list[str]) -> Iterator[tuple[str, ...]]:
    """Yields each run of words.

    One that a request shares with a file is most often a message or a line quoted from it.
    """
    return zip(*(words[start:] for start in range(_PHRASE_WORDS)), strict=False)


def _weights(title: str, text: str) -> dict[str, float]:
    """Returns the weight of each term of a request.

    What the writer says counts for more than the code and the logs that they paste, and each repetition for less.
    """
    in_title = count_terms(title)
    said = count_terms("\n".join(filter(_is_prose, text.split("\n"))))
    weights = {}
    for term, times in count_terms(text).items():
        from_title = _TITLE_WEIGHT if term in in_title else 0
        from_anywhere = _PASTED_WEIGHT * _damped(times)
        from_prose = (1 - _PASTED_WEIGHT) * _damped(said.get(term, 0))
        weights[term] = from_title + from_anywhere + from_prose
    return weights


def _damped(times: int) -> float:
    return 6 * times / (times + 5)


def _is_prose(line: str) -> bool:
    words = line.split()
    plain_words = [word for word in words if _PLAIN_WORD.fullmatch(word)]
    return len(words) > 3 and len(plain_words) >= 0.6 * len(words)


def _names(text: str) -> dict[str, float]:
    names: dict[str, float] = {}
    for found in _DOTTED.finditer(text):
        parts = _JOINT.split(found[0])
        is_marked = len(parts) > 1 or text[found.end() : found.end() + 1] in ("(", "`")
        for part in filter(terms_of, parts):
            as_a_word = 0.5 if part[0].isupper() else 0.2
            sureness = 1 if is_marked or _LOOKS_LIKE_CODE.search(part) else as_a_word
            names[part] = max(names.get(part, 0), sureness)
        names |= {f"{owner}.{name}": 1 for owner, name in pairwise(parts)}
    return names
