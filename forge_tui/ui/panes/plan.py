"""The tree of this session's runs and of the project's plan."""

import asyncio
from collections.abc import Hashable, Iterator, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, islice
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from textual.binding import Binding, BindingType
from textual.message import Message

from forge_tui.base.errors import ForgeError
from forge_tui.base.text import count, one_line
from forge_tui.runs.state import RunState
from forge_tui.ui.draw.blocks import Block, row_block, section, text_block
from forge_tui.ui.draw.rows import Row, cells, spread
from forge_tui.ui.view import BlockView

if TYPE_CHECKING:
    from forge_tui.gsd.model import Node, Project

_RUN_MARKS = {"running": ("●", "accent"), "completed": ("✓", "good"), "paused": ("‖", "warn"), "failed": ("✗", "bad")}
_NO_PLAN = "No plan yet. Tasks appear here, and so does a .gsd/ project."
_PROBLEMS = ("problems",)


class PlanTree(BlockView):
    """A node's key is its `key`, and a run's is ("run", id, task). Only open branches have blocks."""

    HINTS = (("↑↓", "move"), ("←→", "fold"), ("/", "filter"), ("J K", "scroll the text"), ("Enter", "open"))
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,k", "select(-1)"),
        Binding("down,j", "select(1)"),
        Binding("left,h", "fold"),
        Binding("right,l", "unfold"),
    ]

    @dataclass
    class Highlighted(Message):
        """The selection, or what is known about it, has changed."""

    @dataclass
    class RunChosen(Message):
        run_id: str

    def __init__(self, root: Path) -> None:
        super().__init__([text_block("Reading the plan…", "faint", gap=True)])
        self.project: Project | None = None
        self.root = root
        self._by_key: dict[Hashable, Node] = {}
        self._unfolded: set[Hashable] = set()
        self._run_rows: list[tuple[Hashable, Row]] = []
        self._words: list[str] = []
        self._trouble = ""

    @property
    def node(self) -> "Node | None":
        return self._by_key.get(self.selected)

    @property
    def has_milestones(self) -> bool:
        return bool(self.project and self.project.milestones)

    @property
    def shows_problems(self) -> bool:
        return self.selected == _PROBLEMS

    async def follow_disk(self) -> None:
        from forge_tui.gsd.watch import plan_changes  # Kept off the start-up path.

        async with aclosing(plan_changes(self.root)) as changes:
            async for _ in changes:
                await self._read()

    async def _read(self) -> None:
        try:
            project, self._trouble = await asyncio.to_thread(_read_project, self.root), ""
        except (ForgeError, OSError) as error:
            self._trouble = f"The plan cannot be read: {error}"
        else:
            if self.project is None or project.active != self.project.active:
                self._unfolded |= {node.key for node in project.active}
            self.project, self._by_key = project, {node.key: node for node in project.walk()}
        self._rebuild()

    def update(self, runs: Sequence[RunState]) -> None:
        rows: list[tuple[Hashable, Row]] = []
        for run in runs:
            titles = {task.id: task.title for task in run.tasks.values()} if run.kind == "task" else {}
            kind = ("" if run.kind == "task" else f"{run.kind} ", "muted")
            for task, title in (titles or {"": run.request}).items():
                rows.append((("run", run.id, task), [_RUN_MARKS[run.status], (" ", ""), kind, (one_line(title), "")]))
        if rows != self._run_rows:
            self._run_rows = rows
            self._rebuild()

    def narrow(self, text: str) -> None:
        self._words = text.casefold().split()
        if self.node:  # What was found stays in view once the filter is gone.
            self._unfolded.update(accumulate(self.node.key.split("/")[:-1], "{}/{}".format))
        self._rebuild()
        found = (key for key, node in self._by_key.items() if self._matches(_searchable(node)))
        self._select_among(list(islice(found, 1)) if self._words else [self.selected])

    def _rebuild(self) -> None:
        runs = [row_block(row, key=key) for key, row in self._run_rows if self._matches(row[-1][0])]
        groups = {"Runs": runs}
        if project := self.project:
            groups["Milestones"] = list(self._branches(project.milestones))
            groups["Tasks"] = list(self._branches(project.loose_tasks))
        blocks: list[Block] = []
        for title, members in groups.items():
            blocks += [section(title, "muted", gap=bool(blocks)), *members] if members else []
        if project and project.problems and not self._words:
            blocks.append(row_block([(f"! {count(len(project.problems), 'problem')}", "bad")], gap=True, key=_PROBLEMS))
        if self._trouble:
            blocks.append(text_block(self._trouble, "warn", gap=True))
        self.show(blocks or [text_block("Nothing matches." if self._words else _NO_PLAN, "faint", gap=True)])
        self.post_message(self.Highlighted())

    def _matches(self, text: str) -> bool:
        return all(word in text.casefold() for word in self._words)

    def _branches(self, nodes: Sequence["Node"], depth: int = 0) -> Iterator[Block]:
        """With a filter, whatever matches, under its parents."""
        for node in nodes:
            is_open = self._words or node.key in self._unfolded
            below = list(self._branches(node.children, depth + 1)) if is_open else []
            if below or self._matches(_searchable(node)):
                yield Block(partial(_node_rows, node, depth, bool(below)), key=node.key)
                yield from below

    def select(self, key: Hashable) -> None:
        super().select(key)
        self.post_message(self.Highlighted())

    def choose(self, key: Hashable) -> None:
        if isinstance(key, tuple) and key[0] == "run":
            self.post_message(self.RunChosen(key[1]))
        else:
            self._unfolded ^= {key}
            self._rebuild()

    def action_unfold(self) -> None:
        if self.node and self.selected not in self._unfolded:
            self.choose(self.selected)

    def action_fold(self) -> None:
        """On a closed item, goes to its parent."""
        if self.node and self.node.children and self.selected in self._unfolded:
            self.choose(self.selected)
        elif self.node and "/" in self.node.key:
            self.select(self.node.key.rpartition("/")[0])

    def on_focus(self) -> None:
        active = [node.key for node in reversed(self.project.active)] if self.project else []
        self._select_among([self.selected, *active])

    def _select_among(self, wanted: Sequence[Hashable]) -> None:
        """The first of them that is listed, or else the top item."""
        listed = [block.key for block in self.blocks if block.key is not None]
        self.select(next((key for key in (*wanted, *listed) if key in listed), None))

    def action_first(self) -> None:
        super().action_first()
        self._select_among(())

    def action_last(self) -> None:
        super().action_last()
        self._select_among([self.blocks[-1].key])


def _searchable(node: "Node") -> str:
    return f"{node.key} {node.title} {node.status} {node.risk}"


def _read_project(root: Path) -> "Project":
    from forge_tui.gsd.project import read_project  # Kept off the start-up path.

    return read_project(root)


def _node_rows(node: "Node", depth: int, is_open: bool, width: int) -> list[Row]:
    from forge_tui.gsd.wording import node_line

    mark = ("▾ " if is_open else "▸ ") if node.children else "  " * bool(depth)
    glyph, name, title, *notes = node_line(node)
    left = [("  " * depth + mark, "faint"), glyph, name, title]
    while notes and not node.problems and cells(notes) > width // 2 - 6:
        notes.pop()
    return [spread(left, notes[:1] if cells(notes) > width // 2 else notes, width)]
