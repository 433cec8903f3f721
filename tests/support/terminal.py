"""The installed program in a real pseudo-terminal."""

import os
import pty
import select
import subprocess
import sys
import termios
import time
from pathlib import Path

import pyte

PATIENCE = 60


class Terminal:
    def __init__(self, folder, *arguments, env=None):
        self.output = b""
        self._screen = pyte.Screen(120, 40)
        self._stream = pyte.ByteStream(self._screen)
        self._ours, self._theirs = pty.openpty()
        termios.tcsetwinsize(self._theirs, (40, 120))
        self.modes_before = self.modes
        self.process = subprocess.Popen(
            [Path(sys.executable).with_name("forge-tui"), *arguments],
            cwd=folder,
            env={**os.environ, "TERM": "xterm-256color", **(env or {})},
            stdin=self._theirs,
            stdout=self._theirs,
            stderr=self._theirs,
            start_new_session=True,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self._ours)
        os.close(self._theirs)

    @property
    def modes(self):
        return termios.tcgetattr(self._ours)

    @property
    def text(self):
        return "\n".join(self._screen.display)

    def type(self, keys):
        os.write(self._ours, keys.encode())

    def _until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while True:
            is_so = condition()
            while select.select([self._ours], [], [], 0 if is_so else 0.03)[0]:
                chunk = os.read(self._ours, 1 << 16)
                self.output += chunk
                self._stream.feed(chunk)
            if is_so:
                return
            assert time.monotonic() < deadline, f"It never happened. The screen:\n{self.text}"

    def sees(self, text):
        self._until(lambda: text in self.text)

    def exit_code(self):
        self._until(lambda: self.process.poll() is not None)
        return self.process.returncode
