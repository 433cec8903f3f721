"""A Jupyter notebook as text that can be read and edited: each cell's source under a heading, then its output."""

import json
import re
from typing import Any

import msgspec
from msgspec import Struct

from forge_tui.base.digests import digest
from forge_tui.base.errors import ForgeError
from forge_tui.base.text import head_and_tail, printable
from forge_tui.journal.events import Json

NOTEBOOK_NOTE = (
    "This is a notebook, shown by cell. edit_file changes this text. To add a cell, add a line [new cell: code] or "
    "[new cell: markdown] and its source. To delete one, delete its heading and source."
)
_HEADING = re.compile(r"^\[(?:(?:cell (\d+)|new cell): (code|markdown|raw)|output of cell (\d+))\]$\n?", re.MULTILINE)
_OUTPUT_CHARACTERS = 2000
_FIRST_VERSION_WITH_IDS = 5


class _Output(Struct):
    text: str | list[str] = ""
    data: dict[str, Any] = {}
    traceback: list[str] = []


class _Cell(Struct):
    cell_type: str
    source: str | list[str]
    outputs: list[_Output] = []


class _Document(Struct):
    cells: list[_Cell]
    nbformat_minor: int = 0


class Notebook:
    """A notebook's cells as one text. Raises ValueError for content that is no notebook."""

    def __init__(self, content: bytes) -> None:
        self._raw = content.decode("utf-8-sig")
        self._json = json.loads(self._raw)
        self._document = msgspec.convert(self._json, _Document)
        self._outputs = [_output_text(cell) for cell in self._document.cells]
        sections = []
        for number, (cell, output) in enumerate(zip(self._document.cells, self._outputs, strict=True), 1):
            sections.append(f"[cell {number}: {cell.cell_type}]\n{''.join(cell.source)}\n")
            if output:
                sections.append(f"[output of cell {number}]\n{output}\n")
        self.text = "".join(sections)
        if len(_HEADING.findall(self.text)) != len(sections):
            raise ValueError("a line of a cell would be taken for a heading")

    def with_text(self, text: str) -> bytes:
        """Returns the file for an edited `text`. A cell that is as it was keeps its output and all else."""
        before, *parts = _HEADING.split(text)
        if before.strip():
            raise ForgeError("The notebook would have text before its first cell.", "Put a heading above it.")
        cells: list[Json] = []
        unused = dict(enumerate(self._json["cells"], 1))
        for at in range(0, len(parts), 4):
            number, kind, output_of, body = parts[at : at + 4]
            body = body.removesuffix("\n")
            if output_of:
                self._refuse_changed_output(int(output_of), body)
            elif number and int(number) in unused:
                cells.append(_with_source(unused.pop(int(number)), kind, body))
            else:
                has_ids = self._document.nbformat_minor >= _FIRST_VERSION_WITH_IDS
                named = {"id": digest(self._raw, at)[:8]} if has_ids else {}
                cells.append(dict(sorted(_with_source({"metadata": {}, **named}, kind, body).items())))
        return self._encode(self._json | {"cells": cells})

    def _refuse_changed_output(self, number: int, text: str) -> None:
        if [text.strip()] != self._outputs[number - 1 : number]:
            raise ForgeError(f"That would change the output of cell {number}.", "Edit only the cells' sources.")

    def _encode(self, document: Json) -> bytes:
        """Returns the document in the file's own layout, so that the diff shows only the edit."""
        indent = re.match(r"\{\r?\n([ \t]*)", self._raw)
        escapes = self._raw.isascii() and bool(re.search(r"(?<!\\)\\u(?!00[01])", self._raw))
        text = json.dumps(document, indent=indent[1] if indent else None, ensure_ascii=escapes)
        if "\r\n" in self._raw:
            text = text.replace("\n", "\r\n")
        return (text + self._raw[len(self._raw.rstrip()) :]).encode()


def open_notebook(name: str, content: bytes) -> Notebook | None:
    """Returns the file as a notebook, or None if it has to be treated as the JSON that it is."""
    if not name.lower().endswith(".ipynb"):
        return None
    try:
        return Notebook(content)
    except (ValueError, RecursionError):
        return None


def _with_source(cell: Json, kind: str, source: str) -> Json:
    """Returns the cell with this source. The output of other code would mislead, so it is cleared."""
    if cell.get("cell_type") == kind and "".join(cell["source"]) == source:
        return cell
    changed = cell | {"cell_type": kind, "source": source.splitlines(keepends=True)}
    if kind == "code":
        changed.pop("attachments", None)
        return changed | {"execution_count": None, "outputs": []}
    return {key: value for key, value in changed.items() if key not in ("execution_count", "outputs")}


def _output_text(cell: _Cell) -> str:
    lines = []
    for output in cell.outputs:
        lines += ["".join(output.text), *output.traceback, "".join(map(str, output.data.get("text/plain") or ""))]
        lines += [f"({kind}, not shown)" for kind in output.data if kind != "text/plain"]
    return head_and_tail(printable("\n".join(line.rstrip() for line in lines if line)), _OUTPUT_CHARACTERS).strip()
