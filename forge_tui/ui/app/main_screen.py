"""The cockpit's one main screen: its layout, and the keys that work anywhere on it."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, ClassVar

from textual import events, work
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import VerticalGroup
from textual.screen import Screen
from textual.widgets import Static

from forge_tui.base.errors import ForgeError
from forge_tui.base.git import Repo
from forge_tui.base.text import printable
from forge_tui.commands.prompt_intent import prompt_intent_of, resume_action
from forge_tui.journal.orders import Stop
from forge_tui.ui.app.hints import hints_for, label_prompt
from forge_tui.ui.app.question_presenter import QuestionPresenter
from forge_tui.ui.bars.base import HintBar
from forge_tui.ui.bars.header import Header
from forge_tui.ui.bars.stage_line import StageLine
from forge_tui.ui.draw.markdown import markdown_blocks
from forge_tui.ui.keys import bind, label
from forge_tui.ui.panes.changes import Changes
from forge_tui.ui.panes.layout import PaneLayout
from forge_tui.ui.panes.plan_tree import PlanTree
from forge_tui.ui.prompt.field import Prompt, is_command
from forge_tui.ui.state.repo_info import BranchStatus, WelcomeInfo, read_branch_status, read_welcome_info
from forge_tui.ui.state.session import CockpitSession
from forge_tui.ui.state.task_status import waits_for_person
from forge_tui.ui.terminal.alerts import Alerts
from forge_tui.ui.widgets.frame_scheduler import FrameScheduler
from forge_tui.ui.widgets.text_field import Field

if TYPE_CHECKING:
    from forge_tui.ui.app.slash_commands import SlashCommands
    from forge_tui.ui.bars.timeline import Timeline

SMALLEST = (40, 12)
_FIRST_KEYS_FIRST = 0.1  # Seconds before the engine's start and our threads may compete with the prompt.


class MainScreen(Screen[None]):
    DEFAULT_CSS = """
    MainScreen { layers: base cover; overflow: hidden; }
    MainScreen #notice, MainScreen #too-small { display: none; }
    MainScreen #notice { max-height: 30vh; margin: 0 1; padding: 0 1; border-left: outer $accent; }
    MainScreen #notice.-problem { border-left: outer $warning; color: $warning; }
    MainScreen #too-small { layer: cover; height: 100%; content-align: center middle; text-align: center; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("app.next", "move(1)", priority=True),
        bind("app.previous", "move(-1)", priority=True),
        bind("app.back", "back_out"),
        bind("app.go_on", "go_on"),
        bind("app.discard", "discard"),
        bind("app.unfold", "fold_all"),
        bind("app.start", "switch_start"),
        bind("app.runs", "runs"),
        bind("app.timeline", "timeline"),
        bind("app.switch", "switch"),
        bind("app.route", "route"),
        bind("app.page_up", "page(-1)", priority=True),
        bind("app.page_down", "page(1)", priority=True),
        bind("app.clear", "clear"),
    ]
    AUTO_FOCUS = "Prompt"
    BLANK = True  # Its children cover it.

    def __init__(self, repo: Repo) -> None:
        super().__init__()
        self.frame_scheduler = FrameScheduler(self._paint, self._paint_news)
        self.session = CockpitSession(repo, self.frame_scheduler.request, self._refuse)
        self.prompt = Prompt(repo, self.frame_scheduler.request)
        self.panes = PaneLayout(self.session)
        self.questions = QuestionPresenter(self, self.session, self.prompt)
        self._header, self._stage_line, self._hints = Header(), StageLine(), HintBar()
        self._timeline: Timeline | None = None
        self._alerts = Alerts()
        self._notice = Static(id="notice", markup=False)
        self._too_small = Static(id="too-small", markup=False)
        self._checkout, self._from_head = BranchStatus(), False
        self._setup: WelcomeInfo | None = None
        self._looked_when = (False, False)
        self.has_kept_draft = False

    def compose(self) -> ComposeResult:
        # Textual renders all the children of a container that a repaint touches, so the prompt has its own.
        foot = VerticalGroup(self._notice, self.prompt, self._hints)
        yield from (self._header, self.panes, self._stage_line, foot, self._too_small)

    def on_mount(self) -> None:
        self._paint()
        self.call_after_refresh(self._look_around)

    def on_screen_resume(self, event: events.ScreenResume) -> None:
        if not self.stack_updates:  # The first time, the styles have only just been applied.
            event.refresh_styles = False
        self.frame_scheduler.request()

    def on_unmount(self) -> None:
        self.frame_scheduler.stop()
        self.session.close()
        self.has_kept_draft = self.prompt.keep_draft(self.questions.unsent)

    @work
    async def _look_around(self) -> None:
        await asyncio.sleep(_FIRST_KEYS_FIRST)
        self.session.connect()
        await self._look_at_checkout()
        self._setup = await asyncio.to_thread(read_welcome_info, self.session.repo)
        self.frame_scheduler.request()
        self.run_worker(self.panes.plan.follow_disk())
        await self.look_for_live_runs()
        # So that the first reply does not wait for the parser and the commonest lexer to load.
        await asyncio.to_thread(lambda: [block.rows(80) for block in markdown_blocks("a\n```python\na")])

    async def look_for_live_runs(self) -> None:
        """Starts following the runs that another terminal has started or resumed."""
        from forge_tui.ui.state.replay import live_run_ids  # Kept off the start-up path.

        session = self.session
        for run_id in await asyncio.to_thread(live_run_ids, session.repo):
            is_shown = session.state and session.state.id == run_id
            if is_shown and not (session.is_live or session.is_replaying):
                self._act(lambda actions: actions.reopen())
            elif not (is_shown or session.starting):
                session.run_watcher.watch(run_id)

    async def _look_at_checkout(self) -> None:
        self._checkout = await asyncio.to_thread(read_branch_status, self.session.repo)
        self.frame_scheduler.request()

    @property
    def _from_edits(self) -> bool:
        return self._checkout.has_edits and not self._from_head

    def _paint(self) -> bool:
        if not (self.panes.is_mounted and self.panes.is_attached):  # A frame may come too soon, or too late.
            return False
        session = self.session
        self.questions.update()
        self.panes.update(self._setup)
        self._header.update(session, self._checkout, self._setup)
        self._stage_line.update(session, time.time())
        if self._timeline:
            self._timeline.update()
        way = self._setup.notifications if self._setup else "bell"
        self._alerts.update(self.app, session, way, is_watched=self._header.cockpit.is_watched)
        if not (self.focused and self.focused.display):
            self.set_focus(self.prompt)
        label_prompt(self.prompt, session, self._checkout.has_edits, self._from_head)
        self._notice_edits()
        hints = hints_for(session, self.panes, self.questions, self._timeline)
        self._hints.update(hints, (("app.palette", "commands"), ("app.help", "help")) if hints else ())
        state, task = session.state, session.task
        return session.is_live and not (state and waits_for_person(state) and not (task and task.running_checks))

    def _paint_news(self) -> None:
        if self.session.state:
            self.panes.transcript.update(self.session.state, self.session.scope)

    def _notice_edits(self) -> None:
        """Checks again for uncommitted edits when a run ends, and when the person begins to type."""
        before, self._looked_when = self._looked_when, (self.session.is_live, bool(self.prompt.text))
        if before != self._looked_when and self._setup and not self.session.is_live:
            self.run_worker(self._look_at_checkout())

    def say(self, text: str, *, is_problem: bool = False) -> None:
        """Shows a few lines above the prompt, until the next thing is sent."""
        if text or self._notice.display:
            self._notice.set_class(is_problem, "-problem")
            self._notice.update(printable(text))
            self._notice.display = bool(text)

    def _refuse(self, error: ForgeError, words: str) -> None:
        self.say(f"{error.message}\n{error.next_step}".strip(), is_problem=True)
        self.prompt.restore_text(words)

    def on_field_sent(self, event: Field.Sent) -> None:
        self.say("")
        self.panes.transcript.follow()
        if is_command(event.text):
            self.action_command(event.text)
        elif self.session.is_replaying:
            self._act(lambda actions: actions.rewind(), event.text)
        else:
            self.session.scope = ""  # Words are for the whole run, and would not be seen.
            self.session.send(prompt_intent_of(self.session, self._from_edits).order(event.text), event.text)

    def on_prompt_held(self) -> None:
        self.questions.call()

    def on_changes_edited(self, event: Changes.Edited) -> None:
        is_checked = self.questions.recheck_offers(event.task)
        self.notify(
            "Saved. It is being checked." if is_checked else "Saved. The diff has it after the run's next step."
        )

    def on_plan_tree_opened(self, event: PlanTree.Opened) -> None:
        if self.panes.plan.shows_work:
            self.panes.move_to("transcript")
        else:
            self._act(lambda actions: actions.open_item(event.key))

    def on_plan_tree_undo_asked(self, event: PlanTree.UndoAsked) -> None:
        self._act(lambda actions: actions.past.undo(event.name))

    def on_plan_tree_highlighted(self) -> None:
        self.frame_scheduler.request()

    def on_descendant_focus(self) -> None:
        self.frame_scheduler.request()

    def on_resize(self) -> None:
        width, height = self.app.size
        self._too_small.display = width < SMALLEST[0] or height < SMALLEST[1]
        if self._too_small.display:
            self._too_small.update("Too small. Enlarge the terminal to {}x{}, or quit with Ctrl+Q.".format(*SMALLEST))
        self.frame_scheduler.request()

    def action_command(self, line: str) -> None:
        self._act(lambda actions: actions.perform(), line)

    @work(group="actions")
    async def _act(self, deed: "Callable[[SlashCommands], Awaitable[str | None]]", typed: str = "") -> None:
        from forge_tui.ui.app.slash_commands import SlashCommands  # With click, so kept off the start-up path.

        try:
            self.say(await deed(SlashCommands(self.app, self.session, typed, self._from_edits)) or "")
        except ForgeError as error:
            self._refuse(error, typed)
        except OSError as error:
            self._refuse(ForgeError(f"{error}."), typed)

    def action_runs(self) -> None:
        self._act(lambda actions: actions.browse_runs({}))

    def action_timeline(self) -> None:
        self._act(lambda actions: actions.reopen(replay=not self.session.is_replaying))

    def action_switch(self) -> None:
        self._act(lambda actions: actions.switch_run())

    def action_route(self) -> None:
        self._act(lambda actions: actions.pick_route())

    async def focus_timeline_or_prompt(self) -> None:
        if self.session.is_replaying and not self._timeline:
            from forge_tui.ui.bars.timeline import Timeline  # Kept off the start-up path.

            await self.mount(timeline := Timeline(self.session), after=self._stage_line)
            self._timeline = timeline
        self._paint()
        self.set_focus(self._timeline if self.session.is_replaying else self.prompt)

    def action_focus_prompt(self) -> None:
        self.set_focus(self.prompt)

    def action_move(self, step: int) -> None:
        stops = [None, *self.panes.views]
        if self.questions.is_pressing:
            self.questions.call()
        elif name := stops[(stops.index(self.panes.current) + step) % len(stops)]:
            self.panes.move_to(name)
        else:
            self.set_focus(self._timeline if self.session.is_replaying else self.prompt)

    def action_back_out(self) -> None:
        if self.questions.is_pressing and self.focused is self.prompt:
            self.questions.put_aside()
        elif self._timeline and self._timeline.has_focus:
            self.action_timeline()
        elif self.session.is_replaying:
            self.set_focus(self._timeline)
        elif self.focused is not self.prompt:
            self.set_focus(self.prompt)
        elif self.session.scope:
            self.session.scope = ""
        elif self.session.is_live:
            self.session.send(Stop())
        self.say("")
        self.frame_scheduler.request()

    def action_go_on(self) -> None:
        if self.session.is_live:
            self.questions.call()
        elif self.session.is_replaying:
            self._act(lambda actions: actions.rewind())
        elif resume := resume_action(self.session.state):
            self.say("")
            self.session.send(resume[1])

    def action_discard(self) -> None:
        self._act(lambda actions: actions.discard_open_run())

    def action_fold_all(self) -> None:
        self.panes.transcript.fold_all()

    def action_switch_start(self) -> None:
        self._from_head = not self._from_head
        self.frame_scheduler.request()

    def action_page(self, pages: int) -> None:
        self.panes.being_read.action_pages(pages)

    def action_clear(self) -> None:
        if self.prompt.text:
            self.prompt.put("")
        else:
            self.notify(f"{label('app.back')} stops a run, and {label('app.quit')} quits.", markup=False)
