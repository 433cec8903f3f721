"""A project's files, listed once for all the detectors."""

import re
import shutil
from collections.abc import Collection
from functools import cached_property
from pathlib import Path
from posixpath import basename, dirname

from forge_tui.base.git import Git
from forge_tui.ecosystems.project_commands import ProjectCommand, read_project_commands
from forge_tui.ecosystems.runners.layout import DATA_FOLDER, TEST_FOLDER, text_of, walk
from forge_tui.journal.evidence import Check, CheckKind

_NOT_ITS_OWN = re.compile(
    r"(?:^|/)(?:\.[^/]+|examples?|samples?|templates?|docs?|vendor|third[-_]party|node_modules|site-packages|fuzz"
    r"|bench(?:es|marks?)?)/"
)
# Options whose value would be taken for a path to check when they are left out.
_TAKE_A_PATH = ("--cov", "--cov-config", "--source", "--rootdir", "--config", "--exclude", "-p", "--package")
# A script that never ends, or that rewrites the files it is meant to judge.
UNFIT = re.compile(
    r"--watch(?:All)?(?![\w=-])|\b(?:nodemon|ptw|vitest (?:watch|dev))\b|\btsc\b.* -w\b|--(?:fix|write)(?![\w-])"
)


class ProjectFiles:
    """The files are those of `root`. What is installed is looked for in the user's `checkout`."""

    def __init__(self, root: Path, checkout: Path) -> None:
        self.root = root
        self.checkout = checkout
        files = Git(root).present_files() if (root / ".git").exists() else walk(root)
        self.files = sorted(files)

    def packages(self, *manifests: str) -> list[str]:
        """Returns the folders that hold one of these, outermost first. Examples and fixtures are not packages."""
        found = (path for path in self.files if path.endswith(manifests) and basename(path) in manifests)
        own = (path for path in found if is_own(path) and not (TEST_FOLDER.search(path) or DATA_FOLDER.search(path)))
        return sorted(set(map(dirname, own)))

    def outermost(self, *manifests: str) -> list[str]:
        """Returns the packages that are in no other, for a tool that builds the inner ones too."""
        folders: list[str] = []
        for folder in self.packages(*manifests):
            if not any(is_within(folder, outer) for outer in folders):
                folders.append(folder)
        return folders

    def text(self, folder: str, *names: str) -> str:
        return "\n".join(text_of(self.root / folder / name) for name in names)

    def has(self, folder: str, *patterns: str) -> bool:
        return any(any((self.root / folder).glob(pattern)) for pattern in patterns)

    def has_file(self, folder: str, pattern: str) -> bool:
        """Whether any path below `folder`, taken from there, matches."""
        matches, start = re.compile(pattern).search, len(folder) + 1 if folder else 0
        return any(is_within(path, folder) and matches(path[start:]) for path in self.files)

    @cached_property
    def commands(self) -> list[ProjectCommand]:
        """What the project itself runs, in its CI, its task runners and its hooks."""
        return read_project_commands(self.root, self.files)

    def runs(self, tool: str) -> bool:
        return any(command.arguments_of(tool) is not None for command in self.commands)

    def runs_in(self, folder: str, tool: str) -> list[ProjectCommand]:
        """Returns the commands that start `tool` in this very folder."""
        return [found for found in self.commands if found.folder == folder and found.arguments_of(tool) is not None]

    def arguments(self, folder: str, tool: str, flags: str = "", valued: Collection[str] = ()) -> list[str]:
        """Returns the arguments that the project gives `tool` in `folder`. If they vary, returns the options in common.

        Only paths, options that match `flags` and the `valued` options count. Others may need what only CI installs.
        """
        uses = [use for use in self.runs_in(folder, tool) if use.source != "hook"]
        forms = [self._chosen(folder, use.arguments_of(tool) or [], flags, valued) for use in uses]
        kept = forms[0] if forms else []
        if any(form != kept for form in forms):
            kept = [words for words in kept if words[0].startswith("-") and all(words in form for form in forms)]
        return [word for words in kept for word in words]

    def _chosen(self, folder: str, given: list[str], flags: str, valued: Collection[str]) -> list[list[str]]:
        """Returns each path that counts, and each such option with its value."""
        chosen = []
        words = iter(given)
        for word in words:
            if word == "--":
                break
            if word in valued:
                taken = [word, next(words, "$")]
            elif word.partition("=")[0] in valued or re.fullmatch(flags, word) or self._is_path(folder, word):
                taken = [word]
            else:
                taken = []
                if word in _TAKE_A_PATH:
                    next(words, "")
            if taken and not re.search(r"[${`]", "".join(taken)):
                chosen.append(taken)
        return chosen

    def _is_path(self, folder: str, word: str) -> bool:
        prefix = f"{folder}/{word.removeprefix('./')}".strip("/")
        return word == "." or any(is_within(path, prefix) for path in self.files if prefix)


def is_own(path: str) -> bool:
    return not _NOT_ITS_OWN.search(path)


def is_within(path: str, folder: str) -> bool:
    return not folder or f"{path}/".startswith(f"{folder}/")


def check_in(folder: str, name: str, command: str, kind: CheckKind, *, is_missing: bool = False) -> Check:
    return Check(f"{name} ({folder})" if folder else name, command, kind, folder, is_missing=is_missing)


def check_needing(program: str, folder: str, name: str, command: str, kind: CheckKind) -> Check:
    """Returns a check that is marked as missing unless `program` is on PATH."""
    return check_in(folder, name, command, kind, is_missing=not shutil.which(program))
