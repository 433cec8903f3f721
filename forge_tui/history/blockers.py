"""What has stopped tasks in this repository, across runs. It is kept in git's own folder, and never committed."""

import hashlib
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from msgspec import DecodeError, Struct, json

from forge_tui.base.files import write_atomically
from forge_tui.base.git import Repo

_FILE = "blockers.jsonl"
_KEPT = 200
_ALIKE = 0.7
_WORD = re.compile(r"[^\W\d_]{3,}")
_COMMON = frozenset("the and for with that this from into when not are add fix make".split())  # noqa: SIM905


class Blocker(Struct):
    """What stopped one task."""

    task: str  # With its run's ID in front.
    title: str
    paths: list[str]
    cause: str
    text: str
    subject: str  # What tells this trouble from another of the same cause.


class RecurringBlocker(NamedTuple):
    """One trouble that has stopped several tasks."""

    blockers: list[Blocker]

    @property
    def id(self) -> str:
        return hashlib.sha256(json.encode([self.blockers[0].cause, self.blockers[0].subject])).hexdigest()[:6]

    @property
    def text(self) -> str:
        return self.blockers[-1].text

    def resembles_task(self, title: str, paths: Sequence[str]) -> bool:
        """Whether a task with this title, or these files, is like one of those."""
        return any(
            not set(paths).isdisjoint(blocker.paths) or _likeness(_words(title), _words(blocker.title)) >= 1 / 3
            for blocker in self.blockers
        )


def save_blocker(repo: Repo, blocker: Blocker) -> None:
    kept = [*(other for other in _read(repo) if other != blocker), blocker][-_KEPT:]
    write_atomically(repo.private_folder / _FILE, json.Encoder().encode_lines(kept))


def recurring_blockers(repo: Repo) -> list[RecurringBlocker]:
    """Returns the troubles that have stopped more than one task.

    A task that stops at the same place twice counts once.
    """
    groups: list[tuple[str, set[str], dict[str, Blocker]]] = []
    for blocker in _read(repo):
        words = _words(blocker.subject)
        alike = (
            group for cause, known, group in groups if cause == blocker.cause and _likeness(words, known) >= _ALIKE
        )
        group = next(alike, None)
        if group is None:
            group = {}
            groups.append((blocker.cause, words, group))
        group.setdefault(blocker.task, blocker)
    return [RecurringBlocker(list(group.values())) for _, _, group in groups if len(group) > 1]


def _read(repo: Repo) -> list[Blocker]:
    """Returns the saved blockers. They only give hints, so a damaged file is an empty one."""
    with suppress(FileNotFoundError, DecodeError):
        return json.Decoder(Blocker).decode_lines((repo.private_folder / _FILE).read_bytes())
    return []


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold())) - _COMMON


def _likeness(one: set[str], other: set[str]) -> float:
    return len(one & other) / (len(one | other) or 1)
