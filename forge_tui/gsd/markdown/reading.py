"""As much Markdown as reading a plan needs. A full parser takes longer to import than `status` may take in all."""

import re

from forge_tui.gsd.ids import NUMBER

DASH = "[-‐‑‒–—―−]"
MAX_LINE = 2000  # What a line says about the plan is at its start. This bounds the work of every pattern.

_FENCE = re.compile(r"\s*(`{3,}+(?!.*`)|~{3,})(.*)")
_PIPE = re.compile(r"(?<!\\)\|")
_KINDS = r"(?:roadmap|context(?: draft)?|plan|summary|research|brief)"
_LEADING_MARKS = re.compile(rf"(?:\s*(?:[:：·–—]|[./](?=\s|[ST]\d)|{DASH}+(?=\s|$)))*\s*")
_ANY_ID = rf"(?:M\d+(?:-[a-z0-9]{{6}})?|[MT]-\d{{8}}[\w-]*|[ST]{NUMBER})"
_LABEL = rf"(?:(?:milestone|slice|task) )?(?:{_KINDS}:? )?"
_LEADING_ID = re.compile(rf"{_LABEL}{_ANY_ID}(?: {_KINDS})?(?=\s*(?:$|[:：/·]|{DASH}+\s|[–—]))", re.I)
_TRAILING_KIND = re.compile(rf"(?:^|\s{DASH}+\s+|[–—]\s*)(?:(?:milestone|slice|task) )?{_KINDS}$", re.I)


def numbered_lines(text: str) -> list[tuple[int, str, bool]]:
    """Returns each line's number, its text, and whether it is in a code fence. Blank lines and comments are dropped.

    A fence or a comment that is never closed counts as text, so that it hides nothing.
    """
    lines: list[tuple[int, str, bool]] = []
    fences: list[str] = []  # Models nest fences of one length, which only the language after the inner one shows.
    first_fenced, comment_start = 0, -1
    for number, whole in enumerate(text.split("\n"), 1):
        line = whole[:MAX_LINE].replace("\xa0", " ").rstrip()
        found = _FENCE.match(line)
        if found and not fences:
            fences, first_fenced = [found[1]], len(lines)
        elif found and found[1].startswith(fences[-1]) and found[2]:
            fences.append(found[1])
        elif found and found[1].startswith(fences[-1]):
            fences.pop()
        elif line:
            if not fences and comment_start < 0 and line.lstrip().startswith("<!--"):
                comment_start = len(lines)
            lines.append((number, line, bool(fences)))
            if comment_start >= 0 and "-->" in line:
                del lines[comment_start:]
                comment_start = -1
    if fences:
        lines[first_fenced:] = [(number, line, False) for number, line, _ in lines[first_fenced:]]
    return lines


def first_heading(body: str) -> str:
    start = body.lstrip()
    if start.startswith("# "):  # Nearly always, and then the rest need not be read.
        start = start.partition("\n")[0]
    headings = (line[2:].strip() for _, line, fenced in numbered_lines(start) if not fenced and line[:2] == "# ")
    return next(headings, "")


def heading_title(body: str, name: str) -> str:
    """Returns the first heading, without the ID and the kind of document."""
    return _TRAILING_KIND.sub("", bare_title(first_heading(body), name)).strip()


def bare_title(text: str, name: str) -> str:
    """Returns a title without the IDs in front, however often they are repeated."""
    own_id = re.escape(name)
    while True:
        marks = _LEADING_MARKS.match(text)
        text = text[marks.end() if marks else 0 :].strip()
        has_own = name.lower() in text[: len(name) + 24].lower()
        found = _LEADING_ID.match(text) or (has_own and re.match(rf"{_LABEL}{own_id}(?![\w-]|\.\d)", text, re.I))
        if not found:
            return text
        text = text[found.end() :]


def table_cells(row: str) -> list[str]:
    return [cell.strip().replace("\\|", "|") for cell in _PIPE.split(row.strip().removeprefix("|").removesuffix("|"))]
