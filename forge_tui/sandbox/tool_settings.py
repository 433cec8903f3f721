"""Copies of the user's tool settings without the credentials in them. Calls block."""

import json
import os
import re
import tomllib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from forge_tui.base.git import Git, GitError
from forge_tui.base.git_config import config_entry, read_config
from forge_tui.base.redaction.secret_names import is_secret_name, is_secret_variable
from forge_tui.sandbox.toolchains import base_folder, paths_in_variables

# Signing, credentials, URL rewriting, HTTP and mail are left out, with all sections that git itself does not define.
_GIT_SECTIONS = (
    *("user", "author", "committer", "core", "init", "alias", "safe", "filter", "diff", "merge", "apply", "status"),
    *("log", "pretty", "blame", "grep", "color", "advice", "i18n", "index", "feature", "gc", "maintenance", "branch"),
    *("pull", "push", "rebase", "submodule", "protocol", "hook"),
)
_GIT_PATHS = ("core.excludesfile", "core.attributesfile", "core.hookspath", "init.templatedir")
_MAVEN_SECTIONS = ("localRepository", "offline", "mirrors", "profiles", "activeProfiles", "pluginGroups")
_MISE_TABLES = ("tools", "settings", "alias", "tool_alias", "plugins")
_LOGIN_IN_URL = re.compile(r"(?<=://)[^/@\s]+@")
_CREDENTIAL_IN_COMMAND = re.compile(r"(token|password|secret|api.?key)\w*[=: ]|authorization|bearer ", re.IGNORECASE)


class ToolSettings(NamedTuple):
    stand_ins: dict[Path, bytes]
    shown: list[Path]  # Files that need no stand-in, and what the settings name.


def read_tool_settings(root: Path) -> ToolSettings:
    """Returns the settings that commands may see. A file that cannot be understood stays hidden."""
    home, config = Path.home(), base_folder("XDG_CONFIG_HOME")
    git_files = (*paths_in_variables("GIT_CONFIG_GLOBAL"), home / ".gitconfig", config / "git/config")
    git, named = _git_settings(root, tuple((file, file.stat().st_mtime_ns) for file in git_files if file.is_file()))
    found = ToolSettings({home / ".gitconfig": git} if git else {}, list(named))
    cleaners: dict[Path, Callable[[str], str]] = {
        base_folder("CARGO_HOME") / "config.toml": _cargo,
        base_folder("CARGO_HOME") / "config": _cargo,
        config / "mise/config.toml": _mise,
        config / "go/env": _go,
        home / "Library/Application Support/go/env": _go,
        home / ".m2/settings.xml": _maven,
    }
    for file, clean in cleaners.items():
        with suppress(OSError, ValueError, SyntaxError):
            text = file.read_text("utf-8-sig")
            cleaned = clean(text)
            if cleaned == text:
                found.shown.append(file)
            else:
                found.stand_ins[file] = cleaned.encode()
            found.shown.extend(_caches_named_in(cleaned))
    return found


@cache
def _git_settings(root: Path, files: tuple[tuple[Path, int], ...]) -> tuple[bytes, list[Path]]:
    """Returns the global settings as they apply in `root`. `files` have their times, to renew the cache."""
    try:
        settings = read_config(Git(root)) if files else []
    except GitError:  # A command still runs where git cannot read its settings.
        settings = []
    lines, named = [], []
    for scope, key, value in settings:
        section, name = key.partition(".")[0], key.rpartition(".")[2]
        is_secret = is_secret_variable(name, value) or _CREDENTIAL_IN_COMMAND.search(value)
        if scope != "global" or section not in _GIT_SECTIONS or is_secret:
            continue
        lines.append(config_entry(key, _LOGIN_IN_URL.sub("", value)))
        if key in _GIT_PATHS and value.startswith(("/", "~/")):
            named.append(Path(value).expanduser())
    return os.fsencode("".join(lines)), named


def _cargo(text: str) -> str:
    """Returns Cargo's settings without credentials. It finds its downloads by the registry that these settings name."""
    settings = tomllib.loads(text)
    cleaned = _toml_document(settings)
    return text if tomllib.loads(cleaned) == settings and "#" not in text else cleaned


def _mise(text: str) -> str:
    return _toml_document({name: table for name, table in tomllib.loads(text).items() if name in _MISE_TABLES})


def _toml_document(table: dict[str, object]) -> str:
    return "".join(f"{pair}\n" for pair in _toml_pairs(table))


def _toml_pairs(table: dict[str, object]) -> Iterator[str]:
    for key, value in table.items():
        if not is_secret_name(key):
            yield f"{_toml_value(key)} = {_toml_value(value)}"


def _toml_value(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(_toml_pairs(value)) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_toml_value, value)) + "]"
    return _LOGIN_IN_URL.sub("", json.dumps(value, ensure_ascii=False, default=str))


def _go(text: str) -> str:
    lines = [line for line in text.splitlines(keepends=True) if not is_secret_name(line.partition("=")[0])]
    return _LOGIN_IN_URL.sub("", "".join(lines))


def _maven(text: str) -> str:
    """Returns Maven's settings without credentials. It uses a download only if it knows where that came from."""
    from xml.etree import ElementTree  # Few people have the file, and this import is on every run's path.

    settings = ElementTree.fromstring(text)
    for element in settings.iter():
        element.tag = element.tag.rpartition("}")[2]
        element.attrib.clear()
    settings[:] = [section for section in settings if section.tag in _MAVEN_SECTIONS]
    for profile in settings.iter("profile"):
        profile[:] = [part for part in profile if part.tag != "properties"]
    return _LOGIN_IN_URL.sub("", ElementTree.tostring(settings, encoding="unicode"))


def _caches_named_in(text: str) -> Iterator[Path]:
    """Yields the folders to which Maven's or Go's settings move their downloads."""
    for path in re.findall(r"(?m)(?:<localRepository>\s*|^GOMODCACHE=)([^<\n]+)", text):
        yield Path(path.strip().replace("${user.home}", str(Path.home())))
    yield from (Path(path, "pkg") for path in re.findall(r"(?m)^GOPATH=([^:\n]+)", text))
