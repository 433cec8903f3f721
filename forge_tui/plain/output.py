"""Printing: results on stdout, and everything else on stderr."""

import os
import sys
from collections.abc import Iterable
from typing import TextIO

import click

from forge_tui.base.display.styled_lines import Line, Span, Tone, paragraph
from forge_tui.base.errors import ForgeError, explained
from forge_tui.base.text import printable

_STYLES: dict[Tone, str] = {"title": "1", "muted": "2", "accent": "36", "good": "32", "warn": "33", "bad": "31"}
SET_UP_ERROR = 2


def print_lines(lines: Iterable[Line], *, to_stderr: bool = False) -> None:
    stream = sys.stderr if to_stderr else sys.stdout
    coloured = stream.isatty() and not os.environ.get("NO_COLOR")
    text = "".join("".join(_drawn(span, coloured=coloured) for span in line) + "\n" for line in lines)
    print_bytes(text.encode(errors="replace"), stream)


def print_bytes(data: bytes, stream: TextIO) -> None:
    try:
        click.echo(data, stream, nl=False)
    except OSError:
        # The terminal or the pipe has gone. A run goes on without it.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def print_json(data: object) -> None:
    from msgspec import json  # Here, so that `--help` and `--version` do not wait for it.

    from forge_tui.base.formats.json_text import encode_json

    click.echo(json.format(encode_json(data)))


def print_error(error: ForgeError | OSError) -> int:
    shown = explained(error)
    print_lines([*paragraph(f"forge-tui: {shown.message}", "bad"), *paragraph(shown.next_step)], to_stderr=True)
    return SET_UP_ERROR


def _drawn(span: Span, *, coloured: bool) -> str:
    text = printable(span.text)
    return f"\x1b[{_STYLES[span.tone]}m{text}\x1b[0m" if coloured and span.tone in _STYLES else text
