"""What slash commands do in the REPL."""

from collections.abc import Awaitable

from forge_tui.base.display.styled_lines import paragraph
from forge_tui.base.errors import ForgeError
from forge_tui.base.threads import in_thread
from forge_tui.client.prove import prove_in_subprocess
from forge_tui.commands.actions import SHARED_ACTIONS, Action, RunActions
from forge_tui.commands.handlers.history.runs import show
from forge_tui.commands.parsing import find_slash_command, parse_arguments
from forge_tui.commands.prove_options import prove_options
from forge_tui.commands.slash_help import slash_help
from forge_tui.commands.spec import Arguments, Command, CommandReport
from forge_tui.commands.table import COMMANDS
from forge_tui.journal.store import RunStore
from forge_tui.plain.completion import run_param
from forge_tui.plain.output import print_lines
from forge_tui.plain.session import ReplSession
from forge_tui.prove.report import terminal_report

_KEYS = """\
A question is answered, a change becomes a task, and words steer a run that is going. /new starts afresh.
Tab completes. Up recalls, and Ctrl+R searches. Alt+Enter adds a line. !command runs in your shell.
Ctrl+C clears the line, or else stops the run. Ctrl+D quits, and a live run keeps going."""


class ReplCommands:
    """The REPL's `Prompter` and its own actions. They print what they have to show."""

    how_to_stop = "/stop"
    nothing_to_stop = "Nothing is running. Ctrl+D quits."

    def __init__(self, session: ReplSession) -> None:
        self._repo, self._session = session.repo, session
        self._own: dict[str, Action] = {
            "open_run": self._open_run,
            "discard": self._discard,
            "prove": self._prove,
            "show_help": self._show_help,
            "quit": self._quit,
        }
        self.commands = [command for command in COMMANDS.values() if self._can_do(command)]

    async def perform(self, line: str) -> None:
        """Carries out a slash command. It raises EOFError to quit."""
        actions = RunActions(self._session, self, line)
        if await actions.perform_file():
            return
        command, rest = find_slash_command(line)
        if not self._can_do(command):
            raise ForgeError(f"/{command.name} needs the full-screen cockpit.", "See what works here with /help.")
        arguments = parse_arguments(command, rest)
        if self._session.state and (param := run_param(command)):
            arguments[param] = arguments[param] or self._session.state.id
        if remark := await actions.perform(command, arguments):
            print_lines(paragraph(remark, "muted" if command.action == "stop_run" else "plain"))

    def keeps_going(self, run_id: str) -> str:
        return f"That run keeps going. To come back to it: /show {run_id}"

    def own_action(self, name: str) -> Action | None:
        return self._own.get(name)

    async def show_report(self, command: Command, report: Awaitable[CommandReport]) -> None:
        print_lines((await report).lines)

    async def _open_run(self, arguments: Arguments) -> str | None:
        store = RunStore(self._repo)
        run_id = await in_thread(store.find, arguments["run"])
        state = await in_thread(store.load, run_id)
        report = await in_thread(show, self._repo.root, run_id)
        holder = store.holder(run_id)
        if state.status == "running" and not holder:  # It came to rest while we read it.
            state = await in_thread(store.load, run_id)
        left = self._session.state
        self._session.open(state, holder.socket if holder and state.status == "running" else "")
        print_lines(report.lines)
        if left and left.id != run_id and left.status == "running":
            return self.keeps_going(left.id)
        return None

    async def _discard(self, arguments: Arguments) -> None:
        """Discards a run. If it is the open one, that is left, so that the next words start a task."""
        report = await in_thread(lambda: COMMANDS["discard"].load()(self._repo.root, **arguments))
        state = self._session.state
        if state and (await in_thread(RunStore(self._repo).load, state.id)).discarded:
            self._session.leave()
        print_lines(report.lines)

    async def _prove(self, arguments: Arguments) -> None:
        options = prove_options(arguments, self._session.state)
        result = await prove_in_subprocess(self._repo.root, options, lambda step: print_lines(paragraph(step, "muted")))
        print_lines(terminal_report(result))

    async def _show_help(self, _: Arguments) -> None:
        print_lines([*slash_help(self.commands), *paragraph(_KEYS)])

    async def _quit(self, _: Arguments) -> None:
        raise EOFError

    def _can_do(self, command: Command) -> bool:
        if command.action in SHARED_ACTIONS or command.action in self._own:
            return True
        return command.on_command_line and not command.needs_terminal
