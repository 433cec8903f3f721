"""Decoding a file that may not be UTF-8, with a note wherever the result could mislead."""

import codecs
from typing import NamedTuple

from forge_tui.base.errors import ForgeError
from forge_tui.base.text import one_line

# Each of these codecs keeps the mark as a character, so that a file is written back as it was.
_MARKED = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
# Left to choose among all that Python has, the detector takes short Latin text for Urdu.
_COMMON = ["cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "koi8_r", "gb18030", "big5", "cp932", "euc_jp", "cp949"]
BOM = "\ufeff"


class ShownText(NamedTuple):
    """A file's content as the model reads it. `note` says how that differs from the bytes, if it does."""

    text: str
    note: str = ""


def marked_encoding(content: bytes) -> str:
    """Returns the kind of UTF-16 or UTF-32 that the content's byte order mark names, or ""."""
    return next((encoding for mark, encoding in _MARKED.items() if content.startswith(mark)), "")


def is_utf8(content: bytes) -> bool:
    return content.decode(errors="replace").encode() == content


def exact_text(content: bytes) -> str:
    """Returns text that encodes back to the same bytes, with no guess at the encoding."""
    return content.decode(marked_encoding(content) or "utf-8", errors="surrogateescape")


def decode(content: bytes, encoding: str = "") -> ShownText:
    """Returns the content as text, in `encoding` if one is given. Raises ForgeError if it is not in that one."""
    encoding = encoding or marked_encoding(content)
    if encoding:
        try:
            return ShownText(content.decode(encoding).removeprefix(BOM), f"Decoded as {encoding}.")
        except (LookupError, UnicodeError) as error:
            raise ForgeError(f"The file cannot be read as {one_line(encoding, 40)}: {error}.") from error
    text = content.decode("utf-8-sig", errors="surrogateescape")
    if is_utf8(content):
        return ShownText(text)
    guesses = [] if _is_damaged_utf8(content) else _guess_encodings(content)
    if not guesses:
        return ShownText(text, "This is not valid UTF-8. Each stray byte is shown as \\xNN.")
    others = f", such as {', '.join(guesses[1:5])}" if guesses[1:] else ""
    note = f"This is not UTF-8. It is shown as {guesses[0]}, which is a guess: if that reads wrongly, give read_file "
    return ShownText(content.decode(guesses[0], errors="surrogateescape"), f"{note}another encoding{others}.")


def _is_damaged_utf8(content: bytes) -> bool:
    """Whether most of the bytes beyond ASCII are valid UTF-8, which another encoding would garble."""
    stray = len(content) - len(content.decode(errors="ignore").encode())
    beyond_ascii = len(content) - len(content.decode("ascii", errors="ignore"))
    return stray * 3 <= beyond_ascii


def _guess_encodings(content: bytes) -> list[str]:
    from charset_normalizer import from_bytes  # Few files need it.

    return [match.encoding for match in from_bytes(content, cp_isolation=_COMMON)]
