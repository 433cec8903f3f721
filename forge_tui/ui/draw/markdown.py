"""Markdown as rows, straight from the parser's flat tokens."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import takewhile
from typing import TYPE_CHECKING

from forge_tui.base.text import printable
from forge_tui.ui.draw.blocks import Block
from forge_tui.ui.draw.code import code_rows
from forge_tui.ui.draw.markdown_chunks import MarkdownChunk, split_markdown
from forge_tui.ui.draw.rows import Piece, Row, as_column, cell_width, fit, joined, text_of, with_role, wrap

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_BULLETS = "•◦▪"
_NARROWEST_COLUMN = 6


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt  # Kept off the start-up path.

    return MarkdownIt("js-default")


def markdown_blocks(source: str, *, gap: bool = True) -> list[Block]:
    """Returns the blocks of a Markdown file, with its paragraphs filled again to the width.

    `gap` says whether a blank row comes before the first.
    """
    chunks = split_markdown(source)
    if chunks:
        chunks[0] = chunks[0]._replace(gap=gap)
    return [chunk_block(chunk, soft_break=" ") for chunk in chunks]


def chunk_block(chunk: MarkdownChunk, role: str = "", soft_break: str = "\n") -> Block:
    size = chunk.text.count("\n") + 1 + len(chunk.text) // 200
    return Block(partial(_chunk_rows, chunk, role, soft_break), size, gap=chunk.gap)


def _chunk_rows(chunk: MarkdownChunk, role: str, soft_break: str, width: int) -> list[Row]:
    if chunk.language is None:
        rows = _MarkdownRenderer(width, soft_break).draw(_parser().parse(printable(chunk.text)))
    else:
        rows = code_rows(chunk.text, chunk.language, width)
    return [with_role(row, role) for row in rows] if role else rows


class _MarkdownRenderer:
    def __init__(self, width: int, soft_break: str) -> None:
        self._width, self._soft_break = width, soft_break
        self._rows: list[Row] = []
        self._margins: list[Piece] = []  # One for each open quote and list item.

    def draw(self, tokens: Sequence["Token"]) -> list[Row]:
        stream, after_paragraph, role = iter(tokens), False, ""
        for token in stream:
            if self._rows and token.nesting >= 0 and (after_paragraph or not token.level):
                self._rows.append(list(self._margins))
            after_paragraph = token.type == "paragraph_close" and not token.hidden
            room = max(self._width - cell_width(self._margins), _NARROWEST_COLUMN)
            match token.type:
                case "heading_open" | "paragraph_open":
                    role = {"p": "", "h1": "heading", "h2": "heading"}.get(token.tag, "title")
                case "inline":
                    self._add([row for line in _inline(token, role, self._soft_break) for row in wrap(line, room)])
                case "fence" | "code_block":
                    self._add(code_rows(token.content.removesuffix("\n"), token.info.strip().partition(" ")[0], room))
                case "hr":
                    self._add([[("─" * room, "rule")]])
                case "table_open":
                    self._add(_table(takewhile(lambda inner: inner.type != "table_close", stream), room))
                case "blockquote_open":
                    self._margins.append(("▎ ", "faint"))
                case "list_item_open":
                    marker = token.info + token.markup if token.info else _BULLETS[len(self._margins) % len(_BULLETS)]
                    self._margins.append((f"{marker} ", "accent"))
                case "blockquote_close" | "list_item_close":
                    if self._margins[-1][1] == "accent":  # An empty item still shows its marker.
                        self._add([()])
                    self._margins.pop()
        return self._rows

    def _add(self, rows: Sequence[Row]) -> None:
        for row in rows:
            self._rows.append([*self._margins, *row])
            self._margins = [
                (" " * len(text), "") if role == "accent" else (text, role) for text, role in self._margins
            ]


def _inline(parent: "Token", role: str, soft_break: str) -> list[list[Piece]]:
    lines: list[list[Piece]] = [[]]
    open_tags: Counter[str] = Counter()
    roles, address = role, ""
    for token in parent.children or ():
        if token.markup == "__":  # Among programmers this is `__init__`, and bold is written with stars.
            lines[-1].append((token.markup, roles))
        elif token.nesting:
            open_tags["link" if token.tag == "a" else token.tag] += token.nesting
            roles = " ".join([role, *(tag for tag, depth in open_tags.items() if depth > 0)])
            if token.type == "link_open":
                address = "" if token.markup == "autolink" else str(token.attrs["href"])
            elif token.type == "link_close" and address:
                lines[-1].append((f" ({address})", "muted"))
        elif token.type == "hardbreak" or (token.type == "softbreak" and soft_break == "\n"):
            lines.append([])
        elif token.type == "image":
            lines[-1].append((f"{token.content} ({token.attrs['src']})", "muted"))
        else:
            text = soft_break if token.type == "softbreak" else token.content
            lines[-1].append((text, f"{roles} literal" if token.type == "code_inline" else roles))
    return lines


def _table(tokens: Iterator["Token"], width: int) -> list[Row]:
    table: list[list[Row]] = []
    to_right = []
    for token in tokens:
        if token.type == "tr_open":
            table.append([])
        elif token.type == "th_open":
            to_right.append("right" in str(token.attrs.get("style")))
        elif token.type == "inline":
            table[-1].append(_inline(token, "title" if len(table) == 1 else "", " ")[0])
    natural = [max(1, *map(cell_width, column)) for column in zip(*table, strict=True)]
    room = width - 3 * (len(natural) - 1)
    caps = range(width, _NARROWEST_COLUMN - 1, -1)
    cap = next((cap for cap in caps if sum(min(size, cap) for size in natural) <= room), 0)
    if not cap:
        return _records(table, width)
    widths = [min(size, cap) for size in natural]
    head, *body = (_table_rows(record, widths, to_right) for record in table)
    return [*head, [("─┼─".join("─" * size for size in widths), "rule")], *(row for rows in body for row in rows)]


def _table_rows(record: list[Row], widths: list[int], to_right: list[bool]) -> list[Row]:
    columns = []
    for cell, size, right in zip(record, widths, to_right, strict=True):
        rows = wrap(cell, size)
        if right:
            rows = [[(" " * (size - cell_width(row)), ""), *row] for row in rows]
        columns.append([fit(as_column(row), size) for row in rows])
    height = max(map(len, columns))
    padded = [rows + [fit((), size)] * (height - len(rows)) for rows, size in zip(columns, widths, strict=True)]
    return [joined(parts, (" │ ", "rule")) for parts in zip(*padded, strict=True)]


def _records(table: list[list[Row]], width: int) -> list[Row]:
    """Draws a table that is too wide with one field to a line."""
    head, *body = table
    rows: list[Row] = []
    for record in body or [[()] * len(head)]:
        for name, cell in zip(head, record, strict=True):
            rows += wrap([(f"{text_of(name)}: ", "muted"), *cell], width)
        rows.append(())
    return rows[:-1]
