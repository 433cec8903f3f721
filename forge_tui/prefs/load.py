"""Loads the prefs from Forge's user file, ours, and then the project's files. The last one to set a key wins."""

from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from forge_tui.base.errors import ForgeError
from forge_tui.prefs.files.access import unreadable_folders
from forge_tui.prefs.files.locations import LOCAL_FILE as LOCAL_FILE
from forge_tui.prefs.files.locations import PROJECT_CONTRACTS, project_files, user_files
from forge_tui.prefs.files.locations import PROJECT_FILE as PROJECT_FILE
from forge_tui.prefs.files.locations import user_file as user_file
from forge_tui.prefs.files.parsing import PrefMistake, PrefsFile
from forge_tui.prefs.files.parsing import PrefSetting as PrefSetting
from forge_tui.prefs.grants import unreadable_grants
from forge_tui.prefs.keys import ADDED_UP, KEYS, needs_trust
from forge_tui.prefs.schema import Prefs

_NO_RUN = "No run starts until that is mended."


class LoadedPrefs(NamedTuple):
    """The preferences in force, with where each came from and what was wrong in their files."""

    prefs: Prefs
    warnings: list[str]  # Each starts with its file and line.
    settings: dict[str, PrefSetting]  # What is in force, for every key.
    claimed: list[PrefSetting]  # The repository's values that need trust, whether or not they have it.
    unused: list[PrefSetting]
    applied: list[PrefSetting]  # Each file's own values that took effect, in order.
    faults: list[ForgeError]  # The mistakes that may have dropped a restriction. Each is among the warnings too.

    def require_sound(self) -> "LoadedPrefs":
        """Returns itself, or raises the first fault. Call it before running anything under these prefs."""
        if self.faults:
            fault = self.faults[0]
            raise ForgeError(f"No run starts until your prefs are mended. {fault.message}", fault.next_step)
        return self


def load_prefs(root: Path, *, trusted: bool) -> LoadedPrefs:
    """Returns what can be read, and never fails. Until it is trusted, a repository can only tighten."""
    users = [PrefsFile(path, str(path)) for path in user_files()]
    projects = [PrefsFile(root / path, str(path)) for path in project_files(root)]
    settings = {name: PrefSetting(name, key.default, "default") for name, key in KEYS.items()}
    applied = [setting for file in users for setting in file.settings]
    for setting in applied:
        _apply(settings, setting)
    users_own = dict(settings)
    claimed = []
    for file in projects:
        for setting in file.settings:
            own = users_own.get(setting.key)
            if is_claim := needs_trust(setting.key, setting.value, own and own.value):
                claimed.append(setting)
            if trusted or not is_claim:
                _apply(settings, setting)
                applied.append(setting)
    files = [*users, *projects]
    mistakes = [mistake for file in files for mistake in file.mistakes]
    unreadable = [*unreadable_grants(root), *unreadable_folders(root / PROJECT_CONTRACTS)]
    mistakes += [PrefMistake(error, is_fault=True) for error in unreadable]
    return LoadedPrefs(
        prefs=_as_prefs(settings),
        warnings=[f"{error} {_NO_RUN}" if is_fault else str(error) for error, is_fault in mistakes],
        settings=settings,
        claimed=claimed,
        unused=[setting for file in files for setting in file.unused],
        applied=applied,
        faults=[error for error, is_fault in mistakes if is_fault],
    )


def _as_prefs(settings: dict[str, PrefSetting]) -> Prefs:
    nested: dict[str, dict[str, Any]] = {}
    for name, setting in settings.items():
        section, _, leaf = name.partition(".")
        nested.setdefault(section, {})[leaf] = setting.value
    return msgspec.convert(nested, Prefs)


def _apply(settings: dict[str, PrefSetting], setting: PrefSetting) -> None:
    earlier = settings.get(setting.key)
    if setting.key in ADDED_UP and earlier and earlier.value:
        old, new = earlier.value, setting.value
        both = old | new if isinstance(old, dict) else list(dict.fromkeys([*old, *new]))
        setting = PrefSetting(setting.key, both, f"{earlier.source}, {setting.source}")
    settings[setting.key] = setting
