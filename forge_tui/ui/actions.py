"""What slash commands do. A command's `action` in the table is the name of a method here."""

import asyncio

from textual.app import App

from forge_tui.base.errors import ForgeError
from forge_tui.commands.orders import run_options
from forge_tui.commands.parsing import find_slash_command, parse_arguments
from forge_tui.commands.spec import Arguments
from forge_tui.runs.events import RunKind
from forge_tui.runs.orders import ResumeRun, StartRun, Stop
from forge_tui.runs.store import RunStore
from forge_tui.ui.dialogs.browser import Browser
from forge_tui.ui.help import help_lines
from forge_tui.ui.session import Session, look_up_run


class Actions:
    """For one typed line. Each method raises a ForgeError if it cannot be done, and may return a remark."""

    def __init__(self, app: App[None], session: Session, line: str, from_edits: bool) -> None:
        self._app, self._session, self._line, self._from_edits = app, session, line, from_edits

    async def perform(self) -> str | None:
        command, rest = find_slash_command(self._line)
        arguments = parse_arguments(command, rest)
        if command.action:
            remark: str | None = await getattr(self, command.action)(arguments)
            return remark
        report = await asyncio.to_thread(lambda: command.load()(self._session.repo.root, **arguments))
        self._app.push_screen(Browser(self._line, report.lines))
        return None

    async def start_task(self, arguments: Arguments) -> None:
        self._start("task", arguments["request"], arguments)

    async def start_item(self, arguments: Arguments) -> None:
        text = arguments["request"].strip()
        self._start("task", text, arguments, item=text if text.startswith("I-") and len(text.split()) == 1 else None)

    async def start_chat(self, arguments: Arguments) -> None:
        self._start("chat", arguments["prompt"], arguments)

    async def start_ask(self, arguments: Arguments) -> None:
        self._start("ask", arguments["question"], arguments)

    def _start(self, kind: RunKind, request: str, arguments: Arguments, item: str | None = None) -> None:
        self._refuse_if_live()
        options = run_options(arguments)
        options.item, options.from_edits = item, (kind == "task" and self._from_edits) or None
        self._session.send(StartRun(kind, request, options), self._line)

    async def resume_run(self, arguments: Arguments) -> None:
        self._refuse_if_live()
        state = self._session.state
        name = arguments["run"] or (state.id if state else None)
        run_id = await asyncio.to_thread(RunStore(self._session.repo).find, name)
        self._session.send(ResumeRun(run_id, options=run_options(arguments)), self._line)

    async def open_run(self, arguments: Arguments) -> str | None:
        found = await asyncio.to_thread(look_up_run, self._session.repo, arguments["run"])
        remark = self._remark_on_leaving() if self._session.state and self._session.state.id != found[0].id else None
        self._session.open(*found)
        return remark

    async def leave_run(self, _: Arguments) -> str | None:
        remark = self._remark_on_leaving()
        self._session.open(None)
        return remark

    async def stop_run(self, _: Arguments) -> str | None:
        if not self._session.is_live:
            return "Nothing is running."
        self._session.send(Stop())
        return None

    async def show_help(self, _: Arguments) -> None:
        self._app.push_screen(Browser("Help", help_lines()))

    async def quit(self, _: Arguments) -> None:
        self._app.exit()

    def _refuse_if_live(self) -> None:
        if self._session.is_live:
            raise ForgeError("A run is going.", "Stop it with Esc, or leave it going with /new.")

    def _remark_on_leaving(self) -> str | None:
        state = self._session.state
        if state and state.status == "running":
            return f"That run keeps going. To come back to it: /show {state.id.rpartition('-')[2]}"
        return None
