"""The task's change as it would be committed."""

import asyncio

from textual import work

from forge_tui.base.errors import ForgeError
from forge_tui.base.git import Repo
from forge_tui.runs.state import Task
from forge_tui.ui.draw.blocks import Block, text_block
from forge_tui.ui.draw.diff import diff_blocks
from forge_tui.ui.view import BlockView

_MOST_BYTES = 8 << 20


def change_blocks(repo: Repo, base: str, tree: str) -> list[Block]:
    """Blocks, so call it from a thread."""
    options = ("--no-color", "--no-ext-diff", "--no-textconv", "--find-renames", "--src-prefix=a/", "--dst-prefix=b/")
    try:
        patch = repo.git.raw("diff", *options, base, tree, "--")
    except ForgeError as error:
        return [text_block(f"The diff cannot be shown. {error}", "warn")]
    blocks = diff_blocks(patch[:_MOST_BYTES].decode(errors="replace"))
    if len(patch) > _MOST_BYTES:
        blocks.append(text_block(f"The rest is too long to show: git diff {base[:12]} {tree[:12]}", "warn", gap=True))
    return blocks


def left_out_blocks(task: Task) -> list[Block]:
    left_out = task.changes.left_out if task.changes else {}
    return [
        text_block(f"Left out: {path} ({why})", "warn", gap=not at) for at, (path, why) in enumerate(left_out.items())
    ]


class Changes(BlockView):
    HINTS = (("↑↓", "scroll"), ("n p", "next, previous file"))
    _NOTHING = text_block("No changes yet. Edits appear here as they are made.", "faint", gap=True)

    def __init__(self, repo: Repo) -> None:
        super().__init__([self._NOTHING])
        self._repo = repo
        self._trees: tuple[str, str] | None = None

    def update(self, task: Task | None) -> None:
        trees = (task.place.base, task.changes.tree) if task and task.changes else None
        if trees != self._trees:
            self._trees = trees
            self._load(task)

    @work(exclusive=True)
    async def _load(self, task: Task | None) -> None:
        if task and self._trees:
            blocks = await asyncio.to_thread(change_blocks, self._repo, *self._trees)
            self.show((blocks or [self._NOTHING]) + left_out_blocks(task))
        else:
            self.show_afresh([self._NOTHING])
