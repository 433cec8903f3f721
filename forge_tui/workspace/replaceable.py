"""Recognises what a tool can make again: installed dependencies, caches and build output."""

from contextlib import suppress
from pathlib import Path, PurePosixPath

_CACHE_NAMES = frozenset(
    {"__pycache__", ".pytest_cache", ".hypothesis", ".coverage", ".DS_Store", ".eslintcache", ".mypy_cache"}
    | {".ruff_cache", ".tox", ".nox", ".parcel-cache", ".turbo", ".nyc_output"}
)
_OUTPUT_NAMES = frozenset(
    {"build", "dist", "out", "target", "obj", "_build", "_site", "coverage", "htmlcov", "tmp", "temp", "log", "logs"}
    | {".build", ".cache", ".gradle", ".next", ".nuxt", ".output", ".svelte-kit", ".angular", ".vite", ".dart_tool"}
    | {".eggs", ".benchmarks", ".terraform", ".yarn", ".pnpm-store", "vendor", "deps", "Pods", "DerivedData"}
    | {"CMakeFiles", "test-results", "playwright-report", "storybook-static", ".idea", ".vscode", ".claude"}
    | {"coverage.xml", "coverage.json", "coverage.out", "lcov.info", "junit.xml", "nohup.out", "Thumbs.db"}
    | {"package-lock.json", "yarn.lock", "pnpm-lock.yaml", "Cargo.lock", "uv.lock", "poetry.lock", "Gemfile.lock"}
)
_OUTPUT_SUFFIXES = frozenset(
    {".o", ".a", ".d", ".so", ".dylib", ".dll", ".exe", ".class", ".pyo", ".pyd", ".node", ".map", ".tsbuildinfo"}
    | {".log", ".tmp", ".pid", ".swp", ".bak", ".orig", ".rej", ".gcda", ".gcno", ".profraw", ".prof"}
)
_PROGRAM_STARTS = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")


def has_cache_name(name: str) -> bool:
    is_draft = name.startswith(".forge-tui-") and name.endswith(".draft")
    return name in _CACHE_NAMES or name.endswith((".pyc", ".egg-info")) or is_draft


def is_cache(path: Path) -> bool:
    return has_cache_name(path.name) or (path / "CACHEDIR.TAG").exists()


def holds_dependencies(path: Path) -> bool:
    return path.name == "node_modules" or (path / "pyvenv.cfg").exists()


def has_output_name(path: str) -> bool:
    """Whether builds, test runs and editors commonly write there. It is a guess, and only for what git ignores."""
    parts = PurePosixPath(path)
    is_named = not _OUTPUT_NAMES.isdisjoint(parts.parts) or parts.name.startswith(".coverage.")
    return is_named or parts.suffix in _OUTPUT_SUFFIXES


def is_compiled(file: Path) -> bool:
    """Whether it is a program, or was made from the TypeScript file beside it."""
    for ending in (".js", ".d.ts"):
        stem = file.name.removesuffix(ending)
        if stem != file.name and any((file.parent / f"{stem}{source}").exists() for source in (".ts", ".tsx")):
            return True
    return start_of(file).startswith(_PROGRAM_STARTS)


def start_of(file: Path) -> bytes:
    """The first bytes of a regular file, and nothing for anything else."""
    with suppress(OSError):
        if file.is_file() and not file.is_symlink():
            with file.open("rb") as stream:
                return stream.read(8000)
    return b""
