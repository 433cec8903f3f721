"""Tells the part of `worktree.setup` that only installs dependencies from the part that may build the sources."""

import re
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from forge_tui.base.lock_files import LOCK_FILES
from forge_tui.git.generated_files import has_cache_name

_INSTALLER = re.compile(
    r"(?:npm (?:ci|install|i)|(?:pnpm|bun) (?:install|i)|yarn(?: install)?(?= -|$)|corepack enable"
    r"|uv sync|(?:uv |python3? -m )?pip3? install|(?:poetry|pdm) install|cargo fetch|go mod download)"
    r"""(?: +(?:[\w@.,=:/~+\[\]-]+|'[^']*'|"[^"$`\\]*"))*"""
)
_COPIES_THE_PROJECT = re.compile(r"""pip3? install.*(?<!-[erc])(?<!--editable) ['"]?\.|--no-editable""")
_CHANGE_OF_FOLDER = re.compile(r"cd [\w./-]+")


class SetupSteps(NamedTuple):
    """The installers that the command begins with, and all that follows them. Either may be empty."""

    installers: str
    rest: str


def split_setup(command: str) -> SetupSteps:
    steps = command.split("&&")
    leading = list(takewhile(_needs_no_sources, map(str.strip, steps)))
    moves = [step for step in leading if _CHANGE_OF_FOLDER.fullmatch(step)]
    if leading == moves:
        return SetupSteps("", command)
    rest = "&&".join(steps[len(leading) :]).strip()
    return SetupSteps(" && ".join(leading), " && ".join([*moves, rest]) if rest else "")


def _needs_no_sources(step: str) -> bool:
    is_installer = _INSTALLER.fullmatch(step) and not _COPIES_THE_PROJECT.search(step)
    return bool(is_installer or _CHANGE_OF_FOLDER.fullmatch(step))


def is_installer_output(name: str) -> bool:
    """Whether an installer leaves this path whatever the sources hold, and no check needs it in a given place."""
    path = Path(name)
    is_lock_file = path.name in LOCK_FILES
    return is_lock_file or any(part in ("node_modules", ".husky") or has_cache_name(part) for part in path.parts)
