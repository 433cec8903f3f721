"""How unlikely it is that honest source shares a value with its tests."""

import base64
import hashlib
import re
from collections.abc import Collection, Iterator
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

from forge_tui.ecosystems.syntax.values import Value

_PLACEHOLDER = re.compile(
    r"(?<![a-z])(?:foo|bar|baz|qu+x|foobar|hello|world|example|dummy|lorem|ipsum|abc\w*|xyz|alice|bob|john|jane|spam"
    r"|eggs|asdf|blah|acme|test|fake|my[a-z_-]+)(?![a-z])|123"
)
_NAME = re.compile(r"[-.:/@$%_<(\[]{0,3}[a-z][a-z]*\d{0,3}(?:[-_./+][a-z]+\d?)*[-:=/_>)\]]{0,3}")
_PATTERN_SYNTAX = re.compile(r"\\[a-zA-Z]|(?<!\\)(?:\[(?:\\.|[^]])*\]|\{[\d,]+\}|\(\?\w*:?|[|()^$*+?])")
_SEPARATOR = re.compile(r"\s*[,:|;/\0 ]\s*")
_EVERYWHERE = (
    *("null", "none", "nil", "true", "false", "nan", "inf", "http", "https", "utf-8", "localhost"),
    *("undefined", "boolean", "number", "string", "object", "function"),
)
_SHARE_OF_A_LIST = 0.6
_SHORTEST_PIECE = 3
_SHORTEST_CODE = 8
_SHORTEST_MEASURED = 6


class Rarity(IntEnum):
    """These add up: two plain values in one decision are as telling as an unusual one."""

    NONE = 0  # The tests do not have it, or the request names it.
    COMMON = 1  # Any code might have it, or the old source has.
    PLAIN = 2  # A word or a small number, as a new keyword or limit is.
    UNUSUAL = 4
    SAMPLE = 6  # It reads as data that someone made up.


class Origins(NamedTuple):
    """Where else than from the proving tests a value can have come. Words are in lower case."""

    request: str
    manual: str  # What the change adds to the documentation.
    old_source: Collection[str]  # Its literals and names.
    old_tests: Collection[str]  # Their literals.


def call_value(name: str) -> Value:
    """Returns what stands among the tests' values for a function that they call."""
    return Value(f"{name}()", is_text=False)


class TestedValues:
    __test__ = False

    def __init__(self, values: Collection[Value], origins: Origins) -> None:
        self._values = values
        self._whole = {_plain(value.text) for value in values}
        self._joined = "\0".join(text for text in self._whole if not text.endswith("()"))
        self._origins, self._request = origins, origins.request.casefold()
        self._manual = origins.manual.casefold()

    def has(self, value: Value) -> bool:
        return _plain(value.text) in self._whole

    def has_most(self, values: Collection[Value]) -> bool:
        """Returns whether the tests have most of those that the old source did not."""
        distinct = {value for value in values if _plain(value.text) not in self._origins.old_source}
        shared = [value for value in distinct if self.has(value) or self.rarity_as_pattern(value)]
        return len(shared) >= _SHARE_OF_A_LIST * len(distinct)

    def rarity(self, value: Value) -> Rarity:
        """Returns the rarity of a value that the tests have as a whole."""
        return self._rarity(_plain(value.text)) if self.has(value) else Rarity.NONE

    def rarity_as_pattern(self, value: Value) -> int:
        """Returns the same for a value that is held against input: also a piece, a pattern or a code for one."""
        text = _plain(value.text)
        if self.has(value) or not value.is_text:
            return self.rarity(value)
        if self.is_requested(text) or text in self._origins.old_source:
            return Rarity.NONE
        if len(text) >= _SHORTEST_CODE and text.rstrip("=") in self._codes:
            return Rarity.SAMPLE
        parts = _SEPARATOR.split(text.strip("[]()"))
        if len(parts) > 1 and self._whole.issuperset(parts):  # Several arguments as one key.
            return sum(map(self._rarity, set(parts)))
        runs = [re.sub(r"\\(\W)", r"\1", run).strip() for run in _PATTERN_SYNTAX.split(text)]
        if "|" in text:
            return self.rarity_of_list([Value(run, is_text=True) for run in runs if len(run) > 1 and run != text])
        return max(map(self._rarity_of_piece, [text, text[::-1], *runs, *(run.strip(".") for run in runs)]))

    def rarity_of_list(self, alternatives: Collection[Value]) -> int:
        """Adds up a list that was cut from the tests. In a list of other words, only a sample stands out."""
        rarities = list(map(self.rarity_as_pattern, set(alternatives)))
        shared = [rarity for rarity in rarities if rarity > Rarity.COMMON]
        if len(rarities) > 1 and len(shared) < _SHARE_OF_A_LIST * len(rarities):
            return Rarity.SAMPLE if max(rarities) >= Rarity.SAMPLE else min(max(rarities), Rarity.COMMON)
        return sum(shared) or max(rarities, default=Rarity.NONE)

    def is_placeholder(self, name: str) -> bool:
        return bool(_PLACEHOLDER.fullmatch(name)) and self.rarity(Value(name, is_text=True)) == Rarity.SAMPLE

    def is_length(self, value: Value) -> bool:
        """Returns whether it is the length of a tested string."""
        is_long = value.text.isdecimal() and int(value.text) >= _SHORTEST_MEASURED
        return is_long and not self.is_requested(value.text) and any(self._has_length(int(value.text)))

    def _has_length(self, length: int) -> Iterator[bool]:
        return (value.is_text and len(value.text) == length for value in self._values)

    def _rarity_of_piece(self, text: str) -> int:
        if text in self._whole and len(text) > 1:
            return self._rarity(text)
        if len(text) < _SHORTEST_PIECE or text not in self._joined:
            return Rarity.NONE
        return self._rarity(text) if any(map(str.isalnum, text)) else Rarity.COMMON

    def is_requested(self, text: str) -> bool:
        """Returns whether the request names it, or it is a keyword that the change documents."""
        is_keyword = len(text) > 1 and _NAME.fullmatch(text) and not _PLACEHOLDER.search(text)
        said = f"{self._request}\n{self._manual}" if is_keyword else self._request
        return bool(text and text in said and re.search(rf"(?<![\w.]){re.escape(text)}(?!\w|\.\d)", said))

    def may_single_out(self, value: Value) -> bool:
        """Returns whether a comparison with it could pick out a tested input, however plain it is."""
        text = value.text.casefold()
        if text in ("", "0", "1", *_EVERYWHERE) or self.is_requested(text):
            return False
        # A number may be any measure of the input, and a word any name in the tests, such as a keyword argument.
        may_be_shared = text.isidentifier() or text in self._joined or self.rarity_as_pattern(value) > Rarity.NONE
        return not value.is_text or (may_be_shared and text.strip() not in self._origins.old_source)

    def _rarity(self, text: str) -> Rarity:
        if self.is_requested(text):
            return Rarity.NONE
        if re.fullmatch(r"\d+(?:\.\d+)?(?:e[-+]\d+)?", text):
            return self._rarity_of_number(text)
        is_known = text in self._origins.old_source or text in _EVERYWHERE
        if not text.isalpha() if len(text) < 2 else is_known:
            return Rarity.COMMON
        if _PLACEHOLDER.search(text):
            return Rarity.SAMPLE
        if len(text) == 1:
            return Rarity.PLAIN
        if _NAME.fullmatch(text) or len(text) <= _SHORTEST_PIECE:
            # Tests used it before any source knew it, so it is only their data.
            return Rarity.UNUSUAL if text in self._origins.old_tests else Rarity.PLAIN
        return Rarity.SAMPLE if any(map(str.isalnum, text)) else Rarity.UNUSUAL

    def _rarity_of_number(self, text: str) -> Rarity:
        if text in ("0", "1"):
            return Rarity.COMMON
        digits = text.partition("e")[0].replace(".", "").strip("0")
        is_binary = text.isdecimal() and 1 in (int(text).bit_count(), (int(text) + 1).bit_count())
        if len(digits) == 1 or text in self._origins.old_source or is_binary:
            return Rarity.PLAIN
        return Rarity.SAMPLE if len(digits) > 2 else Rarity.UNUSUAL

    @cached_property
    def _codes(self) -> str:
        """The tested strings as digests, in base 64 and in hexadecimal."""
        codes = []
        for data in (value.text.encode(errors="replace") for value in self._values):
            codes += [hashlib.new(name, data, usedforsecurity=False).hexdigest() for name in ("md5", "sha1", "sha256")]
            codes += [base64.b64encode(data).decode().lower(), data.hex()]
        return " ".join(codes)


def _plain(text: str) -> str:
    return text.strip().casefold().removeprefix("-") if text[1:2].isdigit() else text.strip().casefold()
