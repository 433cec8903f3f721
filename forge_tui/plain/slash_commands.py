"""What slash commands do in the REPL."""

from collections.abc import Awaitable, Callable

from forge_tui.base.display.styled_lines import Line, paragraph
from forge_tui.base.errors import ForgeError
from forge_tui.base.git import Repo
from forge_tui.base.threads import in_thread
from forge_tui.commands.handlers.history.runs import show
from forge_tui.commands.orders import order_for
from forge_tui.commands.parsing import find_slash_command, parse_arguments
from forge_tui.commands.slash_help import slash_help
from forge_tui.commands.spec import Arguments, Command
from forge_tui.commands.table import COMMANDS
from forge_tui.journal.orders import OpeningOrder, Stop
from forge_tui.journal.store import RunStore
from forge_tui.plain.completion import run_param
from forge_tui.plain.session import ReplSession

_KEYS = """\
Words start a task, or steer the one that is going. The prompt says which.
Tab completes. Up recalls, and Ctrl+R searches. Alt+Enter adds a line.
Ctrl+C clears the line, or else stops the run. Ctrl+D quits, and a live run keeps going."""


class ReplCommands:
    def __init__(self, repo: Repo, follower: ReplSession) -> None:
        self._repo, self._follower = repo, follower
        self._own: dict[str, Callable[[Arguments], Awaitable[list[Line]]]] = {
            "open_run": self.open_run,
            "leave_run": self._leave_run,
            "discard": self._discard,
            "stop_run": self.stop_run,
            "show_help": self._show_help,
            "quit": self._quit,
        }
        self.commands = [command for command in COMMANDS.values() if self._can_do(command)]

    async def perform(self, line: str) -> list[Line]:
        """Raises EOFError to quit."""
        (command, rest), follower, root = find_slash_command(line), self._follower, self._repo.root
        if not self._can_do(command):
            raise ForgeError(f"/{command.name} needs the full-screen cockpit.", "See what works here with /help.")
        arguments = parse_arguments(command, rest)
        if follower.state and (param := run_param(command)):
            arguments[param] = arguments[param] or follower.state.id
        if own := self._own.get(command.action):
            return await own(arguments)
        if command.action != "start_run":
            return await in_thread(lambda: command.load()(root, **arguments).lines)
        if isinstance(order := await in_thread(order_for, command, arguments, root), str):
            return paragraph(order)
        if follower.is_live and isinstance(order, OpeningOrder):
            raise ForgeError("A run is going.", "Stop it with /stop, or leave it going with /new.")
        await follower.send(order)
        return []

    async def open_run(self, arguments: Arguments) -> list[Line]:
        store = RunStore(self._repo)
        run_id = await in_thread(store.find, arguments["run"])
        state = await in_thread(store.load, run_id)
        report, holder = await in_thread(show, self._repo.root, run_id), store.holder(run_id)
        remark = self._remark_on_leaving() if self._follower.state and self._follower.state.id != run_id else []
        if state.status == "running" and not holder:  # It came to rest while we read it.
            state = await in_thread(store.load, run_id)
        await self._follower.open(state, holder.socket if holder and state.status == "running" else "")
        return report.lines + remark

    async def stop_run(self, _: Arguments) -> list[Line]:
        if not self._follower.is_live:
            return paragraph("Nothing is running. Ctrl+D quits.", "muted")
        await self._follower.send(Stop())
        return []

    async def _discard(self, arguments: Arguments) -> list[Line]:
        """The open run is left once it is gone, so that the next words start a task."""
        report = await in_thread(lambda: COMMANDS["discard"].load()(self._repo.root, **arguments))
        state = self._follower.state
        if state and (await in_thread(RunStore(self._repo).load, state.id)).discarded:
            await self._follower.open(None)
        return report.lines

    async def _leave_run(self, _: Arguments) -> list[Line]:
        remark = self._remark_on_leaving()
        await self._follower.open(None)
        return remark

    async def _show_help(self, _: Arguments) -> list[Line]:
        return [*slash_help(self.commands), *paragraph(_KEYS)]

    async def _quit(self, _: Arguments) -> list[Line]:
        raise EOFError

    def _can_do(self, command: Command) -> bool:
        only_reports = command.handler.startswith("forge_tui.commands.")  # A handler elsewhere takes the terminal.
        return command.in_cockpit and (only_reports or command.action in (*self._own, "start_run"))

    def _remark_on_leaving(self) -> list[Line]:
        state = self._follower.state
        is_going = state and state.status == "running"
        return paragraph(f"That run keeps going. To come back to it: /show {state.id}") if state and is_going else []
