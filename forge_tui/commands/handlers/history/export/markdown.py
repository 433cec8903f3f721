"""A run as Markdown."""

import re

from markdown_it import MarkdownIt

from forge_tui.base.display.styled_lines import plain_text
from forge_tui.base.text import printable
from forge_tui.commands.handlers.history.export.header import header_fields, run_title
from forge_tui.commands.handlers.history.runs import damage_lines
from forge_tui.history.index import PastRun
from forge_tui.journal.state import Entry, GateEntry, ModelEntry, ToolCallEntry, UserEntry
from forge_tui.present.transcript import entry_lines

_MARKUP = re.compile(r"[\\`*_\[\]<>&#|~$]|^[-+=]", re.MULTILINE)
_PARSER = MarkdownIt()


def as_markdown(run: PastRun) -> str:
    facts = "\n".join(f"- **{name}:** {_escaped(span.text)}" for name, span in header_fields(run).items())
    parts = [
        f"# {_escaped(run_title(run))}",
        facts,
        plain_text(damage_lines(run.state)),
        *map(_entry, run.state.entries),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _entry(entry: Entry) -> str:
    match entry:
        case UserEntry():
            return _quoted(f"**You:** {_escaped(entry.text)}")
        case ModelEntry(thinking=True):
            return _quoted(f"*Thinking:* {_escaped(entry.text)}")
        case ModelEntry():
            text = printable(entry.text)
            return text if _is_harmless(text) else _fenced(text, "markdown")
        case ToolCallEntry() | GateEntry():
            heading, *details = entry_lines(entry, detailed=True)
            is_diff = isinstance(entry, ToolCallEntry) and entry.finished and entry.finished.diff
            body = re.sub(r"(?m)^    " if isinstance(entry, ToolCallEntry) else r"(?m)^  ", "", plain_text(details))
            return _escaped(plain_text([heading])) + (
                f"\n\n{_fenced(body, 'diff' if is_diff else 'text')}" if body else ""
            )
    return _escaped(plain_text(entry_lines(entry)))


def _is_harmless(text: str) -> bool:
    """Whether the text has no HTML, fetches no image, and leaves no fence open to swallow what follows."""
    blocks = _PARSER.parse(f"{text}\n\n---")
    kinds = {token.type for block in blocks for token in (block, *(block.children or ()))}
    return blocks[-1].type == "hr" and kinds.isdisjoint({"html_block", "html_inline", "image"})


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", printable(text)).replace("\n", "  \n")


def _quoted(text: str) -> str:
    return "\n".join(f"> {line}" for line in text.split("\n"))


def _fenced(text: str, language: str) -> str:
    fence = "`" * (1 + max(map(len, ["``", *re.findall("`+", text)])))
    return f"{fence}{language}\n{text}\n{fence}"
