"""Turns what the paired chat sends into orders for engines."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from telegram import Message, Update

from forge_tui.base.errors import ForgeError
from forge_tui.base.git import Repo
from forge_tui.client.run_client import RunClient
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


async def serve(repo: Repo, api: BotApi, tell: Callable[[str], None], *, pair: bool) -> None:
    """Pairs a chat and serves it until cancelled, which leaves every run going. `tell` prints in the terminal."""
    identity = await api.identity()
    pairing, updates = Pairing(identity.id, afresh=pair), api.updates()
    await api.drop_waiting_updates()
    if not pairing.chat:
        tell(f"Within {MINUTES} minutes, send this to @{identity.username} in a private chat: /pair {pairing.code}")
    while not pairing.chat:
        await _try_pairing(api, pairing, await anext(updates))
    tell(f"@{identity.username} is listening to the paired chat. Ctrl+C stops it, and leaves runs going.")
    try:
        async with asyncio.TaskGroup() as tasks:
            chat = PairedChat(api, pairing.chat, tasks, tell)
            chat.say(f"Listening in {repo.root.name}. Nothing that was sent before now is acted on.\n{messages.HELP}")
            bot = _Bot(repo, api, chat, tasks)
            await bot.find_live_runs()
            tasks.create_task(bot.poll_live_runs())
            async for update in updates:
                await bot.handle_update(update)
    except* (ForgeError, OSError) as errors:
        raise errors.exceptions[0] from None


async def _try_pairing(api: BotApi, pairing: Pairing, update: Update) -> None:
    if (message := update.message) and message.chat.type == "private":
        command, _, code = (message.text or "").partition(" ")
        if command.lower() == "/pair" and not pairing.offer(message.chat.id, code):
            with suppress(UndeliveredError):
                await api.send(message.chat.id, "That is not the code.")


class _Bot:
    """Handles the paired chat's messages and button presses, and follows every live run."""

    def __init__(self, repo: Repo, api: BotApi, chat: PairedChat, tasks: asyncio.TaskGroup) -> None:
        self._repo, self._store, self._api, self._chat, self._tasks = repo, RunStore(repo), api, chat, tasks
        self._followers: list[TelegramRunFollower] = []

    async def handle_update(self, update: Update) -> None:
        # A private chat has the id of its one user.
        chat, user = update.effective_chat, update.effective_user
        if not (chat and user and chat.id == user.id == self._chat.id):
            return
        if press := update.callback_query:
            give = self._chat.by_button.get(press.data or "")
            self._chat.acknowledge(press.id, "Answered." if give and give() else _CLOSED)
        elif update.message:
            try:
                await self._handle_message(update.message)
            except (ForgeError, OSError) as error:
                self._chat.say(str(error))

    async def poll_live_runs(self) -> None:
        while True:
            await asyncio.sleep(_LOOK_EVERY_SECONDS)
            await self.find_live_runs()

    async def find_live_runs(self) -> None:
        """Follows the runs that were started elsewhere, or before this process."""
        for run_id in await asyncio.to_thread(self._store.live_ids):
            with suppress(ForgeError, OSError):  # It has just ended.
                if self._may_attach(run_id) and (holder := self._store.holder(run_id)):
                    state = await asyncio.to_thread(self._store.load, run_id)
                    if state.status == "running" and self._may_attach(run_id):
                        self._follow(RunClient(self._repo.root, holder.socket, state), state)

    def _may_attach(self, run_id: str) -> bool:
        """Whether that run is surely not followed yet. A run of ours that has no id yet might be that one."""
        return all(follower.state.id not in ("", run_id) for follower in self._followers)

    async def _handle_message(self, message: Message) -> None:
        text = (message.text or "").strip()
        if not text:
            raise ForgeError("Only text is understood.")
        if self._api.holds_token(text):
            raise ForgeError("That message holds the bot's token, so it goes no further.", "Send it without.")
        if text.startswith("/"):
            await self._handle_command(text.lower().split())
        elif message.reply_to_message:
            shown = self._chat.by_message.get(message.reply_to_message.message_id)
            choice = _WORDS_MEAN.get(type(shown.question), "reject") if shown else "reject"
            if not (shown and shown.give(shown.question, Answer(choice, text))):
                raise ForgeError("That is not an open question.", "To start a run, send the words without replying.")
            self._chat.say(f"Answered: {choice}")
        else:
            self._start(StartRun("task", text), RunState(request=text))
            self._chat.say("Starting.")

    async def _handle_command(self, words: list[str]) -> None:
        await self.find_live_runs()
        match words:
            case ["/status"] if self._followers:
                self._chat.say("\n\n".join(messages.status_message(follower.state) for follower in self._followers))
            case ["/status", *name] if len(name) < 2:
                follower, state = await self._find(name)
                self._chat.say(messages.status_message(state) if follower else messages.report_message(state))
            case ["/stop", *name] if len(name) < 2:
                follower, state = await self._find(name)
                if not follower:
                    raise ForgeError(f"{messages.run_name(state)} is not going.")
                follower.client.send(Stop())
            case ["/route", route, *name] if len(name) < 2:
                follower, state = await self._find(name)
                if follower:
                    follower.reroute(route)
                else:
                    self._resume(state, Options(route=route))
            case ["/resume", *name] if len(name) < 2:
                follower, state = await self._find(name)
                if follower:
                    raise ForgeError(f"{messages.run_name(state)} is going already.")
                self._resume(state, Options())
            case _:
                self._chat.say(messages.HELP)

    async def _find(self, names: list[str]) -> tuple[TelegramRunFollower | None, RunState]:
        """Returns a run, and its follower if it is live. With no name, it is the one live run, or else the latest."""
        if not names and len(self._followers) > 1:
            live = " ".join(messages.run_name(follower.state) for follower in self._followers if follower.state.id)
            raise ForgeError(f"Several runs are going: {live}", "Add the name of one.")
        if not names and self._followers:
            return self._followers[0], self._followers[0].state
        run_id = await asyncio.to_thread(self._store.find, "".join(names).strip("[]"))
        follower = next((follower for follower in self._followers if follower.state.id == run_id), None)
        return follower, follower.state if follower else await asyncio.to_thread(self._store.load, run_id)

    def _resume(self, state: RunState, options: Options) -> None:
        if state.status == "completed":
            raise ForgeError(f"{messages.run_name(state)} is finished.", "Send a new request for any further change.")
        self._start(ResumeRun(state.id, options=options), state)
        self._chat.say(f"{messages.run_name(state)} Resuming.")

    def _start(self, order: StartRun | ResumeRun, known: RunState) -> None:
        client = RunClient(self._repo.root)
        client.send(order)
        self._follow(client, known)

    def _follow(self, client: RunClient, known: RunState) -> None:
        follower = TelegramRunFollower(self._chat, client, known)
        self._followers.append(follower)
        self._tasks.create_task(follower.follow()).add_done_callback(lambda _: self._followers.remove(follower))
