"""Colour for source code and for a command's output."""

import re
from functools import cache
from pathlib import PurePath
from typing import TYPE_CHECKING

from rich.ansi import AnsiDecoder
from rich.style import Style

from forge_tui.base.text import printable, terminal_output
from forge_tui.ui.draw.rows import Piece, Row, fit, wrap

if TYPE_CHECKING:
    from pygments.lexer import Lexer

_LONGEST_COLOURED = 20_000  # Minified code would hold up a frame.
_FIRST_DELIMITER = re.compile(r'"""|\'\'\'|(?<!\S)/\*|(?<!\S)\*/')
_WANTS_A_TEXT = re.compile(r"([:=(,]|\breturn)\s*[rfb]{0,2}\Z")
_TOKEN_ROLES = {
    "Keyword.Type": "type",
    "Keyword": "keyword",
    "Operator.Word": "keyword",
    "Literal.String": "string",
    "Literal.Number": "number",
    "Comment": "comment",
    "Name.Function": "function",
    "Name.Decorator": "function",
    "Name.Tag": "function",
    "Name.Class": "type",
    "Name.Builtin": "type",
    "Name.Exception": "type",
    "Generic.Inserted": "good",
    "Generic.Deleted": "bad",
    "Generic.Heading": "title",
    "Generic.Subheading": "accent",
}
_ANSI_ROLES = ("muted", "bad", "good", "warn", "accent", "keyword", "type", "")


@cache
def _aliases() -> dict[str, str]:
    """Maps languages and file patterns to Pygments lexers. Asking it for an unknown name would scan every package."""
    from pygments.lexers import get_all_lexers  # Kept off the start-up path.

    lexers = [(names, patterns) for _, names, patterns, _ in get_all_lexers(plugins=False) if names]
    by_pattern = {pattern.lower().removeprefix("*."): names[0] for names, patterns in lexers for pattern in patterns}
    return by_pattern | {name: name for names, _ in lexers for name in names}


@cache
def _lexer(language: str) -> "Lexer | None":
    from pygments.lexers import get_lexer_by_name

    alias = _aliases().get(language.lower())
    return get_lexer_by_name(alias, stripnl=False) if alias else None


@cache
def _role(token: tuple[str, ...]) -> str:
    return _TOKEN_ROLES.get(".".join(token[:2])) or _TOKEN_ROLES.get(".".join(token[:1]), "")


def language_of(path: str) -> str:
    return PurePath(path).name.rpartition(".")[2]


def highlight(code: str, language: str) -> list[Row]:
    """Returns one coloured row for each line of `code`."""
    code = printable(code)
    lexer = _lexer(language) if language and len(code) <= _LONGEST_COLOURED else None
    if not lexer:
        return [[(line, "")] for line in code.split("\n")]
    rows: list[list[Piece]] = [[]]
    for _, token, text in lexer.get_tokens_unprocessed(code + "\n"):
        role = _role(token)
        for at, part in enumerate(text.split("\n")):
            if at:
                rows.append([])
            # Fewer pieces are fewer bytes for the terminal.
            if rows[-1] and (rows[-1][-1][1] == role or part.isspace()):
                rows[-1][-1] = (rows[-1][-1][0] + part, rows[-1][-1][1])
            elif part:
                rows[-1].append((part, role))
    return [*rows[: code.count("\n") + 1], *[()] * (code.count("\n") + 1 - len(rows))]


def highlight_middle(code: str, language: str) -> list[Row]:
    """Colours a part of a file, which may begin inside a docstring or a block comment."""
    found = _FIRST_DELIMITER.search(code)
    if found and _closes(found):
        return highlight(f"{found[0][::-1]}\n{code}", language)[1:]
    return highlight(code, language)


def _closes(delimiter: re.Match[str]) -> bool:
    """Guesses whether the first delimiter in a part of a file ends a comment or string that began earlier."""
    if "*" in delimiter[0]:
        return delimiter[0] == "*/"
    before, after = delimiter.string[: delimiter.start()], delimiter.string[delimiter.end() :]
    return not after.partition("\n")[0].strip(" ),") and not _WANTS_A_TEXT.search(before)


def shaded(row: Row, width: int, role: str) -> Row:
    return [(text, f"{role} {roles}") for text, roles in fit(row, width)]


def code_rows(code: str, language: str, width: int) -> list[Row]:
    lines = (
        wrap(line, width, [(" ", "gutter")], [("↪", "faint gutter")], words=False) for line in highlight(code, language)
    )
    return [shaded(row, width, "raised") for rows in lines for row in rows]


def output_rows(output: str) -> list[Row]:
    """Returns one row for each line of a command's output, with its sixteen colours mapped to the theme's."""
    decoder = AnsiDecoder()
    rows: list[Row] = []
    for line in terminal_output(output).rstrip("\n").split("\n"):
        text = decoder.decode_line(line)
        row, done = [], 0
        for start, end, style in text.spans:
            number = style.color.number if isinstance(style, Style) and style.color else None
            role = _ANSI_ROLES[number % 8] if number is not None and number < 16 else "muted"
            row += [(text.plain[done:start], "muted"), (text.plain[start:end], role)]
            done = end
        rows.append([*row, (text.plain[done:], "muted")])
    return rows
