"""A project's files, listed once for all the detectors."""

import re
from pathlib import Path
from posixpath import basename, dirname

from forge_tui.base.git import Git
from forge_tui.ecosystems.roles import is_test_material
from forge_tui.ecosystems.runners.layout import text_of, walk
from forge_tui.journal.evidence import Check, CheckKind

_NOT_ITS_OWN = re.compile(
    r"(?:^|/)(?:\.[^/]+|examples?|samples?|templates?|docs?|vendor|third[-_]party|node_modules|site-packages|fuzz)/"
)
# A script that never ends, or that rewrites the files it is meant to judge.
UNFIT = re.compile(
    r"--watch(?:All)?(?![\w=-])|\b(?:nodemon|ptw|vitest (?:watch|dev))\b|\btsc\b.* -w\b|--(?:fix|write)(?![\w-])"
)


class ProjectFiles:
    def __init__(self, root: Path, checkout: Path) -> None:
        self.root = root
        self.checkout = checkout
        files = Git(root).present_files() if (root / ".git").exists() else walk(root)
        self.files = sorted(files)

    def packages(self, *manifests: str) -> list[str]:
        """The folders that hold one of these, outermost first. Examples and fixtures are not packages."""
        found = (path for path in self.files if path.endswith(manifests) and basename(path) in manifests)
        return sorted({dirname(path) for path in found if is_own(path) and not is_test_material(path)})

    def text(self, folder: str, *names: str) -> str:
        return "\n".join(text_of(self.root / folder / name) for name in names)

    def has(self, folder: str, *patterns: str) -> bool:
        return any(any((self.root / folder).glob(pattern)) for pattern in patterns)


def is_own(path: str) -> bool:
    return not _NOT_ITS_OWN.search(path)


def is_within(path: str, folder: str) -> bool:
    return not folder or f"{path}/".startswith(f"{folder}/")


def check_in(folder: str, name: str, command: str, kind: CheckKind, *, is_missing: bool = False) -> Check:
    return Check(f"{name} ({folder})" if folder else name, command, kind, folder, is_missing=is_missing)
