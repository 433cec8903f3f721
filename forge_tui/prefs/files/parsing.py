"""Reading one file of prefs: its good values, and its mistakes by line."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from forge_tui.base.errors import ForgeError
from forge_tui.base.text import one_line
from forge_tui.prefs.deny_rules import deny_rule_problem
from forge_tui.prefs.files import jsonc
from forge_tui.prefs.files.access import read_settings
from forge_tui.prefs.keys import (
    ALIASES,
    DENY,
    KEYS,
    SECTIONS,
    is_unused,
    key_of,
    likely_restriction,
    may_restrict,
    suggestion,
    validate_value,
)

_MAX_KEYS = 500


class PrefSetting(NamedTuple):
    """One key's value, and the file that set it."""

    key: str
    value: Any
    source: str  # A file, or "default".


class PrefMistake(NamedTuple):
    """Something wrong in a file of prefs. A fault keeps runs from starting."""

    error: ForgeError
    is_fault: bool  # Whether a restriction may be lost by it.


class PrefsFile:
    """Reads the file as it is made, and never fails. `source` is its name in messages."""

    def __init__(self, path: Path, source: str) -> None:
        self.settings: list[PrefSetting] = []
        self.unused: list[PrefSetting] = []
        self.mistakes: list[PrefMistake] = []
        self._source = source
        try:
            self._text = read_settings(path)
            entries = list(_flattened(jsonc.decode(self._text, source)))
            if len(entries) > _MAX_KEYS:
                raise ForgeError(
                    f"{source}:1: there are more than {_MAX_KEYS} keys.", "Remove those that are not used."
                )
        except ForgeError as error:
            self.mistakes.append(PrefMistake(error, is_fault=True))
            return
        self._layout = jsonc.find_positions(self._text)
        self._check_repeats()
        for spelt, value in entries:
            self._take(spelt, value)

    def _check_repeats(self) -> None:
        """Reports a key that is given twice.

        JSON keeps only the last of two equal keys. Below a preference, the names are the user's own.
        """
        seen = set()
        for spelt, offset in self._layout.keys:
            name = ALIASES.get(spelt, spelt)
            if name in seen and (name in SECTIONS or key_of(name)):
                self._complain(offset, f"`{name}` is given twice.", "Join the two.", is_fault=may_restrict(name))
            seen.add(name)

    def _take(self, spelt: str, value: Any) -> None:
        name, places = ALIASES.get(spelt, spelt), self._layout.members
        offset = places.get(spelt, places[""]).key
        if key_of(name):
            self._take_known(name, value, offset)
        elif name in SECTIONS:
            problem = f"`{name}` takes an object of keys."
            self._complain(offset, problem, "Put them between { and }.", is_fault=may_restrict(name))
        elif meant := likely_restriction(name, value):
            self._complain(offset, f"`{name}` is not a preference.", f"Did you mean `{meant}`?", is_fault=True)
        elif is_unused(name):
            self.unused.append(PrefSetting(name, value, self._source))
        elif name != "$schema":
            self._complain(offset, f"`{name}` is not a preference.", suggestion(name), is_fault=False)

    def _take_known(self, name: str, value: Any, offset: int) -> None:
        try:
            value = validate_value(name, value)
        except ValueError as error:
            self._complain(offset, f"{error}.", "Correct that value, or remove it.", is_fault=may_restrict(name))
            return
        self.settings.append(PrefSetting(name, value, self._source))
        for rule in value if name == DENY else ():
            if advice := deny_rule_problem(rule):
                problem = f"the deny rule `{one_line(rule)}` can match no command."
                self._complain(max(offset, self._text.find(rule, offset)), problem, advice, is_fault=True)

    def _complain(self, offset: int, problem: str, next_step: str, *, is_fault: bool) -> None:
        line = self._text.count("\n", 0, offset) + 1
        self.mistakes.append(PrefMistake(ForgeError(f"{self._source}:{line}: {problem}", next_step), is_fault))


def _flattened(data: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for word, value in data.items():
        name = word.lower()
        if name in SECTIONS and isinstance(value, dict):
            yield from ((f"{name}.{leaf.lower()}", item) for leaf, item in value.items())
        elif name in SECTIONS and value is None:
            yield from ((known, None) for known in KEYS if known.startswith(f"{name}."))
        else:
            yield name, value
