"""Takes orders and drives one run at a time. It knows no screen, only watchers."""

import asyncio
import traceback
from collections.abc import Awaitable, Callable
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

from forge_tui.agent.mcp.servers import McpServers
from forge_tui.base.errors import ForgeError, Pause, is_disk_full
from forge_tui.base.git import find_repo
from forge_tui.base.next_step import NextStep
from forge_tui.base.redaction.redactor import redactor_of
from forge_tui.base.redaction.secret_names import is_redacted
from forge_tui.base.text import one_line
from forge_tui.base.threads import in_thread
from forge_tui.engine.admission import AdmittedRun, admit_run, check_route
from forge_tui.engine.agent_file_trust import allowed_agent_files
from forge_tui.engine.follow_ups import order_for_follow_up
from forge_tui.engine.mcp_trust import allowed_mcp_servers
from forge_tui.engine.user_hooks import UserHookRunner
from forge_tui.history.cache_sync import cache_runs
from forge_tui.journal import events as ev
from forge_tui.journal.live_run import EventWatcher, LiveRun
from forge_tui.journal.orders import (
    ChangeOptions,
    GiveAnswer,
    OpeningOrder,
    Order,
    Replan,
    Reroute,
    ResumeRun,
    Rewind,
    StartRun,
    Steer,
    Stop,
)
from forge_tui.journal.questions import Answer, ShipOffer
from forge_tui.journal.store import RunStore
from forge_tui.pipeline.chat import run_chat
from forge_tui.pipeline.context import RunContext
from forge_tui.pipeline.model_selection import set_up_providers
from forge_tui.pipeline.review.any_change import run_review
from forge_tui.pipeline.routing.dispatch import run_request
from forge_tui.pipeline.setup import ask_for_trust
from forge_tui.pipeline.shipping.pull_requests import prepare_order, pull_request_delivery
from forge_tui.providers import Provider


class Engine:
    """Drives one run at a time.

    `on_open` is called with each run that is taken up, before its first new event, and returns its watcher.
    """

    def __init__(
        self,
        folder: Path,
        on_open: Callable[[LiveRun], EventWatcher],
        *,
        attended: bool,
        socket: str = "",
        model: Provider | None = None,
    ) -> None:
        self.run: LiveRun | None = None
        self._folder, self._on_open, self._attended, self._socket = folder, on_open, attended, socket
        self._model = model
        self._servers, self._hooks = McpServers(), UserHookRunner()
        self._taken_up: dict[str, RunStore] = {}
        self._driving: asyncio.Task[None] | None = None
        self._one_at_a_time = asyncio.Lock()

    @property
    def is_busy(self) -> bool:
        return bool(self._driving and not self._driving.done())

    async def handle_order(self, order: Order) -> None:
        """Returns once the order is taken. A `ForgeError` means that it was refused, and nothing was recorded."""
        async with self._one_at_a_time:
            match order:
                case StartRun() | ResumeRun() | Replan() | Rewind():
                    await self._take_up(order)
                case Reroute():
                    await self._reroute(order.route)
                case Steer():
                    await self._steer(order.text)
                case GiveAnswer() if self.run and self.is_busy:
                    self.run.answer(order.question_id, order.answer)
                case ChangeOptions() if self.run and self.is_busy:
                    self.run.emit(ev.OptionsChanged(order.options))
                case Stop():
                    self.stop()

    def stop(self) -> None:
        # A second stop would cut short the saving that the first one began.
        if self._driving and not self._driving.cancelling():
            self._driving.cancel()

    async def wait_idle(self) -> None:
        """Returns when no run is live."""
        while self._driving and not self._driving.done():
            await asyncio.wait([self._driving])

    async def finish(self) -> None:
        """Returns when no run is live, and none is about to be given another route."""
        while self.is_busy:
            await self.wait_idle()
            async with self._one_at_a_time:
                pass

    async def close(self) -> None:
        self.stop()
        await self.wait_idle()
        await asyncio.gather(self._hooks.close(), self._servers.close())
        if self._model:
            await self._model.close()
        for run_id, store in self._taken_up.items():
            await in_thread(cache_runs, store, [run_id])

    async def _reroute(self, route: str) -> None:
        if not self.run:
            raise ForgeError("No run is open.", "Name the route as you start one: /run WORDS --route R")
        state = self.run.state
        options = state.options.updated(ev.Options(route=route))
        await in_thread(check_route, await in_thread(find_repo, self._folder), state, options)
        self.stop()
        await self.wait_idle()
        await self._take_up(ResumeRun(state.id, options=ev.Options(route=route)))

    async def _steer(self, text: str) -> None:
        if self._driving and self._driving.cancelling():
            await self.wait_idle()
        if not self.run:
            raise ForgeError("No run is open, so there is nothing to steer.", "Send it again to start a task.")
        question, task = self.run.state.question, self.run.state.task
        if task and task.kind == "loose" and task.shipped:
            raise ForgeError("That task has just shipped.", "Send it again to start a new one.")
        if not self.is_busy:
            await self._take_up(ResumeRun(self.run.state.id, text))
        elif isinstance(question, ShipOffer) and task and task.kind == "loose":
            self.run.answer(question.id, Answer("revise", text))
        else:
            self.run.emit(ev.Steered(text))

    async def _take_up(self, order: OpeningOrder) -> None:
        if self.is_busy:
            raise ForgeError("A run is already going here.", "Stop it first, or wait for it to finish.")
        repo = await in_thread(find_repo, self._folder)
        if isinstance(order, ResumeRun) and order.options.at_prompt:
            order = await in_thread(order_for_follow_up, repo, order)
        if isinstance(order, StartRun):
            order = await prepare_order(repo, order)
        with ExitStack() as held:
            redactor = redactor_of(repo.root)
            learning = asyncio.create_task(in_thread(redactor.learn_secret_files))
            try:
                admitted = await in_thread(
                    admit_run, repo, order, held, self._socket, self._model, attended=self._attended
                )
            finally:
                await learning
            if not admitted.options.demo:
                self._model = admitted.model  # Its connection stays open for the next turn.
            attended = self._attended and not admitted.options.headless
            run = self.run = LiveRun(admitted.folder, admitted.state, attended=attended, redactor=redactor)
            held.callback(run.close)
            self._taken_up[run.state.id] = RunStore(repo)
            run.watchers.append(self._on_open(run))
            for event in admitted.opening:
                run.emit(event)
            if isinstance(order, StartRun) and is_redacted(run.state.request):
                run.notice_once("The request holds what looks like a secret. It is not recorded, or shown to a model.")
            work = partial(_work, run, admitted, self._servers, self._hooks)
            self._driving = asyncio.create_task(_drive(run, work, held.pop_all()))
        await asyncio.sleep(0)  # A task that is cancelled before it has begun would record no ending.


async def _drive(run: LiveRun, work: Callable[[], Awaitable[None]], held: ExitStack) -> None:
    with held:
        try:
            await work()
            ending: ev.Event = ev.RunCompleted()
        except (asyncio.CancelledError, Exception) as halt:
            ending = _ending_for(halt, run)
        try:
            run.emit(ending)
        except OSError as error:
            run.show(_ending_for(error, run))


async def _work(run: LiveRun, admitted: AdmittedRun, servers: McpServers, hooks: UserHookRunner) -> None:
    state = run.state
    hooks.follow(run, admitted.setup.prefs.hooks)
    setup = await set_up_providers(run, await ask_for_trust(run, admitted.setup), admitted.model)
    hooks.follow(run, setup.prefs.hooks)
    servers.use(await allowed_mcp_servers(run, setup), setup.repo.root, setup.prefs.mcp)
    setup = setup._replace(agent_files=await allowed_agent_files(run, setup.repo.root))
    run_context = RunContext(run, setup, admitted.model, servers)
    is_checked, kind = isinstance(admitted.opening[0], ev.RunStarted), None
    while kind != state.kind:  # A request can turn out to be a question, and a question can lead to a task.
        kind = state.kind
        if state.is_talk:
            await run_chat(run_context)
        elif state.kind == "review":
            await run_review(run_context)
        else:
            async with pull_request_delivery(run, setup, resumed=not is_checked):
                await run_request(run_context)
    if state.steers:
        run.emit(ev.Noticed("No agent was left to read your last words. Send them again to start a task.", "warn"))


def _ending_for(halt: BaseException, run: LiveRun) -> ev.RunPaused | ev.RunFailed:
    resume = f"`{NextStep('resume', run.state.id)}`"
    while isinstance(halt, ExceptionGroup):
        halt = halt.exceptions[0]
    match halt:
        case asyncio.CancelledError():
            return ev.RunPaused("needs_user_decision", "Stopped. All work is kept.", f"Carry on with {resume}.")
        case ForgeError():
            cause = halt.cause if isinstance(halt, Pause) else "environment"
            return ev.RunPaused(cause, halt.message, halt.next_step or f"Fix that, then run {resume}.")
        case OSError() if is_disk_full(halt):
            return ev.RunPaused("environment", "The disk is full.", f"Free some space, then run {resume}.")
        case OSError():
            return ev.RunPaused("environment", f"The system refused: {halt}.", f"Fix that, then run {resume}.")
    details = run.folder / "error.txt"
    with suppress(OSError):
        details.write_text(run.redactor.hide("".join(traceback.format_exception(halt))), encoding="utf-8")
    return ev.RunFailed(
        f"forge-tui has a fault: {type(halt).__name__}: {one_line(str(halt), 300)}",
        f"Your work is kept; try {resume}. The details are in {details}.",
    )
