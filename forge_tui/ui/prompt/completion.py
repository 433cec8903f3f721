"""Completing /commands and their options, @files and IDs."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from heapq import nsmallest
from threading import Lock

from rich.cells import cell_len
from textual.geometry import Region, Size
from textual.strip import Strip

from forge_tui.base.errors import ForgeError
from forge_tui.base.git import NOT_INSTALLED, Repo
from forge_tui.base.text import one_line
from forge_tui.commands.spec import Param
from forge_tui.ui.bars.base import hint_row
from forge_tui.ui.draw.rows import Row, align_ends, fit
from forge_tui.ui.help import cockpit_commands
from forge_tui.ui.widgets.canvas import Canvas

Choices = dict[str, str]  # What can be typed, and what it is.
_LAST_WORD = re.compile(r"(?<!\S)(@\S*|[MST]\d[\w/-]*|[MTI]-[\w/-]*)$")
_MOST_CHOICES, _MOST_ROWS, _LONGEST_WORD = 100, 8, 200


def wants_completion(typed: str) -> bool:
    """Returns whether there is something to complete.

    `typed` is the cursor's line up to the cursor, after a line break unless it is the first.
    """
    return typed.startswith("/") or bool(_LAST_WORD.search(typed[-_LONGEST_WORD:]))


def rank_choices(word: str, choices: Choices) -> Choices:
    """Returns the choices that fit the word, best first: by their start, by a part, then by scattered letters."""
    word = word.casefold()
    scattered = re.compile("".join(f"[^{letter}]*+{letter}" for letter in map(re.escape, word)))

    def rank(choice: str) -> tuple[bool, int, int]:
        folded = choice.casefold()
        tests = (folded == word, folded.startswith(word), f"/{word[1:]}" in folded, word[1:] in folded, True)
        return choice.startswith("@.gsd/"), tests.index(True), len(choice) if word.startswith("@") else 0

    fitting = (choice for choice in choices if scattered.match(choice.casefold()))
    return {choice: choices[choice] for choice in nsmallest(_MOST_CHOICES, fitting, key=rank)}


class CompletionSource:
    """Finds completions. What is read from disk is kept until the prompt is sent."""

    def __init__(self) -> None:
        self._read: dict[object, Choices] = {}
        self._reading = Lock()

    def forget(self) -> None:
        self._read = {}

    def matching(self, repo: Repo, typed: str) -> tuple[str, Choices]:
        """Returns the end of `typed` that is being completed, and what it could become. Does blocking I/O."""
        if found := _LAST_WORD.search(typed[-_LONGEST_WORD:]):
            word = found[0]
            if word.startswith("@"):
                return word, rank_choices(word, self._kept(_files, repo))
            return word, _starting(word, self._kept(_ids, repo))
        commands = {f"/{command.name}": command for command in cockpit_commands()}
        names = {name: command.help for name, command in commands.items()}
        if " " not in typed:
            names |= {name: about for name, about in self._kept(_file_commands, repo).items() if name not in names}
            return typed, _starting(typed, names) or rank_choices(typed[:_LONGEST_WORD], names)
        *earlier, word = typed.split(" ")
        if word and (subcommands := _starting(typed, names)):
            return typed, subcommands
        command = commands.get(" ".join(earlier[:2])) or commands.get(earlier[0])
        params = {param.name: param for param in command.params} if command else {}
        if word.startswith("--"):
            return word, _starting(word, {name: param.help for name, param in params.items()})
        if earlier[-1] in params:
            return word, _starting(word, dict.fromkeys(params[earlier[-1]].choices, ""))
        named = next((param for param in params.values() if param.names and not param.name.startswith("--")), None)
        return word, _starting(word, self._kept(_values, repo, named)) if word and named else {}

    def _kept(self, read: Callable[..., Choices], *arguments: object) -> Choices:
        with self._reading, suppress(ForgeError, OSError):
            kept, key = self._read, (read, arguments)
            if key not in kept:
                kept[key] = read(*arguments)
            return kept[key]
        return {}


def _starting(word: str, choices: Choices) -> Choices:
    kept = [choice for choice in choices if choice.casefold().startswith(word.casefold())]
    return {choice: choices[choice] for choice in sorted(kept, key=lambda choice: choice != word)[:_MOST_CHOICES]}


def _files(repo: Repo) -> Choices:
    paths = repo.git.fields("ls-files", "-z", "--cached", "--others", "--exclude-standard", *NOT_INSTALLED)
    return {f'@"{path}"' if " " in path else f"@{path}": "" for path in paths if path.isprintable()}


def _ids(repo: Repo) -> Choices:
    # Kept off the start-up path.
    from forge_tui.gsd.backlog import read_backlog
    from forge_tui.gsd.tree.loading import read_project

    nodes = list(read_project(repo.root).walk())
    items = {item.id: item.title for item in read_backlog(repo.root)[0]}
    # Of the slices and tasks that share a short ID, the first that is still to do.
    short = {node.id: node.title for node in reversed(nodes) if not node.done}
    return {node.key: node.title for node in nodes} | dict(reversed(short.items())) | items


def _file_commands(repo: Repo) -> Choices:
    from forge_tui.commands.completion import file_commands  # With click, so kept off the start-up path.

    return file_commands(repo.root)


def _values(repo: Repo, param: Param) -> Choices:
    from forge_tui.commands.completion import completion_values  # With click, so kept off the start-up path.

    return completion_values(param, repo.root)


class CompletionMenu(Canvas):
    """Lists completions. It floats above the prompt, so that opening it moves nothing."""

    DEFAULT_CSS = "CompletionMenu { display: none; overlay: screen; position: absolute; layer: cover; }"

    def __init__(self) -> None:
        super().__init__()
        self.typed = self.word = ""
        self._choices: list[tuple[str, str]] = []
        self._at = 0

    @property
    def choice(self) -> str:
        return self._choices[self._at][0]

    @property
    def is_wanted(self) -> bool:
        """Whether Enter means this choice. After a whole word, a loose match or an ID, it means send."""
        is_half_typed = self.word.startswith(("/", "@")) and self.word not in (self.choice, "@")
        return bool(self._at) or (is_half_typed and self.word[1:].casefold() in self.choice.casefold())

    def open(self, typed: str, word: str, choices: Choices, prompt: Region) -> None:
        self.typed, self.word, self._at = typed, word, 0
        self._choices = [(choice, one_line(about)) for choice, about in choices.items()]
        height = min(len(choices), _MOST_ROWS, prompt.y - 2) + 1
        self.display = height > 1
        if self.display:
            self.styles.width, self.styles.height = prompt.width, height
            self.styles.offset = (prompt.x, prompt.y - height)
            self.redraw()

    def close(self) -> None:
        if self.display:
            self.display = False

    def move(self, step: int) -> None:
        self._at = (self._at + step) % len(self._choices)
        self.redraw()

    def _rows(self, size: Size) -> Iterator[tuple[Row, str]]:
        room = size.height - 1
        start = max(0, min(self._at - room // 2, len(self._choices) - room))
        column = min(max((cell_len(choice) for choice, _ in self._choices), default=0) + 2, size.width - 2)
        for at, (choice, about) in list(enumerate(self._choices))[start : start + room]:
            row = [("▌" if at == self._at else " ", "brand"), *fit([(choice, "accent")], column), (about, "muted")]
            yield row, "selected" if at == self._at else "raised"
        keys = hint_row([("prompt.complete", "complete"), ("↑↓", "choose"), ("app.back", "close")])
        yield align_ends([(" ", ""), *keys], [(f"{self._at + 1}/{len(self._choices)} ", "faint")], size.width), "raised"

    def paint(self, size: Size) -> list[Strip]:
        strips = [self.strip(row, under) for row, under in self._rows(size)]
        return [*strips, *[self.strip((), "raised")] * size.height][: size.height]
