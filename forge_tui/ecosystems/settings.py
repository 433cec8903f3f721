"""Manifests hold both a runner's settings and the dependencies. Only the settings are put back."""

import configparser
import json
import re
from posixpath import basename

from forge_tui.ecosystems.languages import ECOSYSTEMS
from forge_tui.ecosystems.languages.cmake.lists import with_test_commands_of
from forge_tui.ecosystems.manifest_formats import Table

_FORMATS = {form.file_name: form for ecosystem in ECOSYSTEMS for form in ecosystem.manifest_formats}


def with_settings_of(path: str, old: str, new: str) -> str:
    """Returns the new manifest with the old one's settings: `new` itself if they are equal or the format is unknown."""
    if basename(path) == "CMakeLists.txt":  # It is a script, and no table.
        return with_test_commands_of(path, old, new)
    form = _FORMATS.get(basename(path))
    if form is None:
        return new

    def load(text: str) -> Table:
        return form.load(text.removeprefix("\ufeff")) if text else {}

    try:
        merged = load(old)
        for keys, source in ((form.package, load(new)), (form.settings, load(old))):
            for key in keys.split():
                _graft(merged, source, key.split("."))
        if merged == load(new):
            return new
        # A test script may check the layout of every file first.
        return old if merged == load(old) else _laid_out_like(new, form.dump(merged), path)
    except (ValueError, TypeError, AttributeError, configparser.Error):  # The runner will say what is wrong with it.
        return old


def _laid_out_like(model: str, text: str, path: str) -> str:
    if not path.endswith(".json"):
        return text
    indent = re.search(r"^[ \t]+", model, re.MULTILINE)
    text = json.dumps(json.loads(text), indent=indent[0] if indent else None, ensure_ascii=False) + "\n"
    return text.replace("\n", "\r\n") if "\r\n" in model else text


def _graft(target: Table, source: Table, keys: list[str]) -> None:
    key, rest = keys[0], keys[1:]
    if rest:
        branch = target.get(key, {})
        _graft(branch, source.get(key, {}), rest)
        if branch:
            target[key] = branch
        return
    # An INI file spells its sub-tables `options.extras_require`.
    for name in [name for name in {**target, **source} if name.partition(".")[0] == key]:
        if name in source:
            target[name] = source[name]
        else:
            del target[name]
