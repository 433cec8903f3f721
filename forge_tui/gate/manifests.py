"""Manifests hold both a runner's settings and the dependencies. Only the settings are put back."""

import configparser
import io
import json
import tomllib
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import Any, NamedTuple

Table = dict[str, Any]


class _Format(NamedTuple):
    load: Callable[[str], Table]
    dump: Callable[[Table], str]
    package: str  # Dotted keys that describe the package and what it needs. The rest are settings.
    settings: str = ""  # The exceptions inside those.


def _toml_value(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_toml_value(key)} = {_toml_value(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_toml_value, value)) + "]"
    if isinstance(value, str | bool):
        return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")
    return str(value)


def _dump_toml(table: Table) -> str:
    return "".join(f"{_toml_value(key)} = {_toml_value(value)}\n" for key, value in table.items())


def _load_ini(text: str) -> Table:
    parser = configparser.RawConfigParser()
    parser.read_string(text)
    return {name: dict(parser[name]) for name in parser.sections()}


def _dump_ini(table: Table) -> str:
    parser, text = configparser.RawConfigParser(), io.StringIO()
    parser.read_dict(table)
    parser.write(text)
    return text.getvalue()


_FORMATS = {
    "pyproject.toml": _Format(
        tomllib.loads,
        _dump_toml,
        "project build-system dependency-groups tool.poetry tool.uv tool.pdm tool.setuptools tool.flit tool.hatch",
        "project.entry-points.pytest11 tool.poetry.plugins.pytest11 tool.pdm.scripts tool.hatch.envs",
    ),
    "package.json": _Format(
        json.loads,
        json.dumps,
        "name version description keywords license type main module exports imports types bin files engines overrides "
        "resolutions workspaces packageManager dependencies devDependencies peerDependencies optionalDependencies",
    ),
    "Cargo.toml": _Format(
        tomllib.loads,
        _dump_toml,
        "package workspace dependencies dev-dependencies build-dependencies target features patch lib bin example",
        "package.autotests workspace.lints workspace.default-members lib.test lib.doctest lib.harness",
    ),
    "setup.cfg": _Format(_load_ini, _dump_ini, "metadata options"),
}


def is_manifest(path: str) -> bool:
    return PurePosixPath(path).name in _FORMATS


def with_settings_of(path: str, old: str, new: str) -> str:
    """The new manifest with the old one's settings. It is `new` itself if they are the same."""
    form = _FORMATS[PurePosixPath(path).name]
    try:
        old_table, new_table, merged = (form.load(text) if text else {} for text in (old, new, old))
        for keys, source in ((form.package, form.load(new)), (form.settings, old_table)):
            for key in keys.split():
                _graft(merged, source, key.split("."))
    except (ValueError, TypeError, AttributeError, configparser.Error):  # The runner will say what is wrong with it.
        return old
    return new if merged == new_table else form.dump(merged)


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
