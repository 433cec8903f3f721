"""The checks of JavaScript and TypeScript projects, from their scripts."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from msgspec import DecodeError, Struct, json

from forge_tui.ecosystems.runners.command import can_fail
from forge_tui.ecosystems.runners.detect.project import UNFIT, ProjectFiles, check_in, is_within
from forge_tui.journal.evidence import Check, CheckKind

_SCRIPTS: dict[CheckKind, tuple[str, ...]] = {
    "tests": ("test", "test:ci", "test:run", "test:unit"),
    "lint": ("lint", "lint:check", "lint:ci"),
    "types": ("typecheck", "type-check", "check-types", "check:types", "test:types", "types", "tsc"),
    "build": ("build",),
    "audit": ("audit",),
}
_LOCK_FILES = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "package-lock.json": "npm"}
_CHEAP_BUILD = re.compile(r"(?:tsc|tsup|esbuild|vite build|rollup|node)\b[^&|;]*")


class _Manifest(Struct, rename="camel"):
    scripts: dict[str, object] = {}
    dependencies: dict[str, object] = {}
    dev_dependencies: dict[str, object] = {}
    package_manager: str = ""
    workspaces: object = None


def node_checks(project: ProjectFiles) -> Iterator[Check]:
    covered: list[Check] = []  # A workspace's own scripts stand for those of its packages.
    for folder in project.packages("package.json"):
        manifest = _manifest(project, folder)
        done = {check.kind for check in covered if is_within(folder, check.folder)}
        checks = [check for check in _package_checks(project, folder, manifest) if check.kind not in done]
        if manifest.workspaces or project.has(folder, "pnpm-workspace.yaml"):
            covered += checks
        yield from checks


def _package_checks(project: ProjectFiles, folder: str, manifest: _Manifest) -> Iterator[Check]:
    manager = _manager(project, folder)
    scripts = {name: body for name, body in manifest.scripts.items() if isinstance(body, str) and _is_fit(name, body)}
    chosen = {kind: name for kind, names in _SCRIPTS.items() for name in reversed(names) if name in scripts}
    for kind, name in chosen.items():
        command = f"{manager} test" if name == "test" else f"{manager} run {name}"
        yield check_in(folder, f"{manager} {name}", command, kind)

    installed = manifest.dependencies | manifest.dev_dependencies
    launcher = {"npm": "npx --no-install", "pnpm": "pnpm exec", "yarn": "yarn run"}[manager]
    if "lint" not in chosen and "eslint" in installed and project.has(folder, "eslint.config.*", ".eslintrc*"):
        yield check_in(folder, "eslint", f"{launcher} eslint .", "lint")
    has_types = "types" in chosen or "tsc" in scripts.get("build", "")
    if not has_types and "typescript" in installed and project.has(folder, "tsconfig.json"):
        yield check_in(folder, "tsc", f"{launcher} tsc --noEmit", "types")
    if "tests" not in chosen and (runner := next((name for name in ("vitest", "jest") if name in installed), "")):
        yield check_in(folder, runner, f"{launcher} {'vitest run' if runner == 'vitest' else runner}", "tests")


def _is_fit(name: str, body: str) -> bool:
    if name == "build" and not _CHEAP_BUILD.fullmatch(body):
        return False
    return "no test specified" not in body and not UNFIT.search(body) and can_fail(body)


def _manifest(project: ProjectFiles, folder: str) -> _Manifest:
    try:
        return json.decode(project.text(folder, "package.json"), type=_Manifest)
    except DecodeError:
        return _Manifest()


def _manager(project: ProjectFiles, folder: str) -> str:
    for above in map(str, (PurePosixPath(folder), *PurePosixPath(folder).parents)):
        declared = _manifest(project, above).package_manager.partition("@")[0]
        locked = [manager for name, manager in _LOCK_FILES.items() if project.has(above, name)]
        for manager in (declared, *locked):
            if manager in _LOCK_FILES.values():
                return manager
    return "npm"
