"""The user's commands on a run's events. They only watch: a run never waits for one or fails by one."""

import asyncio
import shlex
import tempfile
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import msgspec

from forge_tui.base.child_env import child_environment
from forge_tui.base.files import tail_of
from forge_tui.base.text import one_line
from forge_tui.journal import events as ev
from forge_tui.journal.live_run import LiveRun
from forge_tui.journal.state import RunState
from forge_tui.prefs.schema import HookPrefs
from forge_tui.present.result import last_answer
from forge_tui.sandbox.process_groups import ProcessGroups

_WAIT_AT_EXIT_SECONDS = 3
_OUTPUT_TAIL_BYTES = 300


class UserHookRunner:
    """Starts the user's hook commands for one engine. It sees only new events, so a resumed run replays none."""

    def __init__(self) -> None:
        self._run: LiveRun | None = None
        self._hooks = HookPrefs()
        self._groups: ProcessGroups | None = None
        self._pending: dict[asyncio.Task[None], str] = {}
        self._locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)  # A command gets its events in order.
        self._reported: set[str] = set()

    def follow(self, run: LiveRun, hooks: HookPrefs) -> None:
        """Watches the run for these hooks. Call it again when trust has changed the hooks."""
        if run is not self._run:
            run.watchers.append(lambda event, _: self._notice(run.state, event))
        if not self._run or run.state.id != self._run.state.id:
            self._reported.clear()
        self._run, self._hooks = run, HookPrefs() if run.state.options.isolated else hooks

    async def close(self) -> None:
        try:
            if self._pending:
                await asyncio.wait(self._pending, timeout=_WAIT_AT_EXIT_SECONDS)
        finally:
            for task, command in list(self._pending.items()):
                if task.cancel():
                    self._report(command, "was still running when forge-tui ended")
            await asyncio.gather(*self._pending, return_exceptions=True)
            groups, self._groups = self._groups, None
            if groups:
                await groups.close()

    def _notice(self, state: RunState, event: ev.Event) -> None:
        if event.transient or not (occasion := _hook_payload(state, event)):
            return
        name, details = occasion
        for command in getattr(self._hooks, name):
            about = {"event": name, "at": event.at, "run_id": state.id, "request": state.request, "root": state.root}
            line = msgspec.json.encode(about | details) + b"\n"
            task = asyncio.create_task(self._fire(command, Path(state.root), line))
            self._pending[task] = command
            task.add_done_callback(self._pending.pop)

    async def _fire(self, command: str, root: Path, line: bytes) -> None:
        async with self._locks[command]:
            try:
                trouble = await self._execute(command, root, line)
            except (OSError, ValueError) as error:
                trouble = f"could not start: {error}"
        if trouble:
            self._report(command, trouble)

    async def _execute(self, command: str, root: Path, line: bytes) -> str:
        """Runs one hook, and returns what went wrong, if anything.

        The event comes from a file, so a hook need not read it.
        """
        groups = self._groups = self._groups or ProcessGroups()
        seconds = self._hooks.timeout_ms / 1000
        with tempfile.NamedTemporaryFile(dir=groups.scratch) as given, tempfile.TemporaryFile() as printed:
            Path(given.name).write_bytes(line)
            script = f"exec <{shlex.quote(given.name)}; {command}"
            process = groups.start(["bash", "-c", script], root, child_environment(), printed.fileno())
            code = await groups.wait(process, seconds, keep_children=True)
            said = one_line(tail_of(printed.fileno(), _OUTPUT_TAIL_BYTES), _OUTPUT_TAIL_BYTES)
        if code is None:
            return f"was ended after {seconds:g} s (hooks.timeout_ms)"
        if not code:
            return ""
        return f"exited with {code}: {said}" if said else f"exited with {code}"

    def _report(self, command: str, trouble: str) -> None:
        if self._run and command not in self._reported:
            self._reported.add(command)
            text = f"The hook `{one_line(command, 60)}` {trouble.rstrip('.')}."
            if self._run.state.status != "running":  # Its journal is closed.
                self._run.show(ev.Noticed(text, "warn"))
                return
            with suppress(OSError):
                self._run.notice_once(text)


def _hook_payload(state: RunState, event: ev.Event) -> tuple[str, dict[str, object]] | None:
    """Returns the key of the hooks that are due, and what they are told."""
    match event:
        case ev.ToolFinished() if event.result is not None:
            return "unit_finished", _about_unit(state.units[event.unit].started, event.result)
        case ev.RunCompleted() if state.is_talk and state.unit:
            return "unit_finished", _about_unit(state.unit.started, {"answer": last_answer(state)})
        case ev.Asked():
            return "approval_needed", {"question": event.question}
        case ev.Shipped() if state.tasks[event.task].kind in ("loose", "slice"):
            task = state.tasks[event.task]
            return "shipped", {
                "task": task.id,
                "title": task.title,
                "mode": event.mode,
                "commit": event.commit,
                "branch": event.branch or task.place.branch if event.mode == "branch" else task.place.target,
                "verification": task.report.verification if task.report else "unverified",
            }
        case ev.RunPaused() | ev.RunFailed():
            cause = event.cause if isinstance(event, ev.RunPaused) else "fault"
            return "paused", {"cause": cause, "message": event.message, "next_step": event.next_step}
    return None


def _about_unit(unit: ev.UnitStarted, result: ev.Json) -> dict[str, object]:
    return {"task": unit.task, "unit": unit.unit, "role": unit.role, "result": result}
