"""From what the paired chat sends to the orders that engines are given."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

from telegram import Message, Update

from forge_tui.base.errors import ForgeError
from forge_tui.base.git import Repo
from forge_tui.client.connection import EngineConnection
from forge_tui.journal.events import Options
from forge_tui.journal.orders import ResumeRun, StartRun, Stop
from forge_tui.journal.questions import Answer, Choice, Query, ShipOffer
from forge_tui.journal.state import RunState
from forge_tui.journal.store import RunStore
from forge_tui.telegram import messages
from forge_tui.telegram.bot_api import BotApi, UndeliveredError
from forge_tui.telegram.chat import PairedChat
from forge_tui.telegram.pairing import MINUTES, Pairing
from forge_tui.telegram.run_follower import TelegramRunFollower

_LOOK_EVERY_SECONDS = 5
_CLOSED = "That question is no longer open."
_WORDS_MEAN: dict[type, Choice] = {Query: "reply", ShipOffer: "revise"}


async def serve(repo: Repo, wire: BotApi, tell: Callable[[str], None], *, pair: bool) -> None:
    """Until it is cancelled, which leaves every run going. `tell` is for the terminal."""
    identity = await wire.identity()
    pairing, updates = Pairing(identity.id, afresh=pair), wire.updates()
    await wire.drop_waiting_updates()
    if not pairing.chat:
        tell(f"Within {MINUTES} minutes, send this to @{identity.username} in a private chat: /pair {pairing.code}")
    while not pairing.chat:
        await _try_pairing(wire, pairing, await anext(updates))
    tell(f"@{identity.username} is listening to the paired chat. Ctrl+C stops it, and leaves runs going.")
    try:
        async with asyncio.TaskGroup() as tasks:
            chat = PairedChat(wire, pairing.chat, tasks, tell)
            chat.say(f"Listening in {repo.root.name}. Nothing that was sent before now is acted on.\n{messages.HELP}")
            bot = _Bot(repo, wire, chat, tasks)
            await bot.find_live_runs()
            tasks.create_task(bot.poll_live_runs())
            async for update in updates:
                await bot.hear(update)
    except* (ForgeError, OSError) as errors:
        raise errors.exceptions[0] from None


async def _try_pairing(wire: BotApi, pairing: Pairing, update: Update) -> None:
    if (message := update.message) and message.chat.type == "private":
        command, _, code = (message.text or "").partition(" ")
        if command.lower() == "/pair" and not pairing.offer(message.chat.id, code):
            with suppress(UndeliveredError):
                await wire.send(message.chat.id, "That is not the code.")


class _Bot:
    def __init__(self, repo: Repo, wire: BotApi, chat: PairedChat, tasks: asyncio.TaskGroup) -> None:
        self._repo, self._store, self._wire, self._chat, self._tasks = repo, RunStore(repo), wire, chat, tasks
        self._watches: list[TelegramRunFollower] = []

    async def hear(self, update: Update) -> None:
        # A private chat has the id of its one user.
        chat, user = update.effective_chat, update.effective_user
        if not (chat and user and chat.id == user.id == self._chat.id):
            return
        if press := update.callback_query:
            give = self._chat.by_button.get(press.data or "")
            self._chat.acknowledge(press.id, "Answered." if give and give() else _CLOSED)
        elif update.message:
            try:
                await self._read(update.message)
            except (ForgeError, OSError) as error:
                self._chat.say(str(error))

    async def poll_live_runs(self) -> None:
        while True:
            await asyncio.sleep(_LOOK_EVERY_SECONDS)
            await self.find_live_runs()

    async def find_live_runs(self) -> None:
        """For runs that were started elsewhere, or before this process."""
        for run_id in await asyncio.to_thread(self._store.live_ids):
            with suppress(ForgeError, OSError):  # It has just ended.
                if self._may_attach(run_id) and (holder := self._store.holder(run_id)):
                    state = await asyncio.to_thread(self._store.load, run_id)
                    link = await EngineConnection.attach(holder.socket)
                    if state.status == "running" and self._may_attach(run_id):
                        self._watch(link, state, state.updated_at)
                    else:
                        link.close()

    def _may_attach(self, run_id: str) -> bool:
        """A run of ours that is yet to tell its id might be that one."""
        return all(watch.state.id not in ("", run_id) for watch in self._watches)

    async def _read(self, message: Message) -> None:
        text = (message.text or "").strip()
        if not text:
            raise ForgeError("Only text is understood.")
        if self._wire.holds_token(text):
            raise ForgeError("That message holds the bot's token, so it goes no further.", "Send it without.")
        if text.startswith("/"):
            await self._obey(text.lower().split())
        elif message.reply_to_message:
            shown = self._chat.by_message.get(message.reply_to_message.message_id)
            choice = _WORDS_MEAN.get(type(shown.question), "reject") if shown else "reject"
            if not (shown and shown.give(shown.question, Answer(choice, text))):
                raise ForgeError("That is not an open question.", "To start a run, send the words without replying.")
            self._chat.say(f"Answered: {choice}")
        else:
            await self._start(StartRun("task", text), RunState(request=text))
            self._chat.say("Starting.")

    async def _obey(self, words: list[str]) -> None:
        await self.find_live_runs()
        match words:
            case ["/status"] if self._watches:
                self._chat.say("\n\n".join(messages.status_message(watch.state) for watch in self._watches))
            case ["/status", *name] if len(name) < 2:
                watch, state = await self._find(name)
                self._chat.say(messages.status_message(state) if watch else messages.report_message(state))
            case ["/stop", *name] if len(name) < 2:
                watch, state = await self._find(name)
                if not watch:
                    raise ForgeError(f"{messages.run_name(state)} is not going.")
                watch.link.send(Stop())
            case ["/route", route, *name] if len(name) < 2:
                watch, state = await self._find(name)
                if watch:
                    watch.reroute(route)
                else:
                    await self._resume(state, Options(route=route))
            case ["/resume", *name] if len(name) < 2:
                watch, state = await self._find(name)
                if watch:
                    raise ForgeError(f"{messages.run_name(state)} is going already.")
                await self._resume(state, Options())
            case _:
                self._chat.say(messages.HELP)

    async def _find(self, names: list[str]) -> tuple[TelegramRunFollower | None, RunState]:
        """With no name, the one live run, or else the latest."""
        if not names and len(self._watches) > 1:
            live = " ".join(messages.run_name(watch.state) for watch in self._watches if watch.state.id)
            raise ForgeError(f"Several runs are going: {live}", "Add the name of one.")
        if not names and self._watches:
            return self._watches[0], self._watches[0].state
        run_id = await asyncio.to_thread(self._store.find, "".join(names).strip("[]"))
        watch = next((watch for watch in self._watches if watch.state.id == run_id), None)
        return watch, watch.state if watch else await asyncio.to_thread(self._store.load, run_id)

    async def _resume(self, state: RunState, options: Options) -> None:
        if state.status == "completed":
            raise ForgeError(f"{messages.run_name(state)} is finished.", "Send a new request for any further change.")
        await self._start(ResumeRun(state.id, options=options), state)
        self._chat.say(f"{messages.run_name(state)} Resuming.")

    async def _start(self, order: StartRun | ResumeRun, state: RunState) -> None:
        link = await EngineConnection.spawn(self._repo.root)
        link.send(order)
        self._watch(link, state, time.time())

    def _watch(self, link: EngineConnection, state: RunState, since: float) -> None:
        self._watches.append(watch := TelegramRunFollower(self._chat, link, state))
        self._tasks.create_task(watch.follow(since)).add_done_callback(lambda _: self._watches.remove(watch))
