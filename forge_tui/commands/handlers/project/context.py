"""`context`: what the ranker chooses for a request, and why."""

import sys
import threading
from pathlib import Path

from forge_tui.base.display.progress import progress_line
from forge_tui.base.display.styled_lines import Line, Span, paragraph
from forge_tui.base.errors import ForgeError
from forge_tui.base.git import find_repo
from forge_tui.base.text import count
from forge_tui.commands.handlers.history.context_use import context_use
from forge_tui.commands.spec import CommandReport
from forge_tui.context.finder import TOKENS
from forge_tui.context.index.code_index import CodeIndex
from forge_tui.context.index.store import IndexStore, with_store
from forge_tui.context.ranking.ranker import RankedFile, Ranking
from forge_tui.context.rendering.relevant_code import relevant_symbols, render_relevant_code

_MOST_FILES = 10
_MOST_BYTES = 8 * 1024 * 1024


def context(folder: Path, text: str, brief: bool, run: str | None = None) -> CommandReport:
    if not text:
        return context_use(folder, run)
    repo = find_repo(folder)
    # The cockpit runs commands in a thread, and the terminal is then the cockpit's.
    has_streams = threading.current_thread() is threading.main_thread()
    request = _read_stdin() if text == "-" and has_streams else text
    if not any(map(str.isalnum, request)):
        raise ForgeError("There are no words to search for.", "Describe a change, or give a bug report.")

    def answer(store: IndexStore) -> CommandReport:
        with progress_line("Listing files") as progress:
            index = CodeIndex(store, repo.root, progress)
        index.forget_if_bloated()
        with progress_line("Indexing files") as progress:
            index.update(progress=progress)
        ranking = Ranking(index, request)
        best = ranking.choices[:_MOST_FILES]
        files = [
            {"path": c.path, "score": round(c.score, 2), "reason": c.reason, "symbols": relevant_symbols(c)}
            for c in best
        ]
        if brief:
            briefing = render_relevant_code(index, ranking, "map", TOKENS).text
            return CommandReport(paragraph(briefing), {"files": files, "brief": briefing})
        lines = [line for place, choice in enumerate(best, 1) for line in _shown(place, choice)]
        nothing = f"Nothing matches in {count(len(index.numbers), 'file')}. Try a name or a message from the code."
        return CommandReport(lines or paragraph(nothing), {"files": files})

    return with_store(repo, answer)


def _read_stdin() -> str:
    given = sys.stdin.buffer.read(_MOST_BYTES + 1) if sys.stdin else b""
    if len(given) > _MOST_BYTES:
        raise ForgeError(f"The request is larger than {_MOST_BYTES >> 20} MB.", "Give only the part that matters.")
    return given.decode(errors="replace")


def _shown(place: int, choice: RankedFile) -> list[Line]:
    return [
        [Span(f"{place:>2}  ", "muted"), Span(choice.path, "title")],
        *paragraph(choice.reason, "muted", indent="    "),
        *paragraph(", ".join(relevant_symbols(choice)), "accent", indent="    "),
    ]
