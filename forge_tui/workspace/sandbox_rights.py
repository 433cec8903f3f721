"""What a confined command may read and write, whichever sandbox enforces it."""

import os
import pwd
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from forge_tui.base.folders import config_folder
from forge_tui.base.git import Repo
from forge_tui.base.secret_files import CREDENTIAL_STORES, is_secret
from forge_tui.workspace.sandbox import Right

# Start-up files and histories are where exported keys end up.
_PRIVATE_IN_HOME = (
    *CREDENTIAL_STORES,
    *(".env", ".bashrc", ".bash_profile", ".profile", ".zshrc", ".zshenv", ".zprofile", ".config/fish"),
    *(".bash_history", ".zsh_history", ".claude", ".codex", ".gemini", ".mozilla", ".config/google-chrome"),
    *(".local/share/keyrings", "Library/Keychains", "Library/Cookies"),
)
_TOOL_LOCATIONS = (
    *("HOME", "PATH", "PYTHONPATH", "NODE_PATH", "VIRTUAL_ENV", "CONDA_PREFIX", "PYENV_ROOT", "NVM_DIR", "JAVA_HOME"),
    *("CARGO_HOME", "RUSTUP_HOME", "GOROOT", "GOPATH", "GOMODCACHE", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL"),
)
# Downloads that tests read and cannot fetch again from inside the sandbox.
_DOWNLOAD_CACHES = ("ms-playwright", "puppeteer", "Cypress", "node", "huggingface", "torch", "pypoetry")
_GIT_SETTINGS = ("config", "config.worktree", "hooks", "info", "modules")
_THIRD_PARTY = ("node_modules", "site-packages", "__pycache__", "target/debug")
_SECRETS_FRESH_SECONDS = 10
_MOST_SECRETS = 500  # Each one is a mount.


class Rights:
    """The rights of one repository's commands. Calls block."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._secrets: list[Path] = []
        self._secrets_expire = 0.0

    def around(self, root: Path, writable: Sequence[Path], readable: Sequence[Path]) -> dict[Path, Right]:
        root = root.resolve()
        shared = set(_real(["/tmp", "/var/tmp", "/run", tempfile.gettempdir(), *_named_by("XDG_RUNTIME_DIR")]))
        off_limits = self._repo.off_limits
        rights: dict[Path, Right] = dict.fromkeys([*shared, *off_limits], "hidden")
        tools = [path for path in _tools(shared) if not any(map(path.is_relative_to, off_limits))]
        # Wherever else they are, these can be read already.
        for path in sorted(_real([*tools, self._repo.root, root, *readable])):
            if path not in shared and _right_at(path, rights) == "hidden":
                rights[path] = "read"
        rights |= dict.fromkeys(_real(writable), "write")
        for path in _real([root / ".git", root / ".gsd", *readable]):
            if root in path.parents:
                rights[path] = "read"
        git_folder = self._repo.common_dir.resolve()
        rights[git_folder] = "write" if git_folder in _real(writable) else "read"
        if rights[git_folder] == "write":
            rights |= dict.fromkeys(_real(git_folder / name for name in _GIT_SETTINGS), "read")

        homes = _real([Path.home(), *_account_home()])
        private = [home / name for home in homes for name in _PRIVATE_IN_HOME]
        private += [config_folder(), self._repo.private_folder, *self._checkout_secrets()]
        private += [path for path in _real(_listening_sockets()) if _right_at(path, rights) != "write"]
        for path in sorted(_real(private)):
            if _right_at(path, rights) != "hidden":
                rights[path] = "hidden"
        reopened = [path for path in _real(readable) if self._repo.private_folder.resolve() in path.parents]
        return rights | dict.fromkeys(reopened, "read")

    def _checkout_secrets(self) -> list[Path]:
        """What is committed as it stands is left alone: git would show it anyway, and tests read such keys."""
        if time.monotonic() > self._secrets_expire:
            skipped = [f"--exclude=**/{name}/" for name in _THIRD_PARTY]
            names = self._repo.git.fields("ls-files", "-z", "--others", "--modified", *skipped)
            nearest = sorted(filter(is_secret, names), key=lambda name: name.count("/"))[:_MOST_SECRETS]
            self._secrets = [self._repo.root / name for name in nearest]
            self._secrets_expire = time.monotonic() + _SECRETS_FRESH_SECONDS
        return self._secrets


def private_caches(private: Path, seen_as: Path) -> dict[str, str]:
    """Variables that move caches into the private temporary folder. The user's own hold code that they later run."""
    ours = private / "tmp/.cache"
    theirs = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    with suppress(OSError):  # It is there from an earlier command.
        ours.mkdir()
        for name in _DOWNLOAD_CACHES:
            if (theirs / name).is_dir():
                (ours / name).symlink_to(theirs / name)
    caches = seen_as / ".cache"
    named = {"npm_config_cache": "npm", "PIP_CACHE_DIR": "pip", "UV_CACHE_DIR": "uv", "GOCACHE": "go-build"}
    return {"TMPDIR": str(seen_as), "XDG_CACHE_HOME": str(caches)} | {key: str(caches / named[key]) for key in named}


def _right_at(path: Path, rights: dict[Path, Right]) -> Right:
    return next((rights[above] for above in (path, *path.parents) if above in rights), "read")


def _real(paths: Iterable[Path | str]) -> list[Path]:
    return [Path(os.path.realpath(path)) for path in paths if os.access(path, os.F_OK)]


def _named_by(*variables: str) -> list[str]:
    return [part for name in variables for part in os.environ.get(name, "").split(os.pathsep) if part.startswith("/")]


def _account_home() -> Iterator[str]:
    with suppress(KeyError):
        yield pwd.getpwuid(os.getuid()).pw_dir


def _tools(shared: set[Path]) -> Iterator[Path]:
    """Tools that are installed in a shared temporary folder, with what they need beside their `bin`."""
    places = _real(_named_by(*_TOOL_LOCATIONS))
    for folder in _real(_named_by("PATH")):
        if not shared.isdisjoint(folder.parents):
            places += [program.resolve().parent for program in folder.glob("*") if program.is_symlink()]
    for place in set(places):
        yield place
        if place.name in ("bin", ".bin", "shims"):
            yield place.parent


def _listening_sockets() -> set[str]:
    """A read-only mount does not stop a connection, and what listens is outside the sandbox."""
    with suppress(OSError):
        rows = [line.split(None, 7) for line in os.fsdecode(Path("/proc/net/unix").read_bytes()).split("\n")]
        return {row[7] for row in rows if len(row) == 8 and row[7].startswith("/") and not row[7].startswith("/dev/")}
    return set()
