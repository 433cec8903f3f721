"""A command's output, redacted and in bounded memory: its start and end, and a capped log of the rest."""

import codecs
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from forge_tui.base.redaction.redactor import Redactor, StreamRedactor

HEAD_BYTES = 10_000
TAIL_BYTES = 20_000
LOG_BYTES = 16 * 1024 * 1024
_LONGEST_SECRET = 16 * 1024


class OutputCapture:
    """Collects one command's output as it comes."""

    def __init__(self, logs: Path, redactor: Redactor, on_output: Callable[[str], None] | None) -> None:
        self._log = logs / f"command-{os.urandom(4).hex()}.log"
        self._stream = StreamRedactor(redactor)
        self._on_output = on_output
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._flood = bytearray()  # The end of what came after the log was full.
        self._kept = bytearray()
        self._size = 0
        self._logged = 0

    def add(self, chunk: bytes) -> None:
        if self._logged < LOG_BYTES:
            self._keep(self._stream.add(self._decoder.decode(chunk)))
            return
        # Only its end will be shown, so only that is redacted.
        self._flood += chunk
        dropped = max(0, len(self._flood) - TAIL_BYTES - _LONGEST_SECRET)
        del self._flood[:dropped]
        self._size += dropped

    def finish(self) -> tuple[str, Path | None]:
        """Returns the text, and the log if the text had to be cut."""
        self._keep(self._stream.add(self._decoder.decode(self._flood, final=True)) + self._stream.finish())
        if not self._logged:
            return self._kept.decode(errors="replace"), None
        head, tail = self._kept[:HEAD_BYTES], self._kept[HEAD_BYTES:]
        if unlogged := self._size - self._logged:
            self._append_to_log(_gap(unlogged - len(tail)) + tail[-unlogged:])
        text = (head + _gap(self._size - len(self._kept)) + tail).decode(errors="replace")
        return text, self._log if self._log.exists() else None

    def _keep(self, text: str) -> None:
        data = text.encode()
        self._size += len(data)
        self._kept += data
        if self._size > HEAD_BYTES + TAIL_BYTES:
            if self._logged < LOG_BYTES:
                self._append_to_log(data if self._logged else self._kept)
                self._logged = self._size
            del self._kept[HEAD_BYTES:-TAIL_BYTES]
        # Nobody can watch more than the log holds, and a flood must not reach the screen.
        if self._on_output and self._logged < LOG_BYTES and text:
            self._on_output(text)

    def _append_to_log(self, data: bytes | bytearray) -> None:
        with suppress(OSError):  # A full disk costs the log, not the command.
            self._log.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with self._log.open("ab") as log:
                log.write(data)


def _gap(size: int) -> bytes:
    return f"\n[… {size:,} bytes left out …]\n".encode() if size > 0 else b""
