"""Driving a run in this process, until it rests."""

import asyncio
import gc
import sys
import termios
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path

from forge_tui.base.errors import ForgeError
from forge_tui.pipeline.engine import Engine
from forge_tui.pipeline.host import hosted_engine
from forge_tui.plain.progress import Progress, print_event
from forge_tui.runs import events as ev
from forge_tui.runs.live import LiveRun, Watcher
from forge_tui.runs.orders import GiveAnswer, Order
from forge_tui.runs.questions import Answer, Question
from forge_tui.runs.state import RunState

Person = Callable[[Question, RunState], Awaitable[Answer]]


def has_terminal() -> bool:
    return all(stream and stream.isatty() for stream in (sys.stdin, sys.stderr))


def drive(
    folder: Path, order: Order, person: Person | None, *, to_stderr: bool = True, events: bool = False
) -> RunState:
    return asyncio.run(_drive(folder, order, person, to_stderr, events))


async def _drive(folder: Path, order: Order, person: Person | None, to_stderr: bool, events: bool) -> RunState:
    asking: dict[str, asyncio.Task[None]] = {}

    def watch(run: LiveRun) -> Watcher:
        progress = print_event if events else Progress(run.state, to_stderr=to_stderr)

        def notice(event: ev.Event, line: bytes) -> None:
            progress(event, line)
            for answered in asking.keys() - run.state.questions.keys():
                asking.pop(answered).cancel()
            if person and not asking and (question := run.state.question):
                asking[question.id] = asyncio.create_task(_relay(engine, person, question, run.state))

        return notice

    async with hosted_engine(folder, attended=person is not None, watch=watch) as (engine, _):
        await engine.obey(order)
        gc.freeze()
        gc.enable()
        await engine.finish()
    if not engine.run:
        raise ForgeError("Stopped before the run began.", "Nothing was changed.")
    return engine.run.state


async def _relay(engine: Engine, person: Person, question: Question, state: RunState) -> None:
    """Whatever keeps the answer from coming, the run pauses and keeps its work."""
    with suppress(EOFError, OSError, termios.error, ForgeError):
        await engine.obey(GiveAnswer(question.id, await person(question, state)))
        return
    engine.stop()
