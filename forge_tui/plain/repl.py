"""`--plain`: the cockpit's commands and questions in the ordinary scrollback. Nothing printed is ever drawn again."""

import asyncio
import gc
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from prompt_toolkit import PromptSession
from prompt_toolkit.application import in_terminal
from prompt_toolkit.application.current import set_app
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.shortcuts import CompleteStyle
from prompt_toolkit.utils import is_dumb_terminal

from forge_tui.base.display.styled_lines import Line, paragraph
from forge_tui.base.errors import ForgeError
from forge_tui.base.git import Repo, find_repo
from forge_tui.base.text import printable
from forge_tui.base.threads import in_thread
from forge_tui.commands.prompt_intent import prompt_intent_of
from forge_tui.git.snapshot import has_uncommitted_edits
from forge_tui.journal.orders import GiveAnswer, Steer
from forge_tui.journal.questions import Preview, Question
from forge_tui.journal.store import RunStore
from forge_tui.plain.completion import ReplCompleter, SharedHistory
from forge_tui.plain.output import print_error, print_lines
from forge_tui.plain.questions import answer_for, choice_named, prompt_for
from forge_tui.plain.session import ReplSession
from forge_tui.plain.shell_command import run_in_terminal
from forge_tui.plain.slash_commands import ReplCommands
from forge_tui.present.questions import preview_in, question_lines


def open_repl(folder: Path, *, resume: bool) -> None:
    repo = find_repo(folder)
    gc.enable()
    with suppress(KeyboardInterrupt):
        asyncio.run(_Repl(repo).run(resume=resume))


class _Repl:
    """Reads lines and acts on them, and prints the open run's news between them."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._session = ReplSession(repo, self._tell)
        self._actions = ReplCommands(self._session)
        self._unprinted: list[Line] = []
        self._news = asyncio.Event()
        self._shown: Question | None = None
        self._begun_under: Question | None = None  # What was shown when the line being typed was begun.
        self._was_typing = False
        self._input: PromptSession[str] = PromptSession(
            self._label,
            history=SharedHistory(),
            completer=ReplCompleter(repo, self._actions.commands),
            complete_style=CompleteStyle.READLINE_LIKE,
            complete_while_typing=False,
            key_bindings=_keys(),
        )
        self._input.default_buffer.on_text_changed += lambda _: self._note_typing()

    async def run(self, *, resume: bool) -> None:
        print_lines(paragraph(f"forge-tui in {self._repo.root}. Ask, describe a change, or type /help.", "muted"))
        looking = asyncio.create_task(self._mention_edits())
        if resume:
            await self._open_latest()
        with suppress(EOFError):
            while True:
                await self._handle_line(await self._read())
        if self._session.is_live:
            print_lines(paragraph("The run keeps going. To come back to it: forge-tui --plain --continue"))
        self._session.close()
        looking.cancel()

    async def _open_latest(self) -> None:
        try:
            run_id = await in_thread(RunStore(self._repo).latest_own)
        except ForgeError as error:
            print_error(error)
        else:
            await self._handle_line(f"/show {run_id}")

    async def _mention_edits(self) -> None:
        """Says so if there are uncommitted edits. That can take a while, so the prompt does not wait for it."""
        with suppress(ForgeError):
            if await in_thread(has_uncommitted_edits, self._repo):
                self._tell(
                    paragraph("Tasks start from HEAD. To build on your uncommitted edits: /run TEXT --ship apply")
                )

    async def _read(self) -> str:
        """Reads a line. News is printed only meanwhile, so it never lands in an editor or in a follow-up."""
        await self._print_news()
        self._was_typing = False
        printing = asyncio.create_task(self._keep_printing())
        try:
            return await self._input.prompt_async()
        except KeyboardInterrupt:
            return "" if self._input.default_buffer.text else "/stop"
        finally:
            printing.cancel()

    async def _handle_line(self, line: str) -> None:
        try:
            if line.startswith("/") and "/" not in line.split()[0][1:]:  # Otherwise it begins with a path.
                await self._actions.perform(line)
            elif line.startswith("!"):
                await self._run_in_shell(line[1:].strip())
            elif line.strip():
                await self._send_words(line)
        except (ForgeError, OSError) as error:
            print_error(error)
        await self._session.wait_until_sent()

    async def _run_in_shell(self, command: str) -> None:
        if not command:
            raise ForgeError("There is no command after `!`.", "Type one, such as `!git status`.")
        place = preview_in(self._shown)
        if place:
            print_lines(paragraph("In the task's worktree, unsandboxed:", "warn"))
        await run_in_terminal(command, place or Preview(str(self._repo.root), {}))

    async def _send_words(self, words: str) -> None:
        question, intent = self._question, prompt_intent_of(self._session, False)
        is_sentence = len(words.split()) > 1
        if question != self._begun_under:
            if self._begun_under or not is_sentence:
                raise ForgeError(
                    "The question changed as you typed, so nothing was sent.", "Up brings your words back."
                )
            self._session.send(Steer(words))
        elif question and (choice := choice_named(words, question)):
            if answer := await answer_for(question, choice, words, _follow_up):
                self._session.send(GiveAnswer(question.id, answer))
        elif question and not is_sentence:  # More likely a slip than an instruction.
            print_lines(paragraph(f"Answer {prompt_for(question)}, or write a sentence: {intent.label}.", "warn"))
        else:
            self._session.send(intent.order(words))

    @property
    def _question(self) -> Question | None:
        return self._session.state.question if self._session.state else None

    def _label(self) -> str:
        return f"{prompt_for(self._shown) if self._shown else prompt_intent_of(self._session, False).label}> "

    def _note_typing(self) -> None:
        if not self._was_typing:
            self._begun_under = self._shown
        self._was_typing = bool(self._input.default_buffer.text)

    def _tell(self, lines: list[Line]) -> None:
        self._unprinted += lines
        self._news.set()

    async def _keep_printing(self) -> None:
        label = self._label()
        while await self._news.wait():
            self._news.clear()
            if self._unprinted or self._question != self._shown or label != self._label():
                async with self._above_the_prompt():
                    await self._print_news()
                label = self._label()

    @asynccontextmanager
    async def _above_the_prompt(self) -> AsyncIterator[None]:
        """Makes room to print above the prompt. A dumb terminal cannot, so there the prompt is printed again."""
        if is_dumb_terminal():
            print()
            yield
            print(self._label() + printable(self._input.default_buffer.text), end="", flush=True)
        else:
            with set_app(self._input.app):
                async with in_terminal():
                    yield

    async def _print_news(self) -> None:
        question, state = self._question, self._session.state
        asking: list[Line] = []
        if state and question and question != self._shown:
            try:
                asking = [[], *await in_thread(question_lines, question, state)]
            except ForgeError as error:
                asking = paragraph(str(error), "bad")
            self._input.output.bell()
        lines, self._unprinted, self._shown = self._unprinted + asking, [], question
        print_lines(lines)


async def _follow_up(prompt: str) -> str:
    with suppress(KeyboardInterrupt, EOFError):
        return (await PromptSession[str](f"{prompt} ").prompt_async()).strip()
    raise ForgeError("Nothing was answered.")


def _keys() -> KeyBindings:
    keys = KeyBindings()

    @keys.add("escape", "enter")
    def add_line(event: KeyPressEvent) -> None:
        event.current_buffer.insert_text("\n")

    @keys.add("c-q")
    def leave(event: KeyPressEvent) -> None:
        event.app.exit(exception=EOFError)

    return keys
