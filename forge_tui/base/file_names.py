"""Escapes file names that are not UTF-8, so that they can be shown and stored, and reads them back.

Python holds each stray byte of such a name as half a character, which no JSON, terminal or model accepts. So in text
the byte is spelled out, as in `caf\xe9.txt`, and the spelling leads back to the file.
"""

import os
import re
from pathlib import Path

_HALF_CHARACTER = re.compile(r"[\ud800-\udfff]")
_SPELLED_BYTE = re.compile(r"\\x([89a-f][0-9a-f])")
_BYTE_OFFSET = 0xDC00  # Python's `surrogateescape` holds the byte 0xE9 as U+DCE9.


def escape_stray_bytes(text: str) -> str:
    """Returns valid Unicode, with the stray bytes of any file name spelled out."""
    return text if text.isascii() else _HALF_CHARACTER.sub(_spell, text)


def unescape_file_name(spelled: str) -> str:
    """Returns the file name that `escape_stray_bytes` would spell this way."""
    return _SPELLED_BYTE.sub(lambda found: chr(_BYTE_OFFSET + int(found[1], 16)), spelled)


def resolve_escaped_path(folder: Path, given: str) -> Path:
    """Returns `folder / given`, unless that does not exist and `given` spells the name of something that does."""
    plain, spelled = folder / given, folder / unescape_file_name(given)
    return spelled if spelled != plain and not os.path.lexists(plain) and os.path.lexists(spelled) else plain


def _spell(found: re.Match[str]) -> str:
    byte = ord(found[0]) - _BYTE_OFFSET
    return f"\\x{byte:x}" if 0x80 <= byte <= 0xFF else "\N{REPLACEMENT CHARACTER}"
