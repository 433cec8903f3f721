"""Telegram's Bot API. Waiting and retrying end here, and so does the token: no error that leaves holds it."""

import logging
import os
import re
from asyncio import Lock, sleep
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from functools import partial
from itertools import count
from typing import TypeVar

from telegram import Bot, InlineKeyboardButton, InlineKeyboardMarkup, LinkPreviewOptions, Update, User
from telegram.error import BadRequest, Conflict, Forbidden, InvalidToken, RetryAfter, TelegramError
from telegram.request import HTTPXRequest

from forge_tui.base.errors import ForgeError
from forge_tui.base.http import tls_context
from forge_tui.base.network import proxy_for
from forge_tui.base.redaction.redactor import Redactor
from forge_tui.base.text import one_line

T = TypeVar("T")
TOKEN_VARIABLE, URL_VARIABLE = "FORGE_TUI_TELEGRAM_TOKEN", "FORGE_TUI_TELEGRAM_URL"
# A message holds 4,096 characters, of which an emoji counts as two.
MESSAGE_CHARACTERS = 2048
_POLL_SECONDS = 25
_LONGEST_WAIT = 60
_HEARD = (Update.MESSAGE, Update.CALLBACK_QUERY)
_GET_TOKEN = f"Get one from @BotFather in Telegram, and set {TOKEN_VARIABLE}."


class UndeliveredError(ForgeError):
    """Telegram will not take this one call. Others may succeed."""


class BotApi:
    """Calls Telegram, and tells `warn` of every wait. It takes the token out of the environment of children."""

    def __init__(self, warn: Callable[[str], None], redactor: Redactor | None = None) -> None:
        self._redactor = redactor or Redactor()
        token = os.environ.pop(TOKEN_VARIABLE, "").strip()
        address = os.environ.get(URL_VARIABLE, "").strip().rstrip("/") or "https://api.telegram.org"
        if not re.fullmatch(r"[0-9]+:[A-Za-z0-9_-]+", token):
            raise ForgeError(f"{TOKEN_VARIABLE} {'is no bot token' if token else 'is not set'}.", _GET_TOKEN)
        if not re.fullmatch(r"https?://[^\s{}]+", address, re.IGNORECASE):
            raise ForgeError(f"{URL_VARIABLE} is not an http or https address.", "Correct or unset it.")
        logging.getLogger("telegram").addHandler(logging.NullHandler())  # It logs pages that may quote the URL.
        os.environ["PTB_TIMEDELTA"] = "1"  # Otherwise the library warns at every rate limit.
        self._secret, self._warn, self._has_answered = token.partition(":")[2], warn, False
        proxy = proxy_for(address)
        network = {"verify": tls_context(), "trust_env": False}  # The library has its own HTTP client.
        self._request = HTTPXRequest(proxy=proxy.url if proxy else None, httpx_kwargs=network)
        self._bot = Bot(token, f"{address}/bot", request=self._request, get_updates_request=self._request)
        self._offset: int | None = None
        self._in_order = Lock()

    async def close(self) -> None:
        await self._request.shutdown()

    def holds_token(self, text: str) -> bool:
        return self._secret in text

    async def identity(self) -> User:
        return await self._call(self._bot.get_me)

    async def drop_waiting_updates(self) -> None:
        """Skips the updates that are waiting. They may be a day old, or have been acted on already."""
        for last in await self._call(partial(self._bot.get_updates, -1, allowed_updates=_HEARD)):
            self._offset = last.update_id + 1

    async def updates(self) -> AsyncIterator[Update]:
        while True:
            poll = partial(self._bot.get_updates, self._offset, timeout=_POLL_SECONDS, allowed_updates=_HEARD)
            for update in await self._call(poll):
                self._offset = update.update_id + 1
                yield update

    async def send(self, chat: int, text: str, buttons: Mapping[str, str] | None = None) -> list[int]:
        """Sends plain text in as many messages as it takes, and returns their ids. The last has the buttons."""
        row = [InlineKeyboardButton(label, callback_data=data) for label, data in (buttons or {}).items()]
        keyboard = InlineKeyboardMarkup([row]) if row else None
        send = partial(self._bot.send_message, chat, link_preview_options=LinkPreviewOptions(is_disabled=True))
        text = self._redactor.hide_words(text)
        parts = [text[at : at + MESSAGE_CHARACTERS] for at in range(0, len(text), MESSAGE_CHARACTERS)]
        *earlier, last = filter(str.strip, parts)
        async with self._in_order:
            sent = [await self._call(partial(send, part)) for part in earlier]
            sent.append(await self._call(partial(send, last, reply_markup=keyboard)))
        return [message.message_id for message in sent]

    async def acknowledge(self, press: str, text: str) -> None:
        await self._call(partial(self._bot.answer_callback_query, press, text))

    async def _call(self, method: Callable[[], Awaitable[T]]) -> T:
        for attempt in count():
            try:
                result = await method()
                break
            except TelegramError as error:
                wait, why = self._wait_after(error, attempt)
            self._warn(f"{why} Trying again in {wait:g} s.")
            await sleep(wait)
        self._has_answered = True
        return result

    def _wait_after(self, error: TelegramError, attempt: int) -> tuple[float, str]:
        """Returns the seconds to wait after an error, and why. It raises if waiting would not help."""
        said = one_line(error.message.replace(self._secret, "[token]"), 300).rstrip(".:")
        match error:
            case RetryAfter(retry_after=wait):
                return wait if isinstance(wait, int) else wait.total_seconds(), "Telegram's rate limit was reached."
            case InvalidToken():
                raise ForgeError("Telegram did not accept the bot token.", _GET_TOKEN) from None
            case Conflict():
                next_step = "Stop the other program or delete the webhook. Each repository needs its own bot."
                raise ForgeError(f"Something else receives this bot's messages: {said}.", next_step) from None
            case BadRequest() | Forbidden():
                raise UndeliveredError(f"Telegram refused a call: {said}.") from None
        if not self._has_answered:
            next_step = f"Check your network, and {URL_VARIABLE} if you set it."
            raise ForgeError(f"Telegram cannot be reached: {said}.", next_step) from None
        return min(2**attempt, _LONGEST_WAIT), f"The connection to Telegram was lost: {said}."
