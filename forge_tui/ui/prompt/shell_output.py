"""A `!command` and its output, above the prompt."""

import asyncio
import os
import signal
from contextlib import suppress
from functools import partial
from typing import cast

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content

from forge_tui.base.text import one_line
from forge_tui.journal.questions import Preview
from forge_tui.present.preview import address_in, preview_environment, server_environment
from forge_tui.ui.draw.blocks import Block, text_block
from forge_tui.ui.draw.code import output_rows
from forge_tui.ui.draw.rows import Row, wrap
from forge_tui.ui.keys import label
from forge_tui.ui.widgets.block_view import BlockView
from forge_tui.ui.widgets.frame_scheduler import FrameScheduler

_KEPT_BLOCKS = 2048
_BLOCK_BYTES, _LONGEST_BLOCK = 512, 16_384


class _Output(BlockView):
    FOLLOWS = True
    FOCUS_ON_CLICK = False


class _Process(asyncio.SubprocessProtocol):
    def __init__(self, frame_scheduler: FrameScheduler) -> None:
        self.unshown, self.exited, self._frames = bytearray(), asyncio.Event(), frame_scheduler
        self.pipe: asyncio.ReadTransport | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.pipe = cast(asyncio.ReadTransport, cast(asyncio.SubprocessTransport, transport).get_pipe_transport(1))

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self.unshown += data
        if self.pipe:
            self.pipe.pause_reading()  # Until the next frame, so that a flood leaves time for keys.
        self._frames.request(urgent=False)

    def process_exited(self) -> None:
        self.exited.set()


class ShellPane(Vertical):
    """Runs the person's own command, unconfined, and shows its output.

    It has no input, and it ends when the pane is closed.
    """

    DEFAULT_CSS = """
    ShellPane { height: 3; border: round $line; border-title-color: $teal; border-subtitle-color: $muted; }
    ShellPane.-failed { border: round $error; border-subtitle-color: $error; }
    """

    def __init__(self, command: str, preview: Preview, place: str = "") -> None:
        super().__init__()
        self.view, self.is_busy = _Output([text_block("No output.", "faint")]), True
        self.view.can_focus = False
        self._command, self.preview = command, preview
        self._whole: list[Block] = []
        self._frames = FrameScheduler(self._paint)
        self._process = _Process(self._frames)
        self.border_title = Content(f"{place} $ {one_line(command)}".lstrip())
        self.border_subtitle = Content(f"running · {label('app.back')} stops it")

    def _environment(self) -> dict[str, str]:
        return preview_environment(self.preview)

    def _shell(self) -> str:
        return os.environ.get("SHELL") or "sh"

    def compose(self) -> ComposeResult:
        yield self.view

    def on_mount(self) -> None:
        self.run_worker(self._run())

    async def _run(self) -> None:
        try:
            transport, _ = await asyncio.get_running_loop().subprocess_exec(
                lambda: self._process,
                *(self._shell(), "-c", self._command),
                cwd=self.preview.folder,
                env=self._environment(),
                stdin=asyncio.subprocess.DEVNULL,
                stderr=asyncio.subprocess.STDOUT,
                start_new_session=True,
            )
        except OSError as error:
            self._end(f"cannot start: {error.strerror}", failed=True)
            return
        try:
            await self._process.exited.wait()
            self._end(f"exit {transport.get_returncode()}", failed=bool(transport.get_returncode()))
            await asyncio.Event().wait()  # What it left in the background may print until the pane is closed.
        finally:
            self._frames.stop()
            if self.is_busy or (self._process.pipe and not self._process.pipe.is_closing()):  # Or the id may be reused.
                with suppress(OSError):
                    os.killpg(transport.get_pid(), signal.SIGKILL)
            transport.close()

    def _end(self, outcome: str, failed: bool) -> None:
        self.is_busy = False
        self.set_class(failed, "-failed")
        self.border_subtitle = Content(f"{'✗' if failed else '✓'} {outcome} · {label('app.back')} closes")

    def _paint(self) -> bool:
        unshown = self._process.unshown
        while True:
            line_end = unshown.find(b"\n", _BLOCK_BYTES, _LONGEST_BLOCK)
            end = _LONGEST_BLOCK if line_end < 0 else line_end + 1
            if end >= len(unshown):
                break
            self._whole.append(_block(unshown[:end]))
            del unshown[:end]
        del self._whole[:-_KEPT_BLOCKS]
        self.view.show([*self._whole, _block(unshown)])
        self.styles.height = 2 + self.view.height_for(self.app.size.width - 2, max(self.app.size.height // 3, 1))
        if self._process.pipe:
            self._process.pipe.resume_reading()
        return False


class ServerPane(ShellPane):
    """Runs a task's dev server, and shows its address in the title."""

    def __init__(self, preview: Preview) -> None:
        super().__init__(preview.command, preview)
        self.address = ""

    def _environment(self) -> dict[str, str]:
        return server_environment(self.preview)

    def _shell(self) -> str:
        return "sh"  # The command is not written for the person's own shell.

    def _paint(self) -> bool:
        if not self.address:
            self.address = address_in(self._process.unshown.decode(errors="replace"))
            if self.address:
                self.border_title = Content(f"Open {self.address} · $ {one_line(self._command)}")
        return super()._paint()


def _block(output: bytearray) -> Block:
    return Block(partial(_rows, output.decode(errors="replace")), output.count(b"\n") + 1)


def _rows(output: str, width: int) -> list[Row]:
    return [row for line in output_rows(output) for row in wrap(line, width, words=False)]
