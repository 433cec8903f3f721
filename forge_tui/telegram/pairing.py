"""Pairs the bot with one chat. That is kept in the user's config folder, where no repository or agent can reach."""

import secrets
import time
from contextlib import suppress

from forge_tui.base.errors import ForgeError
from forge_tui.base.files import write_atomically
from forge_tui.base.folders import config_folder

MINUTES = 10
_ATTEMPTS = 5
_LETTERS = "ABCDEFGHJKMNPQRSTUVWXYZ23456789"  # None looks like another.
_AGAIN = "Run `forge-tui telegram` again for a new one."


class Pairing:
    """Holds the paired `chat`, or else the `code` that pairs one. The code lives only in this process."""

    def __init__(self, bot_id: int, *, afresh: bool) -> None:
        self._file = config_folder() / "telegram" / f"{bot_id}.chat"
        if afresh:
            self._file.unlink(missing_ok=True)
        self.chat: int | None = None
        with suppress(FileNotFoundError, ValueError):
            self.chat = int(self._file.read_bytes())
        self.code = "".join(secrets.choice(_LETTERS) for _ in range(8))
        self._expiry, self._attempts_left = time.time() + MINUTES * 60, _ATTEMPTS

    def offer(self, chat: int, code: str) -> bool:
        """Tries a code, and returns whether it paired the chat. It raises once the code is of no more use."""
        if time.time() > self._expiry:
            raise ForgeError(f"The pairing code expired after {MINUTES} minutes.", _AGAIN)
        if secrets.compare_digest(code.strip().upper().encode(errors="replace"), self.code.encode()):
            write_atomically(self._file, f"{chat}\n")
            self.chat = chat
            return True
        self._attempts_left -= 1
        if not self._attempts_left:
            raise ForgeError(f"{_ATTEMPTS} wrong pairing codes were sent, so the code is void.", _AGAIN)
        return False
