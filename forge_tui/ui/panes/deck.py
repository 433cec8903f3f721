"""The panes side by side, or as tabs where the terminal is narrow."""

import asyncio
from typing import ClassVar

from textual import events, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.style import Style

from forge_tui.base.git import Repo
from forge_tui.base.text import one_line
from forge_tui.runs.state import RunState
from forge_tui.ui.panes.changes import Changes
from forge_tui.ui.panes.detail import node_blocks, problem_blocks
from forge_tui.ui.panes.plan import PlanTree
from forge_tui.ui.panes.transcript import Transcript
from forge_tui.ui.prompt import Field
from forge_tui.ui.session import Session
from forge_tui.ui.surroundings import Setup
from forge_tui.ui.view import BlockView

_NARROWEST_SIDE_BY_SIDE = 110
_ROOM_FOR_ALL = 150


class Pane(Vertical):
    DEFAULT_CSS = """
    Pane { width: 1fr; border: round $line; border-title-color: $muted; }
    Pane:focus-within { border: round $primary; border-title-color: $primary; }
    """
    _heading: Content | None = None

    def entitle(self, heading: Content) -> None:
        if self._heading is None or not heading.is_same(self._heading):
            self.border_title = self._heading = heading


class PlanPane(Pane):
    """The tree, its filter, and the text of the selected item in the pane beside it."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("slash", "filter"),
        Binding("escape", "unfilter"),
        Binding("J", "scroll_text(1)"),
        Binding("K", "scroll_text(-1)"),
    ]

    def __init__(self, tree: PlanTree, detail: BlockView) -> None:
        super().__init__(tree, id="plan")
        self._plan, self._detail = tree, detail
        self._filter: Field | None = None
        self._described: object = None

    @property
    def has_text(self) -> bool:
        return bool(self._plan.node) or self._plan.shows_problems

    def on_plan_tree_highlighted(self) -> None:
        self._describe()

    @work(exclusive=True)
    async def _describe(self) -> None:
        plan = self._plan
        if plan.node:
            blocks = await asyncio.to_thread(node_blocks, plan.root, plan.node)
        else:
            blocks = problem_blocks(plan.project.problems if plan.project and plan.shows_problems else ())
        (self._detail.show if plan.selected == self._described else self._detail.show_afresh)(blocks)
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


class Deck(Horizontal):
    """Room goes to what has something to say, and most of all to what is being read."""

    DEFAULT_CSS = """
    Deck { height: 1fr; }
    Deck > #plan { width: 20%; max-width: 44; }
    Deck > #changes { width: 20%; }
    Deck.-planned > #plan { width: 28%; }
    Deck.-changed > #changes { width: 36%; }
    Deck.-halves > #changes { width: 46%; }
    Deck.-at-changes > #changes { width: 62%; }
    Deck.-at-plan > #plan { width: 42%; max-width: 70; }
    Deck.-alone > #plan, Deck.-alone > #changes { width: 1fr; max-width: 100%; }
    Deck > #detail { display: none; }
    """

    def __init__(self, repo: Repo) -> None:
        super().__init__()
        self.transcript, self.changes, self.plan = Transcript(), Changes(repo), PlanTree(repo.root)
        detail = BlockView()
        detail.can_focus = False
        self.views = {"transcript": self.transcript, "changes": self.changes, "plan": self.plan}
        self._plan_pane = PlanPane(self.plan, detail)
        self._panes = {
            "plan": self._plan_pane,
            "detail": Pane(detail, id="detail"),
            "transcript": Pane(self.transcript, id="transcript"),
            "changes": Pane(self.changes, id="changes"),
        }
        self._state: RunState | None = None

    def compose(self) -> ComposeResult:
        self._arrange(None)
        yield from self._panes.values()

    @property
    def current(self) -> str | None:
        """The pane that has the keys."""
        focused = self.screen.focused
        return next((name for name, pane in self._panes.items() if focused and focused.parent is pane), None)

    def update(self, session: Session, setup: Setup | None) -> None:
        self._state = state = session.state
        self.transcript.update(state, setup)
        self.changes.update(state.task if state else None)
        self.plan.update(list(session.runs.values()))
        self._arrange(self.current)

    def move_to(self, name: str) -> None:
        self._arrange(name)
        self.screen.set_focus(self.views[name])

    def _arrange(self, current: str | None) -> None:
        tabbed = self.app.size.width < _NARROWEST_SIDE_BY_SIDE
        task = self._state.task if self._state else None
        files = task.changes.files if task and task.changes else []
        if current == "plan" and self._plan_pane.has_text:
            shown = {"plan", "detail"}
        elif tabbed:
            shown = {current or "transcript"}
        elif current == "plan":
            shown = {"plan", "transcript"}
        elif current == "changes" or (files and not self.plan.has_milestones and self.app.size.width < _ROOM_FOR_ALL):
            shown = {"transcript", "changes"}
        else:
            shown = {"plan", "transcript", "changes"}
        self.set_class("plan" not in shown, "-halves")
        self.set_class(bool(files), "-changed")
        self.set_class(self.plan.has_milestones and not files, "-planned")
        self.set_class(current == "changes", "-at-changes")
        self.set_class(current == "plan", "-at-plan")
        self.set_class(len(shown) == 1, "-alone")
        tally = f" +{sum(file.added for file in files)} −{sum(file.removed for file in files)}" if files else ""
        names = {"transcript": "Transcript", "changes": f"Diff{tally}", "plan": "Plan", "detail": "Item"}
        if task and not tabbed:
            names["transcript"] = one_line(task.title) or names["transcript"]
        for name, pane in self._panes.items():
            if pane.display != (name in shown):
                pane.display = name in shown
            if pane.display:
                pane.entitle(self._tabs(names, name) if len(shown) == 1 else Content(names[name]))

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
