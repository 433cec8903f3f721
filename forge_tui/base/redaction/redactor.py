"""The one redactor. Whatever goes to a provider, a journal, a commit, a site, an export or a chat passes it."""

import re
import time
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from pathlib import Path

from forge_tui.base.redaction import secret_values
from forge_tui.base.redaction.credential_patterns import (
    KEY_END,
    KEY_START,
    PREFIXES,
    find_credentials,
    may_lead_to_a_credential,
)
from forge_tui.base.redaction.secret_names import HIDDEN

TextRange = tuple[int, int]
_FRESH_SECONDS = 30
_SHORTEST_TEXT = 8
_MOST_HELD = 16 * 1024  # More than any private key.
_LEAD_CHARACTERS = 300
_ONLY_A_WORD = re.compile(r"[^\s;&|<>()`]*")


class Redactor:
    """Hides the values that it knows to be secret, and whatever has the shape of a credential.

    Threads add to it while the event loop reads, so its collections are replaced and never changed.
    """

    def __init__(self, root: Path | None = None) -> None:
        self._root = root
        self._values: frozenset[str] = frozenset()
        self._lines: frozenset[str] = frozenset()
        self._public: frozenset[str] = frozenset()
        self.learnt_at: float | None = None
        self.learn(secret_values.secrets_in_variables())

    @property
    def has_loaded_secrets(self) -> bool:
        """Whether the secret files were read lately."""
        return self.learnt_at is not None and time.monotonic() - self.learnt_at < _FRESH_SECONDS

    def learn_secret_files(self) -> None:
        """Reads the checkout's secret files. Blocks."""
        self.learn(secret_values.secrets_in_variables())
        if self._root:
            secrets = secret_values.secrets_in_checkout(self._root)
            self.learn(secrets.values)
            self.allow(secrets.defaults)
            self._lines |= secrets.lines
        self.learnt_at = time.monotonic()

    def learn(self, values: Iterable[str]) -> None:
        """Hides these from now on, also where they are encoded."""
        forms = {form for value in values for form in (value, *secret_values.encodings_of(value))}
        self._values |= forms

    def allow(self, values: Iterable[str]) -> None:
        """Stops hiding these for their shape alone, since they are the project's own source."""
        allowed = frozenset(values)
        self._public |= allowed

    def hide(self, text: str) -> str:
        return _blanked(text, self.spans(text))

    def hide_contents(self, text: str) -> str:
        """Hides secrets, and the lines of uncommitted secret files too.

        It is for what a program printed, as `grep -r` can.
        """
        return _blanked(text, [*self.spans(text), *_occurrences(text, self._lines)])

    def hide_words(self, command: str) -> str:
        """Hides secrets in a command that a person is asked to approve, but nothing that a shell could run."""
        return _blanked(command, [span for span in self.spans(command) if _ONLY_A_WORD.fullmatch(command, *span)])

    def hide_new(self, text: str, current: str, marker: str = HIDDEN) -> str:
        """Hides what a file's `current` text does not hold already, so that the person's own words stay."""
        return _blanked(
            text, [(start, end) for start, end in self.spans(text) if text[start:end] not in current], marker
        )

    def spans(self, text: str) -> list[TextRange]:
        shapes = find_credentials(text) if len(text) >= _SHORTEST_TEXT else ()
        spans = [(found.start, found.end) for found in shapes if text[found.start : found.end] not in self._public]
        return [*spans, *_occurrences(text, self._values)]

    def unfinished(self, text: str, shortest: int) -> int:
        """Returns where a secret may have begun that more text would complete, or else the text's length.

        The start of a known value or of a token counts once it has `shortest` characters.
        """
        line_start = text.rfind("\n") + 1
        recent = max(line_start, len(text) - _MOST_HELD)
        word_start = max(recent, text.rfind(" ", recent) + 1)
        starts = [len(text), *_beginnings(text, (*self._values, *PREFIXES), shortest)]
        if may_lead_to_a_credential(text[max(line_start, word_start - _LEAD_CHARACTERS) :][:_MOST_HELD]):
            has_open_quote = re.search(r"""=["'][^"']{0,500}\Z""", text[-502:])
            starts.append(max(recent, len(text) - len(has_open_quote[0])) if has_open_quote else word_start)
        key = text.rfind(KEY_START, max(0, len(text) - _MOST_HELD))
        if key >= 0 and KEY_END not in text[key:]:
            starts.append(key)
        return min(starts)


@lru_cache(maxsize=16)
def redactor_of(root: Path) -> Redactor:
    """Returns the checkout's redactor, which all of this process shares."""
    return Redactor(root)


def loaded_redactor(root: Path) -> Redactor:
    """Returns the checkout's redactor once it has read the secret files. Blocks."""
    redactor = redactor_of(root)
    if redactor.learnt_at is None:
        redactor.learn_secret_files()
    return redactor


class StreamRedactor:
    """Redacts text that comes in pieces. What might be the start of a secret waits for the next piece.

    With a larger `shortest`, less waits, and a secret may show that many characters less one.
    """

    def __init__(self, redactor: Redactor, shortest: int = 1) -> None:
        self._redactor, self._shortest = redactor, shortest
        self._before = ""  # Released already, but it may hold the name that marks a value as secret.
        self._held = ""

    def add(self, text: str) -> str:
        return self._release(text, lambda whole: self._redactor.unfinished(whole, self._shortest)) if text else ""

    def finish(self) -> str:
        return self._release("", len) if self._held else ""

    def _release(self, text: str, settled: Callable[[str], int]) -> str:
        whole, first = self._before + self._held + text, len(self._before)
        spans, cut = _merged(self._redactor.spans(whole)), max(first, settled(whole))
        for start, end in spans:
            if start < cut < end:
                cut = max(first, start) if len(whole) - start < _MOST_HELD else end
        self._before, self._held = whole[max(0, cut - _LEAD_CHARACTERS) : cut].rpartition("\n")[2], whole[cut:]
        inside = [(max(start, first) - first, end - first) for start, end in spans if first < end <= cut]
        return _blanked(whole[first:cut], inside)


def _occurrences(text: str, values: Iterable[str]) -> Iterator[TextRange]:
    for value in values:
        start = text.find(value)
        while start >= 0:
            yield start, start + len(value)
            start = text.find(value, start + len(value))


def _beginnings(text: str, values: Iterable[str], shortest: int) -> Iterator[int]:
    """Yields each place from which the rest of the text is the start of a value."""
    for value in values:
        start = text.find(value[:shortest], max(0, len(text) - len(value) + 1))
        while start >= 0 and not value.startswith(text[start:]):
            start = text.find(value[:shortest], start + 1)
        if start >= 0:
            yield start


def _merged(spans: list[TextRange]) -> list[TextRange]:
    merged: list[TextRange] = []
    for start, end in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged


def _blanked(text: str, spans: list[TextRange], marker: str = HIDDEN) -> str:
    if not spans:
        return text
    parts, position = [], 0
    for start, end in _merged(spans):
        # Line numbers stay true when a value has several lines.
        parts += [text[position:start], marker, "\n" * text.count("\n", start, end)]
        position = end
    return "".join([*parts, text[position:]])
