"""The tree of this session's runs and of the project's plan."""

import asyncio
from collections.abc import Hashable, Iterator, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from textual.binding import BindingType
from textual.message import Message

from forge_tui.base.errors import ForgeError
from forge_tui.base.git import Repo
from forge_tui.base.task_id import TaskId
from forge_tui.base.text import count
from forge_tui.journal.events import Json
from forge_tui.ui.draw.blocks import Block, row_block, section, text_block
from forge_tui.ui.draw.rows import Row, align_ends, cell_width
from forge_tui.ui.keys import bind
from forge_tui.ui.panes.run_rows import RunKey, RunRow, run_rows
from forge_tui.ui.state.session import CockpitSession
from forge_tui.ui.state.task_status import StatusBadge, has_subtasks, task_badge
from forge_tui.ui.widgets.block_view import BlockView

if TYPE_CHECKING:
    from forge_tui.gsd.tree.model import PlanNode, ProjectPlan

_NO_PLAN = "No plan yet. Tasks appear here, and so does a .gsd/ project."
_LONGEST_ID = 12  # One that is made of a time and the title would leave no room for the title.
_PROBLEMS = frozenset({"problems"})


class PlanTree(BlockView):
    """Lists the runs and the plan as a tree. The key of a node or a task is its ID.

    What the open run is doing to a node is shown on that node.
    """

    SEARCHABLE = False
    HINTS = (
        ("pane.up pane.down", "move"),
        ("plan.fold plan.unfold", "fold"),
        ("pane.choose", "open"),
        ("plan.text", "text"),
        ("pane.find", "filter"),
        ("plan.undo", "undo"),
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("pane.up", "select(-1)"),
        bind("pane.down", "select(1)"),
        bind("plan.fold", "fold"),
        bind("plan.unfold", "unfold"),
        bind("plan.open", "open"),
        bind("plan.undo", "undo"),
    ]

    @dataclass
    class Highlighted(Message):
        """The selection, or what is known about it, has changed."""

    @dataclass
    class Opened(Message):
        key: RunKey | str

    @dataclass
    class UndoAsked(Message):
        name: str  # Of a run or a task.

    def __init__(self, session: CockpitSession) -> None:
        super().__init__([text_block("Reading the plan…", "faint", gap=True)])
        self.project: ProjectPlan | None = None
        self.root = session.repo.root
        self._session = session
        self._by_key: dict[Hashable, PlanNode] = {}
        self._in_milestones: set[str] = set()
        self._unfolded: set[Hashable] = set()
        self._run_rows: list[RunRow] = []
        self._badges: dict[str, StatusBadge] = {}
        self._records = 0
        self._is_stale = asyncio.Event()
        self._words: list[str] = []
        self._trouble = ""

    @property
    def step(self) -> Json | None:
        return next((row.step for row in self._run_rows if row.key == self.selected), None)

    @property
    def shows_work(self) -> bool:
        """Whether the selection is the open run, or one of its tasks."""
        state = self._session.state
        return bool(state and (self.selected == RunKey(state.id) or self.selected in state.tasks))

    @property
    def node(self) -> "PlanNode | None":
        return self._by_key.get(self.selected)

    @property
    def has_milestones(self) -> bool:
        """Whether the tree has milestones, or a run with subtasks."""
        return bool(self._in_milestones and not self._session.is_replaying) or any(row.depth for row in self._run_rows)

    @property
    def shows_problems(self) -> bool:
        return self.selected == _PROBLEMS

    async def follow_disk(self) -> None:
        from forge_tui.gsd.tree.watch import watch_plan  # Kept off the start-up path.

        self.run_worker(self._keep_reading())
        async with aclosing(watch_plan(self._session.repo.root)) as changes:
            async for _ in changes:
                self._is_stale.set()

    async def _keep_reading(self) -> None:
        while await self._is_stale.wait():
            self._is_stale.clear()
            try:
                (self.root, project), self._trouble = await asyncio.to_thread(_read_project, self._session.repo), ""
            except (ForgeError, OSError) as error:
                self._trouble = f"The plan cannot be read: {error}"
            else:
                if self.project is None or project.active != self.project.active:
                    self._unfolded |= {node.key for node in project.active}
                self.project = self._session.project = project
                self._by_key = {node.key: node for node in project.walk()}
                self._in_milestones = {node.key for milestone in project.milestones for node in milestone.walk()}
            self.update(afresh=True)

    def update(self, *, afresh: bool = False) -> None:
        session, state = self._session, self._session.state
        records = sum(len(run.recorded) + len(run.published) for run in session.runs.values() if has_subtasks(run))
        if records != self._records:
            self._records = records
            self._is_stale.set()
        rows = list(run_rows(session, () if session.is_replaying else self._in_milestones))
        badges = {
            task.id: task_badge(task, run)
            for run in [*session.others_live, *([state] if state else [])]
            for task in run.tasks.values()
            if task.id in self._in_milestones and not task.discarded
            if run.status == "running" or not (task.status == "done" or self._by_key[task.id].done)
        }
        if afresh or rows != self._run_rows or badges != self._badges:
            for key in badges.keys() - self._badges.keys():
                self._unfolded.update(_ancestors(key))
            self._run_rows, self._badges = rows, badges
            self._rebuild()

    def narrow(self, text: str) -> None:
        self._words = text.casefold().split()
        if self.node:  # What was found stays in view once the filter is gone.
            self._unfolded.update(_ancestors(self.node.key))
        self._rebuild()
        found = (key for key, node in self._by_key.items() if self._matches(_searchable(node)))
        self._select_among(list(islice(found, 1)) if self._words else [self.selected])

    def _rebuild(self) -> None:
        groups = {"Runs": [Block(row.draw, key=row.key) for row in self._run_rows if self._matches(row.title)]}
        if (project := self.project) and not self._session.is_replaying:  # The files tell only of the present.
            in_run = self._session.state.tasks if self._session.state else {}
            groups["Milestones"] = list(self._branches(project.milestones))
            groups["Tasks"] = list(self._branches([node for node in project.loose_tasks if node.key not in in_run]))
        blocks: list[Block] = []
        for title, members in groups.items():
            blocks += [section(title, "muted", gap=bool(blocks)), *members] if members else []
        if project and project.problems and not (self._words or self._session.is_replaying):
            blocks.append(row_block([(f"! {count(len(project.problems), 'problem')}", "bad")], gap=True, key=_PROBLEMS))
        if self._trouble:
            blocks.append(text_block(self._trouble, "warn", gap=True))
        self.show(blocks or [text_block("Nothing matches." if self._words else _NO_PLAN, "faint", gap=True)])
        self.post_message(self.Highlighted())

    def _matches(self, text: str) -> bool:
        return all(word in text.casefold() for word in self._words)

    def _branches(self, nodes: Sequence["PlanNode"], depth: int = 0) -> Iterator[Block]:
        """Yields the blocks of the open branches. With a filter, those are the matches and their parents."""
        for node in nodes:
            is_open = self._words or node.key in self._unfolded
            below = list(self._branches(node.children, depth + 1)) if is_open else []
            if below or self._matches(_searchable(node)):
                yield Block(partial(_node_rows, node, self._badges.get(node.key), depth, bool(below)), key=node.key)
                yield from below

    def select(self, key: Hashable) -> None:
        super().select(key)
        state = self._session.state
        self._session.scope = key if state and isinstance(key, str) and key in state.tasks else ""
        self.post_message(self.Highlighted())

    def choose(self, key: Hashable) -> None:
        if self.node and self.node.children:
            self._unfolded ^= {key}
            self._rebuild()
        else:
            self.action_open()

    def action_open(self) -> None:
        if isinstance(self.selected, RunKey | str) and (self.shows_work or not self._is_pending):
            self.post_message(self.Opened(self.selected))

    @property
    def _is_pending(self) -> bool:
        return bool(self.step or (self.node and self.node.status == "pending" and self.node.key not in self._badges))

    def action_undo(self) -> None:
        if isinstance(key := self.selected, RunKey | str) and not self._is_pending:
            self.post_message(self.UndoAsked(key if isinstance(key, str) else key.run_id))

    def action_unfold(self) -> None:
        if self.node and self.node.children and self.selected not in self._unfolded:
            self.choose(self.selected)

    def action_fold(self) -> None:
        """Folds the selected item, or goes to its parent if it is folded already."""
        if self.node and self.node.children and self.selected in self._unfolded:
            self.choose(self.selected)
        elif self.node and (parent := TaskId.parse(self.node.key).parent):
            self.select(str(parent))

    def on_focus(self) -> None:
        active = [node.key for node in reversed(self.project.active)] if self.project else []
        state = self._session.state  # Passing through the tree leaves the other panes on what they show.
        self._select_among([self._session.scope, RunKey(state.id)] if state else [self.selected, *active])

    def _select_among(self, wanted: Sequence[Hashable]) -> None:
        """Selects the first of `wanted` that is listed, or else the top item."""
        listed = [block.key for block in self.blocks if block.key is not None]
        self.select(next((key for key in (*wanted, *listed) if key in listed), None))

    def action_first(self) -> None:
        super().action_first()
        self._select_among(())

    def action_last(self) -> None:
        super().action_last()
        self._select_among([self.blocks[-1].key])


def _searchable(node: "PlanNode") -> str:
    return f"{node.key} {node.title} {node.status} {node.risk}"


def _ancestors(key: str) -> Iterator[str]:
    return map(str, TaskId.parse(key).ancestors)


def _read_project(repo: Repo) -> tuple[Path, "ProjectPlan"]:
    # Kept off the start-up path.
    from forge_tui.gsd.tree.loading import read_project
    from forge_tui.journal.open_milestones import root_with_pending_records

    root = root_with_pending_records(repo)
    return root, read_project(root)


def _node_rows(node: "PlanNode", live: StatusBadge | None, depth: int, is_open: bool, width: int) -> list[Row]:
    from forge_tui.gsd.plan_display import node_line

    mark = "  " if depth else ""
    if node.children:
        mark = "▾ " if is_open else "▸ "
    glyph, name, title, *notes = node_line(node)
    if len(node.id) > _LONGEST_ID:
        name = name._replace(text=" " if node.title else f" {node.id.split('-', 2)[-1]}")
    if live:
        glyph = live.mark
        progress = notes[:1] if node.children else []
        notes = [live.remark] if live.remark.text else progress
    left = [("  " * depth + mark, "faint"), glyph, name, title]
    while notes and not (node.problems or live) and cell_width(notes) > width // 2 - 6:
        notes.pop()
    return [align_ends(left, notes[:1] if cell_width(notes) > width // 2 else notes, width)]
