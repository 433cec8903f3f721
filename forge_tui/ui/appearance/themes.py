"""Theme files. Each says only how it differs from its base."""

import re
from collections.abc import Iterator
from pathlib import Path
from string import Template

from msgspec import Struct
from rich.errors import StyleSyntaxError
from rich.style import Style

from forge_tui.base.errors import ForgeError
from forge_tui.base.files import read_document
from forge_tui.base.folders import bundled, config_folder
from forge_tui.base.formats.typed_yaml import line_of, load_yaml
from forge_tui.base.text import did_you_mean
from forge_tui.ui.appearance import Theme

_DEFAULT = "ember"
_COLOUR = re.compile(r"#[0-9a-fA-F]{6}")


class _ThemeFile(Struct, forbid_unknown_fields=True):
    base: str = _DEFAULT
    dark: bool | None = None
    colours: dict[str, object] = {}
    roles: dict[str, object] = {}


def _files_in(folder: Path) -> dict[str, Path]:
    return {path.stem.lower(): path for path in sorted(folder.glob("*.y*ml"))}


def theme_files() -> dict[str, Path]:
    return _files_in(bundled("themes")) | _files_in(config_folder() / "themes")


def default_theme() -> Theme:
    return _filled(_layered(_files_in(bundled("themes"))[_DEFAULT]))


def read_theme(name: str) -> Theme:
    files, name = theme_files(), name.strip().lower()
    if name not in files:
        raise ForgeError(f"There is no theme `{name}`.", did_you_mean(name, [*files]) or "/theme lists them.")
    return _filled(_layered(files[name]))


def _layered(path: Path) -> Theme:
    """Reads a theme file over its base. The roles of the result still hold `$colour` names."""
    text, bases = read_document(path), _files_in(bundled("themes"))
    own = load_yaml(text, _ThemeFile, str(path))
    colours, roles = ({key.lower(): str(value) for key, value in part.items()} for part in (own.colours, own.roles))
    if path == bases[_DEFAULT]:
        return Theme(_DEFAULT, bool(own.dark), colours, roles)
    if own.base.lower() not in bases:
        raise ForgeError(f"{path}:{line_of(text, 'base')}: the base must be one of {', '.join(bases)}.")
    base = _layered(bases[own.base.lower()])
    dark = base.dark if own.dark is None else own.dark
    theme = Theme(path.stem.lower(), dark, base.colours | colours, base.roles | roles)
    for section, name, problem in _mistakes(theme, base):
        raise ForgeError(f"{path}:{line_of(text, section, name)}: `{name}` {problem}")
    return theme


def _mistakes(theme: Theme, base: Theme) -> Iterator[tuple[str, str, str]]:
    for section, own, known in (("colours", theme.colours, base.colours), ("roles", theme.roles, base.roles)):
        for name in (name for name in own if name not in known):
            yield section, name, f"is not one of the {section}. {did_you_mean(name, [*known])}"
    for name, colour in theme.colours.items():
        if not _COLOUR.fullmatch(colour):
            yield "colours", name, 'takes a colour in quotes, such as "#ff9e64".'
    for name, style in theme.roles.items():
        try:
            Style.parse(Template(style).safe_substitute(theme.colours))
        except StyleSyntaxError:
            yield "roles", name, "takes a style, such as `bold $accent on $surface`."


def _filled(theme: Theme) -> Theme:
    theme.roles = {name: Template(style).safe_substitute(theme.colours) for name, style in theme.roles.items()}
    return theme
