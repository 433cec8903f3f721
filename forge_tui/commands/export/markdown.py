"""A run as Markdown."""

import re

from markdown_it import MarkdownIt

from forge_tui.base.lines import plain
from forge_tui.base.text import printable
from forge_tui.commands.export.facts import facts_of, title_of
from forge_tui.commands.runs import damage_lines
from forge_tui.runs.index import PastRun
from forge_tui.runs.state import Call, Entry, Judged, Prose, Said
from forge_tui.runs.transcript import entry_lines

_MARKUP = re.compile(r"[\\`*_\[\]<>&#|~$]|^[-+=]", re.MULTILINE)
_PARSER = MarkdownIt()


def as_markdown(run: PastRun) -> str:
    facts = "\n".join(f"- **{name}:** {_escaped(span.text)}" for name, span in facts_of(run).items())
    parts = [f"# {_escaped(title_of(run))}", facts, plain(damage_lines(run.state)), *map(_entry, run.state.entries)]
    return "\n\n".join(filter(None, parts)) + "\n"


def _entry(entry: Entry) -> str:
    match entry:
        case Said():
            return _quoted(f"**You:** {_escaped(entry.text)}")
        case Prose(thinking=True):
            return _quoted(f"*Thinking:* {_escaped(entry.text)}")
        case Prose():
            text = printable(entry.text)
            return text if _is_harmless(text) else _fenced(text, "markdown")
        case Call() | Judged():
            heading, *details = entry_lines(entry, detailed=True)
            is_diff = isinstance(entry, Call) and entry.finished and entry.finished.diff
            body = re.sub(r"(?m)^    " if isinstance(entry, Call) else r"(?m)^  ", "", plain(details))
            return _escaped(plain([heading])) + (f"\n\n{_fenced(body, 'diff' if is_diff else 'text')}" if body else "")
    return _escaped(plain(entry_lines(entry)))


def _is_harmless(text: str) -> bool:
    """It has no HTML, fetches no image, and leaves no fence open to swallow what follows."""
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
