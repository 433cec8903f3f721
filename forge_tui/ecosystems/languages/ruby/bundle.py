"""Whether a Ruby project's bundle is installed. `bundle check` would tell, but it runs the project's Gemfile."""

import os
import re
import shutil
from pathlib import Path

from forge_tui.ecosystems.runners.layout import text_of
from forge_tui.ecosystems.toolchain import ask_toolchain

_LIST_GEMS = "puts Gem::Specification.stubs.map { |gem| [gem.name, gem.version].join(' ') }"
_FROM_A_REGISTRY = re.compile(r"^GEM\n(?: .*\n)+", re.MULTILINE)
_LOCKED = re.compile(r"^    (\S+) \(([^-)]+)\)$", re.MULTILINE)  # A version with a dash is for one platform.
_ASKED_FOR = re.compile(r"^  ([^\s!]+)(?: \(.*\))?$", re.MULTILINE)


def is_bundle_installed(folder: Path) -> bool:
    """Without a lock file, or without the gems that it pins, the user runs those that the system has."""
    if not (folder / "Gemfile.lock").exists():
        return False
    settings = text_of(folder / ".bundle/config") + text_of(Path.home() / ".bundle/config") + " ".join(os.environ)
    if re.search(r"\bBUNDLE_(?:PATH|WITHOUT|DEPLOYMENT)\b", settings):
        return True  # Only Bundler knows where its gems are, and which of them it needs.
    if (folder / ".ruby-version").exists() and "shims" in Path(shutil.which("ruby") or "").parts:
        return True  # Outside the project, a version manager would answer for another Ruby.
    lock = text_of(folder / "Gemfile.lock")
    versions = dict(_LOCKED.findall("".join(_FROM_A_REGISTRY.findall(lock))))
    # Gems that are only needed by others may be for another platform.
    asked_for = _ASKED_FOR.findall(lock.partition("\nDEPENDENCIES\n")[2])
    wanted = {f"{name} {versions[name]}" for name in asked_for if name in versions}
    installed = ask_toolchain("ruby", "-e", _LIST_GEMS) if wanted else None
    return installed is None or wanted <= set(installed.splitlines())
