"""Finds the code that is relevant to a request, and returns it as a section of a brief."""

from pathlib import Path

from forge_tui.base.git import Repo
from forge_tui.context.index.code_index import CodeIndex
from forge_tui.context.index.store import IndexStore, with_store
from forge_tui.context.ranking.ranker import Ranking
from forge_tui.context.rendering.relevant_code import Level, RelevantCode, render_relevant_code

TOKENS = 1500
_PATIENCE_SECONDS = 1.5


def find_relevant_code(
    repo: Repo, folder: Path, request: str, *, level: Level = "map", tokens: int = TOKENS, code: bool = False
) -> RelevantCode:
    """Returns the section on relevant code for a unit's first message.

    It blocks, but a cold index gets only a moment, and answers with what it has. `grep` gives the layout and the likely
    files, `symbols` adds where to look in them, and `map` what they build on. `code` adds excerpts, beyond `tokens`.
    """

    def brief(store: IndexStore) -> RelevantCode:
        index = CodeIndex(store, folder)
        index.update(request, seconds=_PATIENCE_SECONDS)
        return render_relevant_code(index, Ranking(index, request), level, tokens, code=code)

    return RelevantCode("", []) if level == "none" else with_store(repo, brief)
