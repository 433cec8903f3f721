"""The panes side by side, or as tabs where the terminal is narrow."""

import asyncio
from typing import ClassVar

from textual import events, work
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.style import Style

from forge_tui.base.task_id import TaskId
from forge_tui.base.text import one_line
from forge_tui.ui.draw.blocks import Block
from forge_tui.ui.draw.welcome import welcome_blocks
from forge_tui.ui.keys import bind
from forge_tui.ui.panes.changes import Changes
from forge_tui.ui.panes.plan_detail import node_blocks, problem_blocks, step_blocks
from forge_tui.ui.panes.plan_tree import PlanTree
from forge_tui.ui.panes.transcript import TranscriptView
from forge_tui.ui.state.repo_info import WelcomeInfo
from forge_tui.ui.state.session import CockpitSession
from forge_tui.ui.state.task_status import has_subtasks, is_conversation, short_name
from forge_tui.ui.widgets.block_view import BlockView
from forge_tui.ui.widgets.text_field import Field

_NARROWEST_SIDE_BY_SIDE = 110
_ROOM_FOR_ALL = 150


class Pane(Vertical):
    """Frames a view with a border and a title."""

    DEFAULT_CSS = """
    Pane { width: 1fr; border: round $line; border-title-color: $muted; }
    Pane:focus-within { border: round $primary; border-title-color: $primary; }
    """
    _heading: Content | None = None

    def set_title(self, heading: Content) -> None:
        if self._heading is None or not heading.is_same(self._heading):
            self.border_title = self._heading = heading


class PlanPane(Pane):
    """Holds the plan tree and its filter, and fills the pane beside it with the selected item's text."""

    BINDINGS: ClassVar[list[BindingType]] = [
        bind("pane.find", "filter"),
        bind("app.back", "unfilter"),
        bind("plan.text", "switch_text"),
        bind("plan.text_down", "scroll_text(1)"),
        bind("plan.text_up", "scroll_text(-1)"),
    ]

    def __init__(self, tree: PlanTree, detail: BlockView) -> None:
        super().__init__(tree, id="plan")
        self._plan, self._detail = tree, detail
        self._filter: Field | None = None
        self._described: object = None
        self._prefers_text = False

    @property
    def has_text(self) -> bool:
        plan = self._plan
        return bool(plan.node and (self._prefers_text or not plan.shows_work)) or bool(plan.step) or plan.shows_problems

    def action_switch_text(self) -> None:
        self._prefers_text = not self._prefers_text
        self.post_message(PlanTree.Highlighted())

    def on_plan_tree_highlighted(self) -> None:
        self._describe()

    @work(exclusive=True)
    async def _describe(self) -> None:
        plan = self._plan
        if plan.node:
            blocks = await asyncio.to_thread(node_blocks, plan.root, plan.node)
        elif plan.step:
            blocks = step_blocks(plan.step)
        else:
            blocks = problem_blocks(plan.project.problems if plan.project and plan.shows_problems else ())
        (self._detail.show if plan.selected == self._described else self._detail.reset_blocks)(blocks)
        self._described = plan.selected

    def action_scroll_text(self, pages: int) -> None:
        self._detail.action_rows(pages * self._detail.size.height // 2)

    async def action_filter(self) -> None:
        if not self._filter:
            self._filter = Field("Filter")
            await self.mount(self._filter)
        self.screen.set_focus(self._filter)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "unfilter" or self._filter is not None

    async def action_unfilter(self) -> None:
        self._plan.narrow("")
        self.screen.set_focus(self._plan)
        if self._filter:
            await self._filter.remove()
        self._filter = None

    def on_text_area_changed(self, event: Field.Changed) -> None:
        event.stop()
        self._plan.narrow(event.text_area.text)

    def on_field_sent(self, event: Field.Sent) -> None:
        event.stop()
        self.screen.set_focus(self._plan)


class PaneLayout(Horizontal):
    """Chooses which panes are shown and how wide they are. Most room goes to the one being read."""

    DEFAULT_CSS = """
    PaneLayout { height: 1fr; }
    PaneLayout > #plan { width: 24%; max-width: 44; }
    PaneLayout > #changes { width: 33%; }
    PaneLayout.-halves > #changes { width: 46%; }
    PaneLayout.-at-plan > #plan { width: 31%; max-width: 60; }
    PaneLayout.-at-plan.-pair > #plan { width: 42%; max-width: 70; }
    PaneLayout.-alone > #plan, PaneLayout.-alone > #changes { width: 1fr; max-width: 100%; }
    PaneLayout > #detail { display: none; }
    """
    BLANK = True  # Its children cover it.

    def __init__(self, session: CockpitSession) -> None:
        super().__init__()
        self.transcript, self.changes, self.plan = TranscriptView(), Changes(session.repo), PlanTree(session)
        detail = self._detail = BlockView()
        detail.can_focus = False
        self.views = {"transcript": self.transcript, "changes": self.changes, "plan": self.plan}
        self._plan_pane = PlanPane(self.plan, detail)
        self._panes = {
            "plan": self._plan_pane,
            "detail": Pane(detail, id="detail"),
            "transcript": Pane(self.transcript, id="transcript"),
            "changes": Pane(self.changes, id="changes"),
        }
        self._session = session
        self._greeting: tuple[object, list[Block]] = (None, [])

    def compose(self) -> ComposeResult:
        self._arrange(None)
        yield from self._panes.values()

    @property
    def current(self) -> str | None:
        """The name of the pane that has the focus."""
        focused = self.screen.focused
        return next((name for name, pane in self._panes.items() if focused and focused.parent is pane), None)

    def update(self, setup: WelcomeInfo | None) -> None:
        session = self._session
        if state := session.state:
            self.transcript.update(state, session.scope)
        else:
            facts = setup, session.project, len(session.others_live)
            if facts != self._greeting[0]:
                self._greeting = facts, welcome_blocks(*facts)
            self.transcript.greet(self._greeting[1])
        self.changes.update(session.task, state)
        self.plan.update()
        self._arrange(self.current)

    @property
    def being_read(self) -> BlockView:
        """The view that PgUp and PgDn scroll."""
        if self._panes["detail"].display:
            return self._detail
        return self.views[self.current or "transcript"]

    def move_to(self, name: str) -> None:
        self._arrange(name)
        self.screen.set_focus(self.views[name])

    def _arrange(self, current: str | None) -> None:
        state, task = self._session.state, self._session.task
        files = task.changes.files if task and task.changes else []
        is_branching = bool(state and has_subtasks(state))
        shown = self._panes_to_show(current, has_diff=bool(files), is_branching=is_branching)
        self.set_class("plan" not in shown, "-halves")
        self.set_class(current == "plan", "-at-plan")
        self.set_class(len(shown) == 2, "-pair")
        self.set_class(len(shown) == 1, "-alone")
        tally = f" +{sum(file.added for file in files)} −{sum(file.removed for file in files)}" if files else ""
        names = {"transcript": "Transcript", "changes": f"Diff{tally}", "plan": "Plan", "detail": "Item"}
        if state and task and len(shown) > 1:
            is_whole = is_branching and not self._session.scope
            names["transcript"] = one_line(state.request if is_whole else short_name(task)) or names["transcript"]
            if task.kind in ("step", "slice"):
                names["changes"] = f"Diff of {one_line(TaskId.parse(task.id).name)}{tally}"
        for name, pane in self._panes.items():
            if pane.display != (name in shown):
                pane.display = name in shown
            if pane.display:
                pane.set_title(self._tabs(names, name) if len(shown) == 1 else Content(names[name]))

    def _panes_to_show(self, current: str | None, *, has_diff: bool, is_branching: bool) -> set[str]:
        """Returns the names of the panes to show. One with nothing in it is shown only while it has the focus."""
        width, state = self.app.size.width, self._session.state
        is_tabbed = width < _NARROWEST_SIDE_BY_SIDE
        if current == "plan" and self._plan_pane.has_text:
            return {"plan", "detail"}
        if current == "plan" and self._session.scope:
            return {"plan", "transcript", "changes"} if has_diff and not is_tabbed else {"plan", "transcript"}
        if is_tabbed or (current == "changes" and has_diff):
            return {current or "transcript"}
        if current in ("plan", "changes"):
            return {current, "transcript"}
        if state and self._session.is_replaying and not is_conversation(state):
            has_diff = True  # Stepping through the run should not move the panes about.
        shown = {"transcript", "changes"} if has_diff else {"transcript"}
        has_plan = self.plan.has_milestones or bool(self._session.others_live)
        has_room = not has_diff or is_branching or width >= _ROOM_FOR_ALL
        if has_plan and has_room and not (state and state.kind == "ask"):
            shown.add("plan")
        return shown

    def _tabs(self, names: dict[str, str], active: str) -> Content:
        tabs = (
            Content(f" {names[name]} ").stylize(Style(bold=True, reverse=True) if name == active else _link(name))
            for name in self.views
        )
        return Content(" ").join(tabs)

    def on_click(self, event: events.Click) -> None:
        if name := event.style.meta.get("pane"):
            self.move_to(name)


def _link(name: str) -> Style:
    return Style.from_meta({"pane": name})
