"""The files in which package managers pin what they installed."""

LOCK_FILES = frozenset(
    {"uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock", "pylock.toml", "pixi.lock"}
    | {"package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb", "deno.lock"}
    | {"Cargo.lock", "go.sum", "go.work.sum", "Gemfile.lock", "composer.lock", "gradle.lockfile", "packages.lock.json"}
    | {"conan.lock", "mix.lock", "pubspec.lock", "Podfile.lock", "Package.resolved", "flake.lock"}
)
