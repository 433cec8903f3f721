"""The layout that the ledger, the decisions, the memories and the backlog share."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from msgspec import to_builtins

from forge_tui.base.display.styled_lines import Line, Span, paragraph, warning_lines
from forge_tui.base.text import count
from forge_tui.commands.spec import CommandReport
from forge_tui.gsd.stores.files import StoreContents
from forge_tui.gsd.tree.model import FileProblem

E = TypeVar("E")
INDENT = "  "


def contains_all_words(text: str, words: str) -> bool:
    return all(word in text.casefold() for word in words.casefold().split())


def listing_report(
    nouns: tuple[str, str],
    entries: Sequence[E],
    draw: Callable[[E], list[Line]],
    matching: str,
    problems: Sequence[FileProblem],
    hint: str = "",
) -> CommandReport:
    """Returns a count, then a block for each entry whose lines hold the words of `matching`."""
    blocks = [(entry, draw(entry)) for entry in entries]
    shown = [
        pair
        for pair in blocks
        if contains_all_words(" ".join(span.text for line in pair[1] for span in line), matching)
    ]
    total = count(len(entries), *nouns)
    lines = [[Span(f"{len(shown):,} of {total} with “{matching}”" if matching else total, "title")]]
    lines += warning_lines(problems)
    for _, block in shown:
        lines += [[], *block]
    lines += [[], *paragraph(hint, "muted")] if hint else []
    data = {nouns[1].split()[0]: [entry for entry, _ in shown], "problems": [str(problem) for problem in problems]}
    return CommandReport(lines, to_builtins(data))


def detail_lines(*facts: str) -> list[Line]:
    return paragraph(" · ".join(filter(None, facts)), "muted", INDENT)


def migration_hint(contents: StoreContents[Any]) -> str:
    if not contents.unmigrated:
        return ""
    held = count(len(contents.unmigrated), "entry", "entries")
    return f"{contents.files.store.monolith} is the only copy of {held}. `forge-tui migrate` makes fragments of them."
