"""The form behind /config, made from the schema of the preferences."""

import json
from collections.abc import Hashable
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

import msgspec
from textual.binding import BindingType

from forge_tui.base.errors import ForgeError
from forge_tui.base.text import escape_controls
from forge_tui.prefs.files.editing import parse_value, set_pref
from forge_tui.prefs.keys import KEYS, describe_schema
from forge_tui.prefs.load import LOCAL_FILE, PROJECT_FILE, PrefSetting, load_prefs, user_file
from forge_tui.prefs.trust import untrusted_claims
from forge_tui.ui.appearance.themes import theme_files
from forge_tui.ui.dialogs.filtered_list import Picker, has_all_words
from forge_tui.ui.dialogs.text_input import InputDialog
from forge_tui.ui.draw.blocks import Block, section
from forge_tui.ui.draw.rows import Row, align_ends, fit, wrap
from forge_tui.ui.keys import bind, label

_NAME_WIDTH = 24
_DEFAULT = "(the default)"


class SettingsDialog(Picker):
    """Lists the preferences, and checks and saves each value as soon as it is given."""

    DEFAULT_CSS = "SettingsDialog > Vertical { max-width: 110; }"
    BINDINGS: ClassVar[list[BindingType]] = [bind("app.next", "switch_file", priority=True)]
    HINT = "↑↓ move · Enter changes · Esc closes"

    def __init__(self, root: Path) -> None:
        super().__init__("Settings", {})
        self._root = root
        self._files = {"you": user_file(), "the project": PROJECT_FILE, "this checkout": LOCAL_FILE}
        self._scope = "you"
        ours_first = sorted(KEYS.items(), key=lambda item: not item[0].startswith("ui."))
        self._schemas = {name: msgspec.json.schema(key.kind) for name, key in ours_first}
        self._settings = self._read()

    def _read(self) -> dict[str, PrefSetting]:
        return load_prefs(self._root, trusted=untrusted_claims(self._root) is None).settings

    def on_mount(self) -> None:
        self._update_title()

    def _update_title(self) -> None:
        self.set_title(f"Settings · saved for {self._scope} · {label('app.next')} switches")

    def action_switch_file(self) -> None:
        scopes = list(self._files)
        self._scope = scopes[(scopes.index(self._scope) + 1) % len(scopes)]
        self._update_title()

    def matching(self, words: list[str]) -> list[Block]:
        names = [
            name for name, schema in self._schemas.items() if has_all_words(f"{name} {schema['description']}", words)
        ]
        blocks: list[Block] = []
        for before, name in zip(["", *names], names, strict=False):
            title = name.partition(".")[0]
            if title != before.partition(".")[0]:
                blocks.append(section(title, "heading", gap=bool(blocks)))
            blocks.append(Block(partial(self._rows, self._settings[name]), 2, key=name))
        if self.view.selected not in names:
            self.view.selected = next(iter(names), None)
        return blocks

    def _rows(self, setting: PrefSetting, width: int) -> list[Row]:
        scopes = {str(file): f"set for {scope}" for scope, file in self._files.items()}
        source = "" if setting.source == "default" else scopes.get(setting.source, Path(setting.source).name)
        name = fit([(setting.key.partition(".")[2], "")], _NAME_WIDTH)
        value = (_written(setting.value) or "none", "title accent" if source else "literal")
        about = wrap([(self._schemas[setting.key]["description"], "muted")], width, [(" " * _NAME_WIDTH, "")])
        return [align_ends([*name, value], [(source, "muted")], width), *about]

    def picked(self, key: Hashable) -> None:
        name = str(key)
        schema, save = self._schemas[name], partial(self._save, name)
        choices = [*theme_files()] if name == "ui.theme" else schema.get("enum", [])
        choices = ["true", "false"] if schema.get("type") == "boolean" else choices
        if choices:
            self.app.push_screen(Picker(name, {choice: [(str(choice), "")] for choice in [*choices, _DEFAULT]}), save)
        else:
            self._ask(name, _written(self._settings[name].value))

    def _ask(self, name: str, text: str, complaint: str = "") -> None:
        schema = self._schemas[name]
        about: list[Row] = [[(schema["description"], "")], [(f"It takes {describe_schema(schema)}.", "muted")]]
        if complaint:
            about.append([(f"✗ {complaint}", "bad")])
        self.app.push_screen(
            InputDialog(name, about, text, "Enter saves; empty is the default"), partial(self._save, name)
        )

    def _save(self, name: str, text: object) -> None:
        if text is None:
            return
        try:
            value = None if text in ("", _DEFAULT) else parse_value(name, str(text))
            set_pref(self._root, self._files[self._scope], name, value)
        except (ForgeError, OSError) as error:
            self._ask(name, str(text), str(error))
            return
        self._settings = self._read()
        self.refilter()
        source = self._settings[name].source
        if source != str(self._files[self._scope]):
            self.notify(f"Saved, but {source} also sets it.", severity="warning", markup=False)


def _written(value: Any) -> str:
    if value in (None, []):
        return ""
    return escape_controls(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
