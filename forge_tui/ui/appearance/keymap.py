"""Reads the person's key map, a file of lines such as `diff.comment: a`."""

import re
from collections.abc import Iterator
from pathlib import Path

from textual.binding import Binding
from textual.keys import Keys, key_to_character

from forge_tui.base.errors import ForgeError
from forge_tui.base.files import read_document
from forge_tui.base.folders import config_folder
from forge_tui.base.formats.typed_yaml import line_of, load_yaml
from forge_tui.base.text import did_you_mean
from forge_tui.ui.keys import KEYS

_MODIFIERS = re.compile(r"((?:(?:ctrl|alt|shift|super)\+)*)(.+)", re.IGNORECASE)
_NAMED = {key.value for key in Keys}
_WHILE_TYPING = ("app", "prompt")


def keymap_file() -> Path:
    return config_folder() / "keys.yaml"


def read_keymap() -> dict[str, str]:
    path = keymap_file()
    text = read_document(path) if path.exists() else ""
    keymap = {name: _names(value) for name, value in load_yaml(text, dict[str, object], str(path)).items()}
    for name, problem in _mistakes(keymap):
        raise ForgeError(f"{path}:{line_of(text, name)}: {problem}")
    return {name: ",".join(keys) for name, keys in keymap.items()}


def _names(value: object) -> list[str]:
    """Returns Textual's names for one key, for several with commas, or for a list of them."""
    if value == ",":
        return ["comma"]
    words = value if isinstance(value, list) else str(value).split(",")
    return [_key_name(str(word).strip()) for word in words]


def _key_name(word: str) -> str:
    if word == ",":
        return "comma"
    if len(word) == 1:
        word = next(iter(Binding.make_bindings([(word, "")]))).key
    return word if len(word) == 1 else word.lower()


def _is_key(key: str) -> bool:
    parts = _MODIFIERS.fullmatch(key)
    return bool(parts and (parts[2] in _NAMED or key_to_character(parts[2])))


def _mistakes(keymap: dict[str, list[str]]) -> Iterator[tuple[str, str]]:
    defaults = {name: key.default.split(",") for name, key in KEYS.items()}
    for name, keys in keymap.items():
        if name not in KEYS:
            yield name, f"`{name}` is not an action. {did_you_mean(name, [*KEYS]) or 'F1 lists them.'}"
        elif not keys or not all(map(_is_key, keys)):
            yield name, f"`{name}` takes keys, such as `x`, `f2` or `ctrl+b`."
        else:
            for key in (key for key in keys if key not in defaults[name]):
                if name.startswith(_WHILE_TYPING) and (key_to_character(key) or "\0").isprintable():
                    yield name, f"`{key}` is needed for typing. Give `{name}` a key such as `ctrl+b`."
                for other, taken in (defaults | keymap).items():
                    if other != name and key in taken and _can_clash(name, other):
                        yield name, f"`{key}` is already the key of `{other}`. Give that another key too."


def _can_clash(one: str, other: str) -> bool:
    """Returns whether both actions can be available at the same time."""
    places = {name.partition(".")[0] for name in (one, other)}
    return len(places) == 1 or "app" in places or ("pane" in places and "prompt" not in places)
