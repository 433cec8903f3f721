"""The tree's rows for runs, and for those of their tasks that the plan on disk does not have."""

from collections.abc import Container, Hashable, Iterator
from typing import NamedTuple

from forge_tui.base.display.styled_lines import Span
from forge_tui.base.task_id import TaskId
from forge_tui.base.text import one_line
from forge_tui.journal.events import Json
from forge_tui.journal.state import RunState, TaskState
from forge_tui.ui.draw.rows import Row, align_ends
from forge_tui.ui.state.session import CockpitSession
from forge_tui.ui.state.task_status import (
    StatusBadge,
    is_conversation,
    planned_steps,
    run_badge,
    short_name,
    task_badge,
)

_PENDING = StatusBadge(Span("○", "muted"))


class RunKey(NamedTuple):
    run_id: str


class RunRow(NamedTuple):
    key: Hashable  # A `RunKey`, or a task's ID.
    depth: int
    badge: StatusBadge
    title: str
    is_open: bool = False  # The run that is on screen.
    step: Json | None = None  # If it is planned and has not begun.

    def draw(self, width: int) -> list[Row]:
        mark, remark = self.badge
        left = [("  " * self.depth, ""), mark, (f" {one_line(self.title)}", "title" if self.is_open else "")]
        return [align_ends(left, [remark] if remark.text else [], width)]


def run_rows(session: CockpitSession, planned: Container[str]) -> Iterator[RunRow]:
    shown = session.state
    for run in ({**session.runs, shown.id: shown} if shown else session.runs).values():
        tops = [task for task in run.tasks.values() if not (task.parent or task.discarded or task.kind == "talk")]
        only = tops[0] if len(tops) == 1 and tops[0].kind != "milestone" else None
        title = only.title if only else run.request
        if is_conversation(run):
            title = f"{run.kind}: {run.request}"
        yield RunRow(RunKey(run.id), 0, run_badge(run), title, run is shown)
        if run is shown and only:
            yield from _below(only, run, 1)
        elif run is shown:
            for task in (task for task in tops if task.id not in planned):
                yield RunRow(task.id, 1, task_badge(task, run), short_name(task))
                yield from _below(task, run, 2)


def _below(parent: TaskState, run: RunState, depth: int) -> Iterator[RunRow]:
    steps, begun = planned_steps(parent), {task.id: task for task in run.children_of(parent)}
    for key in {**steps, **begun}:
        if task := begun.get(key):
            yield RunRow(key, depth, task_badge(task, run), short_name(task))
            if task.kind != "step":
                yield from _below(task, run, depth + 1)
        else:
            title = f"{TaskId.parse(key).name} {steps[key].get('title', '')}"
            yield RunRow(key, depth, _PENDING, title, step=steps[key])
