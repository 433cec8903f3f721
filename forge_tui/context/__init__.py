"""Finding the code that a request is about, with no model and no network."""

from pathlib import Path

from forge_tui.base.git import Repo
from forge_tui.context.briefing import HeadStart, Level, write_briefing
from forge_tui.context.index import Index
from forge_tui.context.ranker import Ranking
from forge_tui.context.store import IndexStore, with_store

__all__ = ["TOKENS", "HeadStart", "Level", "head_start"]

TOKENS = 1500
_PATIENCE_SECONDS = 1.5


def head_start(
    repo: Repo, folder: Path, request: str, *, level: Level = "map", tokens: int = TOKENS, code: bool = False
) -> HeadStart:
    """A section for a unit's first message. Blocks, but a cold index gets only a moment, and answers with what it has.

    `grep` gives the layout and the likely files, `symbols` adds where to look in them, and `map` what they build on.
    `code` adds excerpts, beyond `tokens`.
    """

    def brief(store: IndexStore) -> HeadStart:
        index = Index(store, folder)
        index.update(request, seconds=_PATIENCE_SECONDS)
        return write_briefing(index, Ranking(index, request), level, tokens, code=code)

    return HeadStart("", []) if level == "none" else with_store(repo, brief)
