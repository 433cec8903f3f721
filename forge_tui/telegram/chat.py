"""Sends messages to the paired chat, and remembers the questions that it has been shown."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable
from functools import partial
from typing import NamedTuple

from forge_tui.journal.questions import Answer, Choice, Question
from forge_tui.telegram.bot_api import BotApi, UndeliveredError

AnswerCallback = Callable[[Question, Answer], bool]  # False if that question is no longer open.


class ShownQuestion(NamedTuple):
    question: Question
    give: AnswerCallback


class PairedChat:
    """Sends to the paired chat in the background, so that a rate limit never holds up a /stop."""

    def __init__(self, api: BotApi, chat_id: int, tasks: asyncio.TaskGroup, warn: Callable[[str], None]) -> None:
        self.id = chat_id
        self.by_message: dict[int, ShownQuestion] = {}
        # A button holds only a random key, so an old one can never answer a newer question.
        self.by_button: dict[str, Callable[[], bool]] = {}
        self._api, self._tasks, self._warn = api, tasks, warn

    def say(self, text: str) -> None:
        self._tasks.create_task(self._deliver(lambda: self._api.send(self.id, text)))

    def ask(self, shown: ShownQuestion, text: str, choices: list[Choice]) -> None:
        keys = {choice: secrets.token_urlsafe(12) for choice in choices}
        self.by_button |= {key: partial(shown.give, shown.question, Answer(choice)) for choice, key in keys.items()}

        async def send() -> None:
            messages = await self._api.send(self.id, text, {choice.capitalize(): key for choice, key in keys.items()})
            self.by_message |= dict.fromkeys(messages, shown)

        self._tasks.create_task(self._deliver(send))

    def acknowledge(self, press: str, text: str) -> None:
        self._tasks.create_task(self._deliver(lambda: self._api.acknowledge(press, text)))

    async def _deliver(self, call: Callable[[], Awaitable[object]]) -> None:
        try:
            await call()
        except UndeliveredError as error:
            self._warn(error.message)
