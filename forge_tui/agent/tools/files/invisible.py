"""Describes differences between two lines that a reader cannot see, so that a failed edit can name them."""

import unicodedata
from itertools import zip_longest

_LOOK_ALIKES = str.maketrans("‘’“”‐‑‒–—−", "''\"\"------")


def appearance(line: str) -> str:
    """Returns the line with each character replaced by the plain one that it looks like, and with single spaces."""
    if not line.isascii():
        composed = unicodedata.normalize("NFKC", line).translate(_LOOK_ALIKES)
        line = "".join(letter for letter in composed if unicodedata.category(letter) != "Cf" and letter != "\ufe0f")
    return " ".join(line.split())


def invisible_difference(real: str, sent: str) -> str:
    """Returns words for the first difference between two lines that look alike, or "" for any others."""
    real, sent = real.strip(" \t"), sent.strip(" \t")
    if real == sent or not sent or appearance(sent) not in appearance(real) or sent in real:
        return ""
    # `sent` may be only a part of the line.
    starts = [at for at, letter in enumerate(real) if appearance(letter) == appearance(sent[0])] or [0]
    start = next((at for at in starts if appearance(real[at : at + 2 * len(sent) + 8]).startswith(appearance(sent))), 0)
    pairs = enumerate(zip_longest(real[start:], sent, fillvalue=""), start)
    at, theirs, ours = next((at, theirs, ours) for at, (theirs, ours) in pairs if theirs != ours)
    if unicodedata.normalize("NFC", sent) in unicodedata.normalize("NFC", real):
        return f"the file composes its accents differently: it has {real[at : at + 2]!a} where you sent {ours!a}"
    return f"after `{real[max(0, at - 20) : at]}` the file has {_name(theirs)} where you sent {_name(ours)}"


def _name(letter: str) -> str:
    if not letter:
        return "nothing"
    return f"U+{ord(letter):04X} {'TAB' if letter == chr(9) else unicodedata.name(letter, '')}".strip()
