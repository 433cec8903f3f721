"""Search terms. Requests and code go through the same rule, so that "parsing headers" meets `parseHeader`."""

import re
from collections import Counter
from collections.abc import Collection
from functools import lru_cache

_UNSPACED = "\u3040-\ud7ff"  # Chinese, Japanese and Korean run into the names beside them. They are taken in pairs.
WORD = re.compile(rf"[^\W\d{_UNSPACED}][^\W{_UNSPACED}]+|[{_UNSPACED}]{{2}}")
_LONGEST_WORD = 80
PART = re.compile(r"[A-Z]{2,}(?![a-z])|[A-Z]?[^\W\d_A-Z]+")
_PLURAL = re.compile(r"(?<=\w\w[^sui])s$")
_ENDING = re.compile(r"(?<=\w{4})(?:ation|ator|at(?:e|ed|ing)|ion|er|ly)$|(?<=\w{3})(?:ing|ied|ed|ie|e|y)$")
_DOUBLED = re.compile(r"(?<=\w\w)(\w)\1$")
_FILLER = frozenset(
    re.findall(
        r"\w+",
        """a about also am an and any are as at be because been being but by can could did do does doesn don for from
        had has have he here how however if in into is isn it its just ll may me might my no not now of on one only or
        our please re seem seems should since so some such than thank thanks that the their them then there these they
        think this those to too us ve very was we were what when where which while who why will with would you your""",
    )
)


@lru_cache(maxsize=1 << 17)
def terms_of(word: str) -> tuple[str, ...]:
    """Returns the stem of each part, and then the whole if it has several parts or digits."""
    if len(word) > _LONGEST_WORD:
        return ()
    parts = [part.lower() for part in PART.findall(word)]
    stems = [_stem(part) for part in parts if len(part) > 1 and part not in _FILLER]
    whole = word.replace("_", "").lower()
    return tuple(stems) if parts == [whole] or not parts else (*stems, _stem(whole))


def count_terms(text: str) -> dict[str, int]:
    counts: dict[str, int] = {}
    for word, times in Counter(WORD.findall(text)).items():
        for term in terms_of(word):
            counts[term] = counts.get(term, 0) + times
    return counts


def path_terms(path: str) -> tuple[Collection[str], list[str]]:
    """Returns the terms of a path's folders, and those of its own name."""
    folder, _, name = path.rpartition("/")
    return _folder_terms(folder), [
        term for word in WORD.findall(name.rpartition(".")[0] or name) for term in terms_of(word)
    ]


_folder_terms = lru_cache(count_terms)


@lru_cache(maxsize=1 << 15)
def _stem(word: str) -> str:
    return _DOUBLED.sub(r"\1", _ENDING.sub("", _PLURAL.sub("", word)))
