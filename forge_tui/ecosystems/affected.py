"""Which packages of a monorepo a change can affect."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path
from posixpath import basename

from forge_tui.ecosystems.project import ProjectFiles, is_within
from forge_tui.ecosystems.roles import Role, classify, is_code
from forge_tui.journal.evidence import Check

_DECLARED_NAME = re.compile(r"""^\s*(?:"?name"?\s*[:=]\s*["']|module\s+|<artifactId>)([^\s"'<]+)""", re.MULTILINE)
_NODE = re.compile(r"(?:npm|npx|pnpm|yarn|bun) ")
_DECLARING = (Role.MANIFEST, Role.DEPENDENCIES, Role.RUNNER_CONFIG)


def affected_checks(checks: Sequence[Check], changed: Collection[str], root: Path) -> list[Check]:
    """Returns the checks of the root, of the packages that changed, and of those that use them. Blocks.

    A change outside every package may affect any of them, and a check that somebody named always runs.
    """
    packages = {check.folder for check in checks} - {""}
    reached = {package for package in packages if any(is_within(path, package) for path in changed)}
    is_shared = any(not any(is_within(path, package) for package in packages) for path in changed)
    if is_shared or not reached:
        return list(checks)

    project = ProjectFiles(root, root)
    texts = {package: _PackageText(project, package) for package in packages}
    fresh = set(reached)
    while fresh:
        fresh = {other for other in packages - reached if any(texts[other].uses(texts[used]) for used in fresh)}
        reached |= fresh
    kept = [check for check in checks if check.origin != "detected" or not check.folder or check.folder in reached]
    if _lie_outside_the_workspace(project, reached):
        return [check for check in kept if check.origin != "detected" or check.folder or not _NODE.match(check.command)]
    return kept


def _lie_outside_the_workspace(project: ProjectFiles, packages: Collection[str]) -> bool:
    """Returns whether the root is a Node workspace, whose scripts have nothing to do with these packages."""
    manifest = project.text("", "package.json", "pnpm-workspace.yaml")
    if '"workspaces"' not in manifest and not project.has("", "pnpm-workspace.yaml"):
        return False
    members = set(project.packages("package.json")) - {""}
    overlaps = any(is_within(one, other) or is_within(other, one) for one in members for other in packages)
    return not overlaps and not any(basename(package) in manifest for package in packages)


class _PackageText:
    def __init__(self, project: ProjectFiles, folder: str) -> None:
        self._project, self._folder = project, folder
        self._files = [path for path in project.files if is_within(path, folder)]
        declaring = [path for path in self._files if classify(path) in _DECLARING and "lock" not in basename(path)]
        self._settings = project.text("", *declaring)

    def uses(self, other: "_PackageText") -> bool:
        """Whether its settings name the other package, or its code reaches or imports it."""
        if is_within(self._folder, other._folder):
            return True
        folder = re.escape(basename(other._folder))
        names = {basename(other._folder), *_DECLARED_NAME.findall(other._settings)}
        name = "|".join(re.sub(r"\\-|_", "[-_]", re.escape(name)) for name in sorted(names))
        if re.search(rf"(?<![\w-])(?:{name})(?![\w-])", self._settings):
            return True
        reach = re.compile(rf"\.\./(?:[\w.-]+/)*{folder}\b|\b(?:import|from|require|use)[\s('\"]+(?:{name})\b")
        return any(reach.search(self._project.text("", path)) for path in self._files if is_code(path))
