"""Keeping text as text on a site that would act on it."""

import re

from forge_tui.base.text import one_line

_JOINER = "\u2060"  # It has no width, and is no part of any name, number or address.
# What begins a mention, a reference (without which no keyword closes anything), a link, or one of our markers.
_TRIGGER = re.compile(r"[@#!](?=[\w\"])|:(?=//)|\bwww(?=\.)|\b(?:(?i:gh)|[A-Z][A-Z\d_]{1,20})-(?=\d)|<(?=!--)")
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|~&$]|^[-+#=/]")


def escape_references(text: str) -> str:
    """Returns text that reads the same, but mentions nobody, closes nothing and links nowhere."""
    return _TRIGGER.sub(rf"\g<0>{_JOINER}", text)


def markdown_text(text: str, limit: int = 600) -> str:
    """Escapes text for Markdown. The result is one line, so it cannot hold a quick action either."""
    return _MARKDOWN.sub(r"\\\g<0>", escape_references(one_line(text, limit)))


def markdown_code(text: str, limit: int = 200) -> str:
    line = escape_references(one_line(text, limit))
    fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    return f"{fence} {line} {fence}" if "`" in line or not line else f"`{line}`"
