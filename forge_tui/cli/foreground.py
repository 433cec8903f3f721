"""Driving a run in this process, until it rests."""

import asyncio
import gc
import sys
import termios
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path

from forge_tui.base.errors import ForgeError
from forge_tui.engine.engine import Engine
from forge_tui.engine.lifecycle import engine_with_signals
from forge_tui.journal import events as ev
from forge_tui.journal.live_run import EventWatcher, LiveRun
from forge_tui.journal.orders import GiveAnswer, Order
from forge_tui.journal.questions import Answer, Question
from forge_tui.journal.state import RunState
from forge_tui.plain.progress import ProgressLines, print_event

Person = Callable[[Question, RunState], Awaitable[Answer]]


def has_terminal() -> bool:
    return all(stream and stream.isatty() for stream in (sys.stdin, sys.stderr))


def run_in_foreground(
    folder: Path, order: Order, person: Person | None, *, to_stderr: bool = True, events: bool = False
) -> RunState:
    return asyncio.run(_drive(folder, order, person, to_stderr, events))


async def _drive(folder: Path, order: Order, person: Person | None, to_stderr: bool, events: bool) -> RunState:
    asking: dict[str, asyncio.Task[None]] = {}

    def watch(run: LiveRun) -> EventWatcher:
        progress = print_event if events else ProgressLines(run.state, to_stderr=to_stderr)

        def notice(event: ev.Event, line: bytes) -> None:
            progress(event, line)
            for answered in asking.keys() - run.state.questions.keys():
                asking.pop(answered).cancel()
            if person and not asking and (question := run.state.question):
                asking[question.id] = asyncio.create_task(_relay(engine, person, question, run.state))

        return notice

    async with engine_with_signals(folder, attended=person is not None, watch=watch) as (engine, _):
        await engine.handle_order(order)
        gc.freeze()
        gc.enable()
        await engine.finish()
    if not engine.run:
        raise ForgeError("Stopped before the run began.", "Nothing was changed.")
    return engine.run.state


async def _relay(engine: Engine, person: Person, question: Question, state: RunState) -> None:
    """Asks the person, and gives the engine the answer. If none comes, the run pauses and keeps its work."""
    with suppress(EOFError, OSError, termios.error, ForgeError):
        await engine.handle_order(GiveAnswer(question.id, await person(question, state)))
        return
    engine.stop()
