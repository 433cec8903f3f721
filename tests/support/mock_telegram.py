"""A loopback Bot API with the four methods that forge-tui calls. It refuses what the real one documents as wrong."""

import json
import threading
from collections import deque
from itertools import count
from urllib.parse import parse_qsl

from tests.support.loopback import Handler, Loopback

TOKEN = "4242:dummy-bot-token-for-tests"
BOT = {"id": 4242, "is_bot": True, "first_name": "Forge", "username": "forge_test_bot"}
OWNER = 7
PATIENCE = 60
# Required and optional. Anything else is refused, `parse_mode` included.
PARAMETERS = {
    "getMe": (set(), set()),
    "getUpdates": (set(), {"offset", "timeout", "allowed_updates"}),
    "sendMessage": ({"chat_id", "text"}, {"link_preview_options", "reply_markup"}),
    "answerCallbackQuery": ({"callback_query_id"}, {"text"}),
}


def failure(code, description, **parameters):
    body = {"ok": False, "error_code": code, "description": description}
    return body | ({"parameters": parameters} if parameters else {})


class MockTelegram(Loopback):
    """`sent` has the bot's messages, `toasts` its answers to presses, and `violations` the rules that it broke."""

    def __init__(self):
        super().__init__(_Handler)
        self.sent, self.toasts, self.violations = [], [], []
        self.faults = {method: deque() for method in PARAMETERS}  # A `failure`, or None to drop the connection.
        self._updates, self._ids, self._read, self._is_closed = [], count(100), 0, False
        self._changed = threading.Condition()
        self.env = {"FORGE_TUI_TELEGRAM_URL": self.origin, "FORGE_TUI_TELEGRAM_TOKEN": TOKEN}

    def __exit__(self, *_):
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
        super().__exit__()
        assert not self.violations

    def says(self, text, user=OWNER, group=None, reply_to=None):
        chat = {"id": group, "type": "group"} if group else {"id": user, "type": "private"}
        message = {"message_id": next(self._ids), "date": 1, "chat": chat, "from": _person(user), "text": text}
        self._push(message=message | ({"reply_to_message": reply_to} if reply_to else {}))

    def presses(self, message, label, user=OWNER):
        data = next(button["callback_data"] for button in buttons(message) if button["text"] == label)
        press = {"id": str(next(self._ids)), "from": _person(user), "chat_instance": "1", "message": message}
        self._push(callback_query=press | {"data": data})

    def gets(self, words):
        """The next message from the bot that holds them."""
        found = self.until(lambda: next((sent for sent in self.sent[self._read :] if words in sent["text"]), None))
        self._read = self.sent.index(found) + 1
        return found

    def until(self, condition):
        with self._changed:
            result = self._changed.wait_for(condition, PATIENCE)
        assert result, [message["text"] for message in self.sent]
        return result

    def answer(self, path, given):
        token, _, method = path.removeprefix("/bot").partition("/")
        if token != TOKEN:
            return failure(401, "Unauthorized")
        with self._changed:
            if self.faults[method]:
                return self.faults[method].popleft()
            if complaint := next(_complaints(method, given), None):
                self.violations.append(complaint)
                return failure(400, f"Bad Request: {complaint}")
            result = getattr(self, f"_{method}")(**given)
            self._changed.notify_all()
        return {"ok": True, "result": result}

    def _push(self, **update):
        with self._changed:
            self._updates.append({"update_id": next(self._ids), **update})
            self._changed.notify_all()

    def _getMe(self):
        return BOT

    def _getUpdates(self, offset="0", timeout="0", allowed_updates=""):
        first = int(offset)
        self._updates = self._updates[first:] if first < 0 else [u for u in self._updates if u["update_id"] >= first]
        self._changed.wait_for(lambda: self._updates or self._is_closed, int(timeout))
        return self._updates[:100]

    def _sendMessage(self, chat_id, text, reply_markup=None, link_preview_options=""):
        chat = {"id": int(chat_id), "type": "private"}
        message = {"message_id": next(self._ids), "date": 1, "chat": chat, "from": BOT, "text": text}
        self.sent.append(message | ({"reply_markup": json.loads(reply_markup)} if reply_markup else {}))
        return self.sent[-1]

    def _answerCallbackQuery(self, callback_query_id, text=""):
        self.toasts.append(text)
        return True


def buttons(message):
    return [button for row in message.get("reply_markup", {}).get("inline_keyboard", []) for button in row]


def _person(user):
    return {"id": user, "is_bot": False, "first_name": "Ada"}


def _complaints(method, given):
    required, optional = PARAMETERS[method]
    if not required <= given.keys() <= required | optional:
        yield f"{method} cannot take {sorted(given)}"
    length = len(given.get("text", "").strip().encode("utf-16-le")) // 2
    if not (1 <= length <= 4096 if method == "sendMessage" else length <= 200):
        yield f"a text of {length} characters"
    for button in buttons({"reply_markup": json.loads(given.get("reply_markup", "{}"))}):
        if not 1 <= len(button["callback_data"].encode()) <= 64:
            yield "callback data of the wrong size"


class _Handler(Handler):
    def do_POST(self):
        if answer := self.server.answer(self.path, dict(parse_qsl(self.read_body().decode()))):
            self.reply(answer.get("error_code", 200), {}, json.dumps(answer).encode())
