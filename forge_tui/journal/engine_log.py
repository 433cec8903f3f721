"""The log that takes the standard error of engine processes. Only the user can read it, and it stays short."""

import os
import threading
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

from forge_tui.base.folders import state_folder

MOST_BYTES = 1024 * 1024
_TRIM_SECONDS = 5


def engine_log_file() -> Path:
    return state_folder() / "engine.log"


def open_engine_log() -> BinaryIO:
    """Opens it for appending, so that engines can share it. A log that cannot be opened stops no engine."""
    try:
        engine_log_file().parent.mkdir(parents=True, exist_ok=True)
        return open(engine_log_file(), "a+b", buffering=0, opener=partial(os.open, mode=0o600))
    except OSError:
        return Path(os.devnull).open("a+b")


def keep_log_trimmed(descriptor: int) -> None:
    """Trims the open log now, and from time to time for as long as this process lives."""

    def keep_trimming() -> None:
        while True:
            trim_log(descriptor)
            time.sleep(_TRIM_SECONDS)

    threading.Thread(target=keep_trimming, daemon=True).start()


def trim_log(descriptor: int) -> None:
    """Cuts a log that has grown too long down to its newest lines, in place, since other engines hold it open."""
    with suppress(OSError):
        size = os.fstat(descriptor).st_size
        if size > MOST_BYTES:
            newest = os.pread(descriptor, MOST_BYTES // 2, size - MOST_BYTES // 2)
            os.ftruncate(descriptor, 0)
            os.write(descriptor, newest.partition(b"\n")[2])
