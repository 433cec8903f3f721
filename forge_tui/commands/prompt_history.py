"""What was typed before, in this session and in earlier ones."""

import json
import os
from collections import deque
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path

from forge_tui.base.folders import history_file

_RECALLED = 1000


class PromptHistory:
    """Keeps typed prompts in a file, one JSON string to a line. It only appends, so cockpits can share it.

    It is a convenience: a file that cannot be read or written never stands in the way of the words themselves.
    """

    def __init__(self) -> None:
        self._path = history_file()
        self._steps_back = 0
        self._draft = ""

    @cached_property
    def past(self) -> list[str]:
        past = []
        with suppress(OSError), self._path.open("rb") as lines:
            for line in deque(lines, _RECALLED):
                with suppress(ValueError):
                    past.append(str(json.loads(line)))
        return past

    def add(self, text: str) -> None:
        self._steps_back = 0
        if self.past[-1:] != [text]:
            self.past.append(text)
            with suppress(OSError):
                self._path.parent.mkdir(parents=True, exist_ok=True)
                from forge_tui.base.redaction.redactor import redactor_of  # Kept off the start-up path.

                kept = redactor_of(Path.cwd()).hide(text)
                with open(self._path, "a", opener=partial(os.open, mode=0o600)) as file:
                    file.write(json.dumps(kept) + "\n")

    def step(self, back: int, current: str) -> str | None:
        """Returns the next older (1) or newer (-1) text, if there is one. Past the newest, the draft comes back."""
        if not 0 <= self._steps_back + back <= len(self.past):
            return None
        if not self._steps_back:
            self._draft = current
        self._steps_back += back
        return self.past[-self._steps_back] if self._steps_back else self._draft
