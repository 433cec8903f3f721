"""The dependencies and the install scripts in a package.json."""

import json
import re
from collections.abc import Iterator

from forge_tui.ecosystems.dependencies import Dependency

_DEPENDENCY_KEYS = re.compile(r"\w*[dD]ependencies|workspaces|overrides|resolutions")
_INSTALL_SCRIPT = re.compile(r"(pre|post)?(install|prepare|dependencies)|prepublish|pnpm:devPreinstall")


def read_package_json(text: str) -> Iterator[Dependency]:
    manifest = json.loads(text)
    for key, entries in manifest.items():
        if _DEPENDENCY_KEYS.fullmatch(key):
            named = [f"{name}@{wanted}" for name, wanted in entries.items()] if isinstance(entries, dict) else entries
            yield from ((key, str(entry)) for entry in named)


def read_install_scripts(text: str) -> Iterator[Dependency]:
    scripts = json.loads(text).get("scripts", {})
    return ((name, str(line)) for name, line in scripts.items() if _INSTALL_SCRIPT.fullmatch(name))
