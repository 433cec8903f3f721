"""Putting text from models and people into Markdown so that it stays text, and finding a section again."""

import re
from collections.abc import Mapping, Sequence
from textwrap import indent

from forge_tui.base.text import one_line, printable
from forge_tui.gsd.markdown.reading import bare_title, numbered_lines

_LONGEST_LINE = 1500
_FENCED = re.compile(r"^```[^`\n]*\n([^`]*(?:`{1,2}[^`]+)*?)^```$", re.MULTILINE)
_STRUCTURE = re.compile(r"^( {0,3}(?=#|---|===|<{7}|>{7})|[^\S\n]*(?=```|~~~|<!--))", re.MULTILINE)
_TAG = re.compile(r"\b(risk|depends|writes|domain|est):", re.IGNORECASE)
_HEADING = re.compile(r"(#{1,6}) +(.*)")


def escape_inline(text: str) -> str:
    return one_line(text, _LONGEST_LINE)


def plain_title(text: str) -> str:
    """Returns a title that is safe to put in bold in front of a roadmap's tags."""
    words = re.sub(r"\*{2,}", "*", one_line(text)).replace("|", "/")
    return bare_title(_TAG.sub(r"\1 -", words), "S01").rstrip("* ")


def escape_paragraphs(text: str) -> str:
    """Escapes text so that no line of it can open a section or hide one. Code is indented instead of fenced."""
    unfenced = _FENCED.sub(lambda found: "\n" + indent(found[1], "    "), printable(text))
    return _STRUCTURE.sub(r"\1\\", unfenced).rstrip().lstrip("\n")


def bullets(items: Sequence[str]) -> list[str]:
    return [f"- {line}" for item in items if (line := escape_inline(item))]


def render_document(title: str, sections: Mapping[str, str | Sequence[str]]) -> str:
    """Returns a Markdown document with these sections. A list becomes bullets. Empty sections are left out."""
    return "\n\n".join([f"# {escape_inline(title)}", *section_texts(sections)]) + "\n"


def section_texts(sections: Mapping[str, str | Sequence[str]]) -> list[str]:
    bodies = (
        escape_paragraphs(body) if isinstance(body, str) else "\n".join(bullets(body)) for body in sections.values()
    )
    return [f"## {heading}\n\n{body}" for heading, body in zip(sections, bodies, strict=True) if body]


def find_section(text: str, heading: str) -> str:
    """Returns what stands under the first heading that matches this pattern."""
    start, end = _span(text, heading) or (0, 0)
    return "\n".join(text.split("\n")[start:end]).rstrip().lstrip("\n")


def append_to_section(text: str, heading: str, added: Sequence[str], *, below: int = 0) -> str:
    """Adds to the end of a section, or of the part that holds line `below`. All else stays, line ends included."""
    if not added:
        return text
    ending = "\r" if "\r\n" in text else ""
    lines = (text if text.endswith("\n") else f"{text}{ending}\n").split("\n")
    span = (below, _end_of_part(text, below, 2)) if below else _span(text, f"{heading}$")
    end = min(span[1], len(lines)) if span else len(lines)
    while end and not lines[end - 1].strip():
        end -= 1
    if not span:
        opening = ["", f"## {heading}", ""]
    elif lines[end - 1].lstrip()[:1] in "->":  # The list goes on.
        opening = []
    else:
        opening = [""]
    lines[end:end] = [line + ending for line in (*opening, *added)]
    return "\n".join(lines)


def _span(text: str, heading: str) -> tuple[int, int] | None:
    for number, depth, words in _headings(text):
        if depth > 1 and re.match(heading, words, re.IGNORECASE):
            return number, _end_of_part(text, number, depth)
    return None


def _end_of_part(text: str, line: int, depth: int) -> int:
    later = (number - 1 for number, other, _ in _headings(text) if number > line and other <= depth)
    return next(later, text.count("\n") + 1)


def _headings(text: str) -> list[tuple[int, int, str]]:
    found = ((number, _HEADING.match(line)) for number, line, fenced in numbered_lines(text) if not fenced)
    return [(number, len(heading[1]), heading[2]) for number, heading in found if heading]
