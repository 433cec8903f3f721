"""The cascade: Forge's user file, ours, then the project's files. The last one to set a key wins."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from forge_tui.base.errors import ForgeError
from forge_tui.base.files import read_document
from forge_tui.base.folders import config_folder
from forge_tui.prefs import jsonc
from forge_tui.prefs.keys import ADDED_UP, ALIASES, KEYS, SECTIONS, checked, is_unused, key_of, needs_trust, suggestion
from forge_tui.prefs.schema import Prefs

PROJECT_FILE = Path(".gsd/forge-prefs.jsonc")
LOCAL_FILE = Path(".gsd/prefs.local.jsonc")
_PROJECT_FILES = (Path(".gsd/claude-agent-prefs.jsonc"), PROJECT_FILE, LOCAL_FILE)
_MAX_KEYS = 500


class Setting(NamedTuple):
    key: str
    value: Any
    source: str  # A file, or "default".


class Loaded(NamedTuple):
    prefs: Prefs
    warnings: list[str]  # Each starts with its file and line.
    settings: dict[str, Setting]  # What is in force, for every key.
    claimed: list[Setting]  # The repository's values that need trust, whether or not they have it.
    unused: list[Setting]
    applied: list[Setting]  # Each file's own values that took effect, in order.
    faults: list[ForgeError]  # The mistakes that may have dropped a restriction. Each is among the warnings too.

    def require_sound(self) -> "Loaded":
        """Returns itself, or raises the first fault. Call it before running anything under these prefs."""
        if self.faults:
            raise self.faults[0]
        return self


def user_file() -> Path:
    return config_folder() / "prefs.jsonc"


def load_prefs(root: Path, *, trusted: bool) -> Loaded:
    """Never fails. Until it is trusted, a repository can only tighten what the user has set."""
    reader = _Reader()
    settings = {name: Setting(name, key.default, "default") for name, key in KEYS.items()}
    forge_files = (Path.home() / folder / "forge-agent-prefs.jsonc" for folder in (".forge-agent", ".claude"))
    applied = []
    for path in [*[path for path in forge_files if path.is_file()][:1], user_file()]:
        for setting in reader.read(path, str(path)):
            _apply(settings, setting)
            applied.append(setting)
    users_own = dict(settings)
    claimed = []
    for path in _PROJECT_FILES:
        for setting in reader.read(root / path, str(path)):
            own = users_own.get(setting.key)
            if is_claim := needs_trust(setting.key, setting.value, own and own.value):
                claimed.append(setting)
            if trusted or not is_claim:
                _apply(settings, setting)
                applied.append(setting)
    nested: dict[str, dict[str, Any]] = {}
    for name, setting in settings.items():
        section, _, leaf = name.partition(".")
        nested.setdefault(section, {})[leaf] = setting.value
    return Loaded(msgspec.convert(nested, Prefs), reader.warnings, settings, claimed, reader.unused, applied, [])


def _apply(settings: dict[str, Setting], setting: Setting) -> None:
    earlier = settings.get(setting.key)
    if setting.key in ADDED_UP and earlier and earlier.value:
        old, new = earlier.value, setting.value
        both = old | new if isinstance(old, dict) else list(dict.fromkeys([*old, *new]))
        setting = Setting(setting.key, both, f"{earlier.source}, {setting.source}")
    settings[setting.key] = setting


class _Reader:
    """Gives each file's good values, and collects the rest."""

    def __init__(self) -> None:
        self.warnings: list[str] = []
        self.unused: list[Setting] = []

    def read(self, path: Path, source: str) -> list[Setting]:
        try:
            text = read_document(path) if path.is_file() else ""
            entries = list(_flattened(jsonc.decode(text, source)))
            if len(entries) > _MAX_KEYS:
                raise ForgeError(
                    f"{source}:1: there are more than {_MAX_KEYS} keys.", "Remove those that are not used."
                )
        except (ForgeError, OSError) as error:
            self.warnings.append(f"{error} The whole file is ignored.")
            return []
        good, complaints = [], {}
        for spelt, value in entries:
            name = ALIASES.get(spelt, spelt)
            if key_of(name):
                try:
                    good.append(Setting(name, checked(name, value), source))
                except ValueError as error:
                    complaints[spelt] = f"{error}, so this value is ignored."
            elif is_unused(name):
                self.unused.append(Setting(name, value, source))
            elif name in SECTIONS:
                complaints[spelt] = f"`{name}` takes an object of keys, so this value is ignored."
            elif name != "$schema":
                complaints[spelt] = f"`{name}` is not a preference. {suggestion(name)}"
        places = jsonc.members(text) if complaints else {}
        for name, complaint in complaints.items():
            line = text.count("\n", 0, places.get(name, places[""]).key) + 1
            self.warnings.append(f"{source}:{line}: {complaint}")
        return good


def _flattened(data: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for word, value in data.items():
        name = word.lower()
        if name in SECTIONS and isinstance(value, dict):
            yield from ((f"{name}.{leaf.lower()}", item) for leaf, item in value.items())
        elif name in SECTIONS and value is None:
            yield from ((known, None) for known in KEYS if known.startswith(f"{name}."))
        else:
            yield name, value
