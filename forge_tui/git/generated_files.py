"""Recognises what a tool can make again: installed dependencies, caches and build output."""

from contextlib import suppress
from pathlib import Path

from forge_tui.base.lock_files import LOCK_FILES

_CACHE_NAMES = frozenset(
    {"__pycache__", ".pytest_cache", ".hypothesis", ".coverage", ".DS_Store", ".eslintcache", ".mypy_cache"}
    | {".ruff_cache", ".tox", ".nox", ".parcel-cache", ".turbo", ".nyc_output", ".cc-writes", "install-state.gz"}
)
_BUILD_NAMES = frozenset(
    {"build", "dist", "target", "obj", "_build", "_site", ".build", "CMakeFiles", "DerivedData", "storybook-static"}
    | {".cache", ".gradle", ".next", ".nuxt", ".output", ".svelte-kit", ".angular", ".vite", ".dart_tool", ".eggs"}
    | {".yarn", ".pnpm-store", ".terraform", "vendor", "deps", "Pods", "coverage", "htmlcov"}
)
_BUILD_SUFFIXES = (".o", ".a", ".so", ".dylib", ".dll", ".class", ".pyo", ".pyd", ".node", ".tsbuildinfo", ".log")
_SCRATCH_NAMES = frozenset(
    {"out", "tmp", "temp", "log", "logs", ".benchmarks", "test-results", "playwright-report", "nohup.out"}
    | {"coverage.xml", "coverage.json", "coverage.out", "lcov.info", "junit.xml", ".idea", ".vscode", ".claude"}
    | LOCK_FILES
)
_SCRATCH_SUFFIXES = (".exe", ".map", ".tmp", ".pid", ".swp", ".bak", ".orig", ".rej", ".gcda", ".gcno", ".profraw")
_PROGRAM_STARTS = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")


def has_cache_name(name: str) -> bool:
    is_draft = name.startswith(".forge-tui-") and name.endswith(".draft")
    return name in _CACHE_NAMES or name.endswith((".pyc", ".egg-info")) or is_draft


def is_cache(path: Path) -> bool:
    return has_cache_name(path.name) or (path / "CACHEDIR.TAG").exists()


def holds_dependencies(path: Path) -> bool:
    return path.name == "node_modules" or (path / "pyvenv.cfg").exists()


def has_build_name(name: str) -> bool:
    """Whether builds commonly make a file or folder of that name. It is only a guess, for what git does not track."""
    return name in _BUILD_NAMES or name.endswith(_BUILD_SUFFIXES)


def has_scratch_name(name: str) -> bool:
    """Whether test runs, installers and editors commonly leave it. In the checkout it may still be an only copy."""
    return name in _SCRATCH_NAMES or name.endswith(_SCRATCH_SUFFIXES) or name.startswith(".coverage.")


def is_compiled(file: Path) -> bool:
    """Whether it is a program, or was made from the TypeScript file beside it."""
    for ending in (".js", ".d.ts"):
        stem = file.name.removesuffix(ending)
        if stem != file.name and any((file.parent / f"{stem}{source}").exists() for source in (".ts", ".tsx")):
            return True
    return first_bytes(file).startswith(_PROGRAM_STARTS)


def first_bytes(file: Path) -> bytes:
    """Returns the first bytes of a regular file, and nothing for anything else."""
    with suppress(OSError):
        if file.is_file() and not file.is_symlink():
            with file.open("rb") as stream:
                return stream.read(8000)
    return b""
