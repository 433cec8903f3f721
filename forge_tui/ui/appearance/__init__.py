"""The person's theme, key map and layout preferences."""

from msgspec import Struct


class Theme(Struct):
    name: str
    dark: bool
    colours: dict[str, str]
    roles: dict[str, str]  # Rich styles, with their colours filled in.


class Appearance(Struct):
    theme: Theme
    keys: dict[str, str]  # Only those that were remapped.
    header: list[str]
    diff: str
    mouse: bool
    problems: list[str]
