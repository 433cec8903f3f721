"""Whole runs with a scripted model: in this process, or through the installed command."""

import asyncio
import json
import os
import subprocess
import sys

from forge_tui.engine.engine import Engine
from forge_tui.journal import events as ev
from forge_tui.journal.orders import ResumeRun, StartRun
from forge_tui.journal.questions import Answer
from forge_tui.providers.scripted import ScriptedModel, call, say

__all__ = ["BUGGY", "CHECK", "DONE", "FIX", "Forge", "call", "command_line", "say", "write"]

# A check that starts in milliseconds, for tests that are not about test runners.
BUGGY = {"answer.txt": "41\n", "check.sh": "grep -qx 42 answer.txt\n"}
CHECK = "sh check.sh"
DONE = call(
    "submit", outcome="done", title="fix: give the right answer", summary="It was one short.", body="It was one short."
)
FIX = call("edit_file", path="answer.txt", old_text="41", new_text="42")


def write(path, content):
    return call("write_file", path=path, content=content)


class Forge:
    """`state = await Forge(repo, [[FIX, DONE]]).run(checks=[CHECK], ship="merge")`

    With `answers`, a person is there and gives them in turn: a choice, an `Answer`, or a function of the question
    that returns one; "later" leaves it open. `events` has all that was emitted, and `watch(event)` is called with each.
    """

    def __init__(self, repo, replies, *, answers=None, watch=None):
        self.events = []
        self._answers, self._watch = list(answers or []), watch
        self.engine = Engine(repo.root, self._open, attended=answers is not None, model=ScriptedModel(replies))

    @property
    def state(self):
        return self.engine.run.state

    def seen(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    async def run(self, request="Fix the answer", kind="task", route="small", **options):
        return await self.until_rest(StartRun(kind, request, ev.Options(route=route, **options)))

    async def resume(self, text="", run_id="", **options):
        return await self.until_rest(ResumeRun(run_id, text, ev.Options(**options)))

    def order(self, order):
        """From a watcher, as a cockpit would."""
        self.ordering = asyncio.ensure_future(self.engine.handle_order(order))

    async def until_rest(self, order):
        await self.engine.handle_order(order)
        await asyncio.wait_for(self.engine.wait_idle(), 240)
        fault = self.engine.run.folder / "error.txt"
        assert not fault.exists(), fault.read_text()
        return self.state

    def _open(self, _run):
        return self._notice

    def _notice(self, event, _line):
        self.events.append(event)
        if self._watch:
            self._watch(event)
        if isinstance(event, ev.Asked):
            asyncio.get_running_loop().call_soon(self._answer, event.question)

    def _answer(self, question):
        """A person who has nothing more to say stops the run."""
        answer = self._answers.pop(0) if self._answers else None
        answer = answer(question) if callable(answer) else answer
        if answer == "later":
            return None
        if not answer:
            return self.engine.stop()
        return self.engine.run.answer(question.id, Answer(answer) if isinstance(answer, str) else answer)


def own_tracebacks(output):
    """Returns the lines that open a traceback, except in a check's output, which the gate quotes behind a bar."""
    return [line for line in output.splitlines() if "Traceback" in line and not line.startswith("  │ ")]


def command_line(folder, *args, env=None, **popen):
    """The finished process. With `--json`, `.result` is what it printed."""
    done = subprocess.run(
        [sys.executable, "-P", "-m", "forge_tui", *args],
        cwd=folder,
        env=os.environ | (env or {}),
        capture_output=True,
        text=True,
        timeout=120,
        **{"stdin": subprocess.DEVNULL} | popen,
    )
    assert not own_tracebacks(done.stderr), done.stderr
    done.result = json.loads(done.stdout) if "--json" in args and done.stdout else None
    return done
