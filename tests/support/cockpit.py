"""Drives the cockpit as a person would, against a stand-in that speaks the engine's protocol."""

import asyncio
import socket
from contextlib import asynccontextmanager
from unittest.mock import patch

import msgspec
from textual import events

from forge_tui.client.connection import EngineConnection
from forge_tui.journal import events as ev
from forge_tui.journal.orders import Order
from forge_tui.ui.app.cockpit import CockpitApp
from forge_tui.ui.dialogs.card_dialog import CardDialog
from forge_tui.ui.state.repo_info import WelcomeInfo

RUN_ID = "20270102-1-abcd"
STAGES = ["execute", "gate", "ship"]


class CockpitDriver:
    def __init__(self, repo):
        self.repo = repo
        self.orders = []
        self.bells = 0
        self._linked = asyncio.Event()
        self._calls = 0

    async def spawn(self, _root):
        ours, theirs = socket.socketpair()
        reader, self._engine = await asyncio.open_unix_connection(sock=ours)
        self._reading = asyncio.create_task(self._read_orders(reader))
        self._linked.set()
        return EngineConnection(*await asyncio.open_unix_connection(sock=theirs))

    async def _read_orders(self, reader):
        async for line in reader:
            self.orders.append(msgspec.json.decode(line, type=Order))

    def ring(self):
        self.bells += 1

    async def emit(self, *events):
        await self._linked.wait()
        self._engine.write(b"".join(msgspec.json.encode(event) + b"\n" for event in events))

    def kill_engine(self):
        self._linked.clear()
        self._engine.close()

    async def begin(self, request="Fix the pagination", kind="task", **options):
        place = ev.TaskLocation(str(self.repo.root), self.repo.git("rev-parse", "HEAD"), "forge/fix", "main")
        await self.emit(
            ev.RunStarted(ev.FORMAT, RUN_ID, kind, request, str(self.repo.root), ev.Options(**options)),
            ev.RunConfigured("safe", 5, "bubblewrap", STAGES),
            ev.TaskStarted("T-1", request, place),
            ev.StageEntered("T-1", "execute"),
            ev.UnitStarted("u", "T-1", "executor", "claude-sonnet-5-6", "", []),
        )
        await self.sees(f"❯ {request[:20]}")

    async def reply(self, *blocks):
        await self.emit(ev.ModelReplied("u", "claude-sonnet-5-6", list(blocks), "end_turn", ev.Usage(), 0.07))

    async def say(self, text):
        await self.reply({"type": "text", "text": text})

    async def call(self, tool, arguments, **outcome):
        """Without an outcome, the call is left running. Returns its id."""
        self._calls += 1
        call = f"c{self._calls}"
        await self.reply({"type": "tool_use", "id": call, "name": tool, "input": arguments})
        await self.emit(ev.ToolStarted("u", call), *([ev.ToolFinished("u", call, **outcome)] if outcome else []))
        return call

    async def change(self, files):
        """Returns the task's new tree, leaving the checkout as it was."""
        self.repo.commit(files)
        tree = self.repo.git("rev-parse", "HEAD^{tree}")
        counts = [
            line.replace("-\t", "0\t", 2).split("\t")
            for line in self.repo.git("diff", "--numstat", "HEAD^").splitlines()
        ]
        self.repo.git("reset", "-q", "--hard", "HEAD^")
        changes = [ev.FileChange(path, added=int(added), removed=int(removed)) for added, removed, path in counts]
        await self.emit(ev.TreeChanged("T-1", tree, changes))
        return tree

    @property
    def strips(self):
        return self.app.screen._compositor.render_strips()

    @property
    def text(self):
        return "\n".join(strip.text.rstrip() for strip in self.strips)

    @property
    def state(self):
        return self.app.main.session.state

    @property
    def draft(self):
        return self.app.main.prompt.text

    async def until(self, condition):
        try:
            async with asyncio.timeout(60):
                while not condition():
                    await self.pilot.pause(0.01)
        except TimeoutError:
            raise AssertionError(f"It never happened. The screen:\n{self.text}") from None

    async def sees(self, *texts, but_not=()):
        def is_so():
            screen = self.text
            return all(text in screen for text in texts) and not any(text in screen for text in but_not)

        await self.until(is_so)

    async def order(self):
        await self.until(lambda: self.orders)
        return self.orders.pop(0)

    async def press(self, *keys):
        await self.pilot.press(*keys)

    async def dialog(self, *texts):
        """Waits until a dialog with those texts takes answers."""
        await self.until(lambda: isinstance(self.app.screen, CardDialog) and self.app.screen.guard.is_armed)
        await self.sees(*texts)

    async def send(self, text):
        self.app.screen.focused.insert(text)
        await self.press("enter")

    def _offset_of(self, text):
        y, line = next((y, line) for y, line in enumerate(self.text.split("\n")) if text in line)
        return line.index(text), y

    async def click(self, text):
        await self.pilot.click(offset=self._offset_of(text))

    async def click_as_terminal(self, text):
        """Clicks through the application, which Pilot passes by."""
        for kind in (events.MouseDown, events.MouseUp):
            self.app.post_message(kind(None, *self._offset_of(text), 0, 0, 1, False, False, False))
        await self.pilot.pause()


@asynccontextmanager
async def cockpit(repo, size=(120, 40), setup=None, **arguments):
    """`setup` stands for what the machine has, so that no screen depends on it."""
    driver = CockpitDriver(repo)
    with (
        patch.object(EngineConnection, "spawn", driver.spawn),
        patch("forge_tui.ui.app.question_presenter.IDLE_SECONDS", 0.05),
        patch.multiple("forge_tui.ui.dialogs.answer_guard", QUIET_SECONDS=0.01, HOLD_SECONDS=0.01),
        patch(
            "forge_tui.ui.app.main_screen.read_welcome_info", return_value=setup or WelcomeInfo("bubblewrap", [], [])
        ),
    ):
        driver.app = CockpitApp(repo.handle, **arguments)
        driver.app.bell = driver.ring
        async with driver.app.run_test(size=size, notifications=True) as driver.pilot:
            yield driver
    if driver._linked.is_set():
        driver.kill_engine()
