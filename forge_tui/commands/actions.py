"""What a slash command does, wherever it is typed. A front end adds its own actions, and does the showing."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Protocol

from forge_tui.base.errors import ForgeError
from forge_tui.client.session import RunSession
from forge_tui.commands.parsing import is_built_in
from forge_tui.commands.prompt_intent import prompt_intent_of
from forge_tui.commands.spec import Arguments, Command, CommandReport
from forge_tui.journal.events import Options
from forge_tui.journal.orders import Replan, Reroute, ResumeRun, StartRun, Stop

SHARED_ACTIONS = ("start_run", "stop_run", "leave_run", "choose_model", "compact")
Action = Callable[[Arguments], Awaitable[str | None]]  # It may return a remark for the person.


class Prompter(Protocol):
    """The part of the actions that differs between front ends."""

    how_to_stop: str  # The key or the command that stops a run.
    nothing_to_stop: str

    def keeps_going(self, run_id: str) -> str:
        """Returns the remark that a run which was left goes on, with the way back to it."""

    def own_action(self, name: str) -> Action | None:
        """Returns the front end's own version of an action in the command table, if it has one."""

    async def show_report(self, command: Command, report: Awaitable[CommandReport]) -> str | None:
        """Waits for a command's report, and shows it or returns it as a remark."""


class RunActions:
    """Carries out one typed line. Each method raises a ForgeError if it cannot, and may return a remark."""

    def __init__(self, session: RunSession, prompter: Prompter, line: str, *, from_edits: bool = False) -> None:
        """With `from_edits`, a new task builds on the checkout's uncommitted edits."""
        self._session, self._prompter = session, prompter
        self._line, self._from_edits = line, from_edits

    async def perform(self, command: Command, arguments: Arguments) -> str | None:
        match command.action:
            case "start_run":
                return await self._start_run(command, arguments)
            case "stop_run":
                return self._stop_run()
            case "leave_run":
                return self._leave_run()
            case "choose_model":
                return await self._choose_model(arguments["name"])
            case "compact":
                return self._compact(arguments["focus"])
        if command.name == "context" and self._session.state:
            arguments["run"] = arguments["run"] or self._session.state.id
        if action := self._prompter.own_action(command.action):
            return await action(arguments)
        root = self._session.repo.root
        return await self._prompter.show_report(command, asyncio.to_thread(lambda: command.load()(root, **arguments)))

    async def perform_file(self) -> bool:
        """Sends the text of the command file or the skill that the line names, and returns whether it names one."""
        if is_built_in(self._line):
            return False
        from forge_tui.context.agent_files.expansion import expand_slash_file  # Few lines need it.

        session = self._session
        text = await asyncio.to_thread(expand_slash_file, session.repo.root, self._line)
        if text:
            session.send(prompt_intent_of(session, self._from_edits).order(text), self._line)
        return bool(text)

    def reroute(self, route: str) -> None:
        """Gives the open run another route, and resumes it if it is at rest."""
        session, state = self._session, self._session.state
        if not state or state.status == "completed" or session.is_replaying:
            raise ForgeError("No unfinished run is open.", f"Name the route of a new one: /run … --route {route}")
        order = Reroute(route) if session.is_live else ResumeRun(state.id, options=Options(route=route))
        session.send(order, self._line)

    async def _start_run(self, command: Command, arguments: Arguments) -> str | None:
        from forge_tui.commands.orders import order_for  # It reads plans, which no other action needs.

        session = self._session
        if session.state and "run" in arguments and not arguments["run"]:
            arguments["run"] = session.state.id
        order = await asyncio.to_thread(order_for, command, arguments, session.repo.root)
        if isinstance(order, str):
            return order
        if isinstance(order, Reroute):
            self.reroute(order.route)
            return None
        if session.is_live:
            next_step = f"Stop it with {self._prompter.how_to_stop}, or leave it going with /new."
            raise ForgeError("A run is going.", next_step)
        if isinstance(order, StartRun) and order.kind == "task":
            order.options.from_edits = self._from_edits or None
        elif isinstance(order, Replan) and session.state and session.state.status in ("paused", "failed"):
            order.run_id = session.state.id
        session.send(order, self._line)
        return None

    async def _choose_model(self, name: str | None) -> str:
        session = self._session
        if name:
            session.choose_model("" if name.lower() == "default" else name)
            return f"From the next request on, the model is {session.model or 'as your prefs say'}."
        from forge_tui.prefs.trust import prefs_in_force  # Kept off the start-up path.

        usual = (await asyncio.to_thread(prefs_in_force, session.repo.root)).prefs.tier_models.standard
        chosen = session.state.options.model if session.model is None and session.state else session.model
        in_prefs = usual if isinstance(usual, str) else usual[0]
        current = f"The model is {chosen}" if chosen else f"Your prefs choose the models, with {in_prefs} as standard"
        return f"{current}. Change that with /model opus, sonnet, haiku, PROVIDER/NAME or default."

    def _compact(self, focus: str) -> str:
        state = self._session.state
        if not state or not state.unit or (state.status == "completed" and not state.is_talk):
            return "There is nothing to compact: the next task starts from a short account of this conversation."
        self._session.compact(focus)
        return "The conversation will be replaced by a summary before the next request."

    def _stop_run(self) -> str | None:
        if not self._session.is_live:
            return self._prompter.nothing_to_stop
        self._session.send(Stop())
        return None

    def _leave_run(self) -> str | None:
        state, was_live = self._session.state, self._session.is_live
        self._session.leave()
        return self._prompter.keeps_going(state.id) if state and was_live else None
