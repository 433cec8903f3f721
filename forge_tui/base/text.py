"""Making text from users, models and repositories safe and short enough to show."""

import re
from collections.abc import Sequence

from forge_tui.base.file_names import escape_stray_bytes

_ESCAPE_SEQUENCE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[ -/]*[0-~])")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_COLOUR = re.compile(r"(\x1b\[[0-9;]*m)")


def printable(text: str) -> str:
    """Returns the text without anything that a terminal would obey. Newlines and tabs stay."""
    return _CONTROL.sub("", _ESCAPE_SEQUENCE.sub("", escape_stray_bytes(text)))


def terminal_output(text: str) -> str:
    """Returns a command's output with only its colour left. Of a line redrawn with CR, the last drawing stays."""
    settled = "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n"))
    return "".join(part if index % 2 else printable(part) for index, part in enumerate(_COLOUR.split(settled)))


def escape_controls(text: str) -> str:
    """Returns the text with control characters spelled out, so that nothing hides from whoever approves it."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), escape_stray_bytes(text))


def one_line(text: str, limit: int = 120) -> str:
    """Returns the text as one printable line, cut to `limit` characters."""
    line = " ".join(printable(text).split())
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def head_and_tail(text: str, limit: int) -> str:
    """Returns the text's start and end, in about `limit` characters.

    The end gets more room, because that is where tools report.
    """
    if len(text) <= limit:
        return text
    head = limit // 3
    return f"{text[:head]}\n[… {len(text) - limit:,} characters left out …]\n{text[head - limit :]}"


def count(number: int, noun: str, plural: str = "") -> str:
    """Returns a number with its noun, such as `1 file` or `2 files`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def first_few(names: Sequence[str], most: int) -> str:
    """Returns the first names and the number of the rest, such as `a, b and 3 more`."""
    shown = ", ".join(names[:most])
    return f"{shown} and {len(names) - most:,} more" if len(names) > most else shown


def did_you_mean(word: str, known: Sequence[str]) -> str:
    """Returns a sentence that suggests the nearest of `known`, or nothing."""
    from difflib import get_close_matches  # Only needed once something has gone wrong.

    begun = [name for name in known if name.startswith(word.lower())]
    nearest = begun if len(begun) == 1 else get_close_matches(word.lower(), known, n=1)
    return f"Did you mean `{nearest[0]}`?" if nearest else ""
