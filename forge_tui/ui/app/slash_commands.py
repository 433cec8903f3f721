"""The cockpit's slash commands. An `action` in the table that is not shared is the name of a method here."""

import asyncio
from collections.abc import Awaitable

from textual.app import App

from forge_tui.base.display.styled_lines import plain_text
from forge_tui.base.errors import ForgeError
from forge_tui.commands.actions import Action, RunActions
from forge_tui.commands.parsing import find_slash_command, parse_arguments
from forge_tui.commands.prompt_intent import resume_action
from forge_tui.commands.prove_options import prove_options
from forge_tui.commands.spec import Arguments, Command, CommandReport
from forge_tui.journal.store import RunStore
from forge_tui.ui.app.interface_commands import InterfaceCommands
from forge_tui.ui.dialogs.filtered_list import FilteredList, Picker
from forge_tui.ui.help import help_lines
from forge_tui.ui.keys import label
from forge_tui.ui.panes.run_rows import RunKey
from forge_tui.ui.past_runs.actions import KEEPS_GOING, HistoryActions
from forge_tui.ui.past_runs.browser import RunBrowser
from forge_tui.ui.past_runs.queries import newest_summaries
from forge_tui.ui.state.compact_state import entry_index
from forge_tui.ui.state.session import CockpitSession

_NOTICED_SECONDS = 0.3
_MOST_LINES_IN_PLACE = 3


class SlashCommands(InterfaceCommands):
    """The cockpit's `Prompter` and its own actions, for one typed line.

    Each action raises a ForgeError if it cannot be done, and may return a remark.
    """

    how_to_stop = "Esc"
    nothing_to_stop = "Nothing is running."

    def __init__(self, app: App[None], session: CockpitSession, line: str, from_edits: bool) -> None:
        self._app, self._session, self._line = app, session, line
        self._shared = RunActions(session, self, line, from_edits=from_edits)

    async def perform(self) -> str | None:
        if await self._shared.perform_file():
            return None
        command, rest = find_slash_command(self._line)
        return await self._shared.perform(command, parse_arguments(command, rest))

    def keeps_going(self, run_id: str) -> str:
        return KEEPS_GOING.format(label("app.switch"))

    def own_action(self, name: str) -> Action | None:
        return getattr(self, name) if name else None

    async def show_report(self, command: Command, report: Awaitable[CommandReport]) -> str | None:
        """Opens a viewer on a command's report, or returns a short report as a remark."""
        waiting = self._app.set_timer(_NOTICED_SECONDS, lambda: self._cockpit.main.say(f"Working on /{command.name}…"))
        try:
            lines = (await report).lines
        finally:
            waiting.stop()
        if len(lines) <= _MOST_LINES_IN_PLACE:
            return plain_text(lines).strip()
        self._app.push_screen(FilteredList(self._line, lines))
        return None

    async def pick_route(self) -> str | None:
        state, routes = self._session.state, self._session.other_routes
        if not (state and state.route and routes):
            return "A route can be changed from when a run has one until it is done."
        heading = f"Instead of {state.route.route}: {state.route.reason}"
        if route := await self._app.push_screen_wait(Picker(heading, {name: [(name, "title")] for name in routes})):
            self._shared.reroute(route)
        return None

    @property
    def past(self) -> HistoryActions:
        return HistoryActions(self._app, self._session)

    async def open_run(self, arguments: Arguments) -> str:
        return await self.past.open(await asyncio.to_thread(RunStore(self._session.repo).find, arguments["run"]))

    async def open_item(self, key: RunKey | str) -> str:
        return await (self.past.open_task(key) if isinstance(key, str) else self.past.open(key.run_id))

    async def switch_run(self) -> str | None:
        """Opens the next live run. Those that need a person come first; the others take turns."""
        session = self._session
        await self._cockpit.main.look_for_live_runs()
        await session.run_watcher.first_update()
        here = session.state.id if session.state else ""
        if not (others := session.others_live):
            return "No other run is going."
        await self.past.open(min(others, key=lambda run: (not run.questions, run.id < here, run.id)).id)
        return None

    async def browse_runs(self, arguments: Arguments) -> str | None:
        session = self._session
        limits = [arguments.get(name) for name in ("status", "verification", "kind")]
        runs = await asyncio.to_thread(newest_summaries, session.repo)
        picked = await self._app.push_screen_wait(RunBrowser(session, runs, arguments.get("text", ""), *limits))
        if not picked:
            return None
        remark = await self.past.open(picked.run_id, replay=picked.way == "timeline")
        await self._cockpit.main.focus_timeline_or_prompt()
        if picked.way == "resume" and not session.is_live:
            if not (resume := resume_action(session.state)):
                return "That run is finished, so there is nothing to resume."
            session.send(resume[1])
        elif picked.way == "open" and picked.hit:
            await session.read_through()
            if session.state and session.state.id == picked.run_id:
                transcript = self._cockpit.main.panes.transcript
                transcript.update(session.state)
                transcript.go_to_entry(entry_index(session.state, picked.hit.entry), picked.hit.match)
        return remark

    async def reopen(self, *, replay: bool = False) -> str | None:
        session = self._session
        if not session.state or session.starting:
            return f"Open a run first: {label('app.runs')} lists them."
        await self.past.open(session.state.id, scope=session.scope, replay=replay)
        await self._cockpit.main.focus_timeline_or_prompt()
        return None

    async def rewind(self) -> None:
        if not await self.past.rewind(self._line):
            self._cockpit.main.prompt.restore_text(self._line)

    async def undo(self, arguments: Arguments) -> str:
        state, turn = self._session.state, arguments["turn"]
        if turn is not None and not (turn.isdecimal() and len(turn) < 10):
            raise ForgeError("--turn takes the number of a turn.", "The first is --turn 1.")
        open_run = state.id if state and state.kind != "ask" else None  # A question changes nothing.
        return await self.past.undo(arguments["name"] or open_run, int(turn) if turn else None)

    async def discard(self, arguments: Arguments) -> str:
        state = self._session.state
        name = arguments["run"] or (state.id if state else None)
        return await self.past.discard(await asyncio.to_thread(RunStore(self._session.repo).find, name))

    async def discard_open_run(self) -> str:
        if not self._session.state:
            return f"Open a run first: {label('app.runs')} lists them."
        return await self.past.discard(self._session.state.id)

    async def export(self, arguments: Arguments) -> str:
        state = self._session.state
        name = arguments["run"] or (state.id if state else None)
        run_id = await asyncio.to_thread(RunStore(self._session.repo).find, name)
        return await self.past.export(run_id, arguments["format"], arguments["output"])

    async def prove(self, arguments: Arguments) -> None:
        from forge_tui.prove.repair import repair_order  # These are kept off the start-up path.
        from forge_tui.ui.app.prove_screen import ProveScreen

        session = self._session
        screen = ProveScreen(session.repo, prove_options(arguments, session.state))
        if failed := await self._app.push_screen_wait(screen):
            if session.is_live:
                session.leave()  # That run keeps going.
            session.send(repair_order(failed))

    async def prune(self, arguments: Arguments) -> str:
        return await self.past.prune(arguments["days"])

    async def show_help(self, _: Arguments) -> None:
        self._app.push_screen(FilteredList("Help", help_lines()))

    async def quit(self, _: Arguments) -> None:
        self._app.exit()
