"""What Tab and the arrow keys offer at the REPL's prompt."""

from collections.abc import Iterable, Iterator

from prompt_toolkit import completion, history
from prompt_toolkit.document import Document

from forge_tui.base.errors import ForgeError
from forge_tui.base.git import Repo
from forge_tui.base.text import printable
from forge_tui.commands.completion import file_commands
from forge_tui.commands.parsing import find_slash_command
from forge_tui.commands.prompt_history import PromptHistory
from forge_tui.commands.spec import Command
from forge_tui.journal.store import RunStore

_MOST = 100


def run_param(command: Command) -> str:
    """Returns the name of the command's argument that picks a run, if it has one."""
    if command.name == "undo":
        return "name"
    return "run" if any(param.name == "run" for param in command.params) else ""


class ReplCompleter(completion.Completer):
    """Completes commands, their options and choices, run ids, and `@files`. It runs git and reads the disk."""

    def __init__(self, repo: Repo, commands: list[Command]) -> None:
        self._repo, self._commands = repo, commands

    def get_completions(self, document: Document, _: completion.CompleteEvent) -> Iterator[completion.Completion]:
        line, word = document.text_before_cursor, document.get_word_before_cursor(WORD=True)
        for command in self._commands:
            if f"/{command.name}".startswith(line.lower()):
                yield completion.Completion(f"/{command.name}", -len(line))
        try:
            fitting = [text for text in self._candidates(line, word) if text.startswith(word)]
        except ForgeError:
            return
        yield from (completion.Completion(printable(text), -len(word)) for text in fitting[:_MOST])

    def _candidates(self, line: str, word: str) -> list[str]:
        if word.startswith("@"):
            return [f"@{path}" for path in self._files()]
        if not line.startswith("/"):
            return []
        if line == word:
            return list(file_commands(self._repo.root))
        command, previous = find_slash_command(line)[0], line.removesuffix(word).split()[-1]
        for param in command.params:
            if param.name == previous and param.kind != "flag":
                return list(param.choices)
        if word.startswith("-"):
            return [param.name for param in command.params]
        if command.name == "why":
            return self._files()
        return RunStore(self._repo).ids() if run_param(command) else []

    def _files(self) -> list[str]:
        return [path for path in self._repo.git.present_files() if path.isprintable()]


class SharedHistory(history.History):
    """Gives prompt_toolkit the prompt history that the cockpit uses."""

    def __init__(self) -> None:
        super().__init__()
        self._kept = PromptHistory()

    def load_history_strings(self) -> Iterable[str]:
        return reversed(self._kept.past)

    def store_string(self, string: str) -> None:
        self._kept.add(string)
