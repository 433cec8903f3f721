"""The checks of JavaScript and TypeScript projects, from their scripts."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from msgspec import DecodeError, Struct, json

from forge_tui.ecosystems.project import UNFIT, ProjectFiles, check_in, is_within
from forge_tui.ecosystems.runners.command import can_fail, describe
from forge_tui.journal.evidence import Check, CheckKind

_SCRIPTS: dict[CheckKind, tuple[str, ...]] = {
    "tests": ("test", "test:ci", "test:run", "test:unit"),
    "lint": ("lint", "lint:check", "lint:ci", "check:lint", "eslint", "eslint:check", "eslint-check"),
    "types": ("typecheck", "type-check", "check-types", "check:types", "test:types", "types", "tsc"),
    "build": ("build",),
    "audit": ("audit",),
}
_MANAGERS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "package-lock.json": "npm"}
_LAUNCHERS = {"npm": "npx --no-install", "pnpm": "pnpm exec", "yarn": "yarn run", "bun": "bun run"}
_RUNNERS = {"vitest": "vitest run", "jest": "jest", "mocha": "mocha", "ava": "ava"}
_CALLS_A_SCRIPT = re.compile(r"\b(?:npm|pnpm|yarn|bun)(?: run)? ([\w:-]+)")
_ONE_PROJECT_ONLY = re.compile(r"(?:vue-)?tsc(?: --(?!build|project)\w+)*")
_DEMO = re.compile(r"node (?!.*(?:test|spec|check))[\w./-]+")
_CHECKS_FORMAT = re.compile(
    r"\b(?:prettier|oxfmt)\b[^&|;]* (?:--check|-c|--list-different|-l)\b|\b(?:biome (?:format|check|ci)|dprint check)\b"
)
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


def script_command(project: ProjectFiles, folder: str, names: Sequence[str]) -> str:
    """Returns the command that runs the first of those scripts that the package has, or ""."""
    scripts = _manifest(project, folder).scripts
    return next((f"{_manager(project, folder)} run {name}" for name in names if name in scripts), "")


def scripts_called_by(project: ProjectFiles, text: str) -> str:
    """Returns the bodies of the root package's scripts that `text` calls, directly or through others."""
    scripts = _manifest(project, "").scripts
    texts = [text]
    seen: set[str] = set()
    for body in texts:
        fresh = (scripts.keys() & _CALLS_A_SCRIPT.findall(body)) - seen
        seen |= fresh
        texts += [str(scripts[name]) for name in sorted(fresh)]
    return "\n".join(texts[1:])


def _package_checks(project: ProjectFiles, folder: str, manifest: _Manifest) -> Iterator[Check]:
    manager = _manager(project, folder)
    bodies = {name: body for name, body in manifest.scripts.items() if isinstance(body, str)}
    scripts = {name: _expanded(body, bodies) for name, body in bodies.items()}
    scripts = {name: body for name, body in scripts.items() if _is_fit(name, body)}
    has_references = '"references"' in project.text(folder, "tsconfig.json")
    if has_references:  # Without -b, tsc does not follow them, and may check no file at all.
        scripts = {name: body for name, body in scripts.items() if not _ONE_PROJECT_ONLY.fullmatch(body)}

    chosen = {kind: name for kind, names in _SCRIPTS.items() for name in reversed(names) if name in scripts}
    if "tests" in chosen and (kind := _kind_of(scripts[chosen["tests"]])) != "tests":
        chosen.setdefault(kind, chosen.pop("tests"))
    for kind, name in chosen.items():
        command = f"{manager} test" if name == "test" and manager != "bun" else f"{manager} run {name}"
        yield check_in(folder, f"{manager} {name}", command, kind)

    run_already = " ".join(scripts[name] for name in chosen.values())
    if not _CHECKS_FORMAT.search(run_already) and (name := _format_script(project, scripts)):
        yield check_in(folder, f"{manager} {name}", f"{manager} run {name}", "lint")

    installed = manifest.dependencies | manifest.dev_dependencies
    launcher = _LAUNCHERS[manager]
    has_eslint = "eslint" in installed and project.has(folder, "eslint.config.*", ".eslintrc*")
    if has_eslint and "lint" not in chosen and "eslint" not in run_already:
        yield check_in(folder, "eslint", f"{launcher} eslint .", "lint")
    has_typescript = "typescript" in installed and project.has(folder, "tsconfig.json")
    if has_typescript and "types" not in chosen and "tsc" not in run_already:
        compiler = "vue-tsc" if "vue-tsc" in installed else "tsc"
        yield check_in(folder, compiler, f"{launcher} {compiler} {'-b' if has_references else '--noEmit'}", "types")
    if "tests" not in chosen and (runner := next((name for name in _RUNNERS if name in installed), "")):
        yield check_in(folder, runner, f"{launcher} {_RUNNERS[runner]}", "tests")


def _format_script(project: ProjectFiles, scripts: dict[str, str]) -> str:
    """Returns the script that only checks the layout, whatever its name, unless the project's CI does without it."""
    in_ci = [" ".join(command.words) for command in project.commands if command.source == "ci"]
    if in_ci and not _CHECKS_FORMAT.search(_expanded("\n".join(in_ci), scripts)):
        return ""
    fit = [name for name, body in scripts.items() if _CHECKS_FORMAT.search(body) and _kind_of(body) == "lint"]
    return min(fit, key=lambda name: len(scripts[name]), default="")


def _expanded(body: str, scripts: dict[str, str], depth: int = 3) -> str:
    """Returns a script with the bodies of those that it calls in their places."""
    expanded = _CALLS_A_SCRIPT.sub(lambda call: scripts.get(call[1], call[0]), body)
    return _expanded(expanded, scripts, depth - 1) if depth and expanded != body else expanded


def _kind_of(script: str) -> CheckKind:
    """A `test` script that only lints, compiles or runs a demo exercises nothing."""
    return "build" if _DEMO.fullmatch(script) else describe(script)[1]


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
        locked = [manager for name, manager in _MANAGERS.items() if project.has(above, name)]
        for manager in (declared, *locked):
            if manager in _MANAGERS.values():
                return manager
    return "npm"
