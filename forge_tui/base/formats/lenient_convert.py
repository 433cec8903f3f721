"""Checking what a person wrote against a type, without minding how they spelt it."""

import re
from typing import Any, TypeVar

import msgspec

T = TypeVar("T")
_NOT_A_CHOICE = re.compile(r"Invalid enum value '([\w ]+)'")


def convert_leniently(data: Any, kind: type[T]) -> T:
    """Returns `data` as a `kind`.

    A number may be in quotes, and one of a few fixed words may be in any case. Raises `msgspec.ValidationError`.
    """
    try:
        return msgspec.convert(data, kind, strict=False)
    except msgspec.ValidationError as error:
        refused = _NOT_A_CHOICE.match(str(error))
        respelt = _in_lower_case(data, refused[1]) if refused else data
        if not refused or respelt == data:  # NaN is not equal to itself.
            raise
    return convert_leniently(respelt, kind)


def _in_lower_case(data: Any, word: str) -> Any:
    if isinstance(data, dict):
        return {_in_lower_case(key, word): _in_lower_case(value, word) for key, value in data.items()}
    if isinstance(data, list):
        return [_in_lower_case(item, word) for item in data]
    return word.strip().lower() if data == word else data
