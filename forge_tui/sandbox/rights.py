"""What a confined command may read and write, whichever sandbox enforces it."""

import os
import pwd
import stat
import tempfile
import time
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from forge_tui.base.folders import cache_folder, config_folder, state_folder
from forge_tui.base.git import Repo
from forge_tui.base.redaction.secret_names import CREDENTIAL_STORES, is_secret_path
from forge_tui.sandbox import toolchains
from forge_tui.sandbox.confinement import Confinement, PathRight, right_at
from forge_tui.sandbox.grants import Resource, ResourceKind, names_of
from forge_tui.sandbox.listeners import listening_sockets
from forge_tui.sandbox.tool_settings import ToolSettings, read_tool_settings

_OTHER_HOMES = ("/home", "/Users", "/root", "/mnt/c/Users")
# For a workspace that is HOME itself. Start-up files and histories are where exported keys end up.
_PRIVATE_IN_HOME = (
    *CREDENTIAL_STORES,
    *(".env", ".bashrc", ".bash_profile", ".profile", ".zshrc", ".zshenv", ".zprofile", ".config/fish"),
    *(".bash_history", ".zsh_history", ".claude", ".codex", ".gemini", ".mozilla", ".config/google-chrome"),
    *(".local/share/keyrings", "Library/Keychains", "Library/Cookies"),
)
# Where installers keep registry logins inside a toolchain.
_PRIVATE_IN_TOOLCHAIN = (".condarc", "condarc", ".mambarc", "pip.conf", "etc/npmrc")
_GIT_SETTINGS = ("config", "config.worktree", "hooks", "info", "modules")
_THIRD_PARTY = ("node_modules", "site-packages", "__pycache__", "target/debug")
_SECRETS_FRESH_SECONDS = 10
_MOST_SECRETS = 500  # Each one is a mount.


class _VisiblePaths(NamedTuple):
    paths: list[Path]  # Real ones.
    links: dict[Path, str]  # Those on the way to them.
    secrets: Sequence[Path] = ()  # Files in them that stay hidden.


class SandboxRights:
    """Works out the rights of one repository's commands. Homes are hidden, but for what is shown. Calls block."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._secrets: list[Path] = []
        self._secrets_expire = 0.0
        # Looked at once, so that no command can plant a link that opens a folder to the next.
        self._tools: dict[tuple[Path, ...], _VisiblePaths] = {}

    def confine(
        self,
        base: Confinement,
        root: Path,
        writable: Sequence[Path],
        readable: Sequence[Path],
        installed: Sequence[Path],
        grants: Collection[Resource] = (),
    ) -> Confinement:
        """Returns `base` with the rights of a command in `root`."""
        root, rights = root.resolve(), dict(self._hidden)
        if tuple(installed) not in self._tools:
            self._tools[tuple(installed)] = self._find_tools(installed)
        tools = self._tools[tuple(installed)]
        # A command may have replaced a path in its own folder with a link.
        readable = [path for path in readable if root not in path.parents or root in path.resolve().parents]
        own = self._shown([self._repo.root, self._repo.common_dir, *self._borrowed_objects, *readable])
        # A checkout that is HOME itself is too wide to be in `own`, so only a chat there sees it.
        for path in sorted({*tools.paths, *own.paths, root}):
            if right_at(path, rights) == "hidden":
                rights[path] = "read"
        rights |= self._workspace_rights(root, writable, readable)
        for path in sorted({*tools.secrets, *self._private(rights)}):
            if right_at(path, rights) != "hidden" and path != root:
                rights[path] = "hidden"
        rights |= {path: "read" for path in _real(readable) if self._repo.private_folder.resolve() in path.parents}
        sockets = [Path(name).expanduser() for name in names_of(ResourceKind.SOCKET, grants)]
        sockets = [path for path in sockets if os.access(path, os.F_OK) and path.is_socket()]
        rights |= dict.fromkeys(_real(sockets), "write")
        if root == self._repo.root.resolve():  # Any other folder has copies.
            files = _real(root / name for name in names_of(ResourceKind.FILE, grants))
            rights |= {path: "read" for path in files if root in path.parents and rights.get(path) == "hidden"}

        stand_ins = {_in_real_folder(path): text for path, text in self._settings.stand_ins.items()}
        stand_ins = {path: text for path, text in stand_ins.items() if right_at(path.parent, rights) == "hidden"}
        links = tools.links | own.links | _links_to([Path.home(), *writable, *sockets, *self._settings_folders()])
        links = {link: target for link, target in links.items() if right_at(link.parent, rights) == "hidden"}
        links = {link: target for link, target in links.items() if link not in stand_ins}
        return base._replace(
            rights=rights, links=links, stand_ins=stand_ins, sealed=self._hidden.keys() - self.shared_folders
        )

    @cached_property
    def _homes(self) -> tuple[Path, ...]:
        homes = _real([Path.home(), *_account_home()])
        others = [home.parent for home in homes if home.parent.name.lower() in ("home", "homes", "users")]
        found = _real([*homes, *others, *_OTHER_HOMES, *toolchains.personal_folders()])
        # A service account's home can be / or a folder of the system.
        kept = {folder for folder in found if folder not in self.shared_folders and not _is_of_the_system(folder)}
        return tuple(folder for folder in kept if folder in homes or kept.isdisjoint(folder.parents))

    @cached_property
    def shared_folders(self) -> set[Path]:
        """The folders in which any program may leave files and sockets."""
        return set(
            _real(
                ["/tmp", "/var/tmp", "/run", tempfile.gettempdir(), *toolchains.paths_in_variables("XDG_RUNTIME_DIR")]
            )
        )

    @cached_property
    def _hidden(self) -> dict[Path, PathRight]:
        ours = _real([state_folder(), cache_folder()])
        return dict.fromkeys([*self.shared_folders, *self._homes, *ours, *self._repo.off_limits], "hidden")

    @cached_property
    def _too_wide(self) -> set[Path]:
        general = {*toolchains.general_folders(), *self._homes}
        return {*self.shared_folders, *general, *(above for home in _real([Path.home()]) for above in home.parents)}

    @cached_property
    def _settings(self) -> ToolSettings:
        return read_tool_settings(self._repo.root)

    @cached_property
    def _borrowed_objects(self) -> list[Path]:
        return _alternates(self._repo.common_dir)

    def _settings_folders(self) -> list[Path]:
        return [path.parent for path in self._settings.stand_ins]

    def _find_tools(self, installed: Sequence[Path]) -> _VisiblePaths:
        installations = toolchains.ToolchainFinder()
        for folder in toolchains.paths_in_variables("PATH"):
            is_hidden = right_at(Path(os.path.realpath(folder)), self._hidden) == "hidden"
            installations.add_path_entry(folder, is_hidden=is_hidden)
        programs = [path for path in installed if path.name != "node_modules"]
        for path in installed:
            if path in programs:
                installations.add_program(path)
            else:
                installations.add_linked_packages(path)
        found = self._shown([*installations.found, *toolchains.known_toolchain_paths(), *self._settings.shown])
        # In a folder that is off limits, only the installations that were asked for are shown.
        off_limits, asked = self._repo.off_limits, _real(program.parent.parent for program in programs)
        paths = [
            path
            for path in found.paths
            if any(map(path.is_relative_to, asked)) or not any(map(path.is_relative_to, off_limits))
        ]
        reopened = [path for path in paths if right_at(path, self._hidden) == "hidden"]
        secrets = [file for path in reopened if path != self._repo.root.resolve() for file in _secrets_in(path)]
        return _VisiblePaths(reopened, found.links, secrets)

    def _shown(self, wanted: Iterable[Path]) -> _VisiblePaths:
        present = [path for path in wanted if path.is_absolute() and os.access(path, os.F_OK)]
        return _VisiblePaths([path for path in _real(present) if path not in self._too_wide], _links_to(present))

    def _workspace_rights(
        self, root: Path, writable: Sequence[Path], readable: Sequence[Path]
    ) -> dict[Path, PathRight]:
        rights: dict[Path, PathRight] = dict.fromkeys(_real(writable), "write")
        for path in _real([root / ".git", root / ".gsd", *readable]):
            if root in path.parents:
                rights[path] = "read"
        git_folder = self._repo.common_dir.resolve()
        rights[git_folder] = "write" if git_folder in _real(writable) else "read"
        if rights[git_folder] == "write":
            rights |= dict.fromkeys(_real(git_folder / name for name in _GIT_SETTINGS), "read")
        return rights

    def _private(self, rights: dict[Path, PathRight]) -> list[Path]:
        """Returns what stays hidden even inside a folder that is shown."""
        private = [home / name for home in (Path.home(), *_account_home()) for name in _PRIVATE_IN_HOME]
        private += [config_folder(), self._repo.private_folder]
        if right_at(self._repo.root.resolve(), rights) != "hidden":
            private += self._checkout_secrets()
        # A read-only mount does not stop a connection, and what listens is outside the sandbox.
        sockets = [path for path in _real(listening_sockets()) if right_at(path, rights) != "write"]
        # Nothing can be mounted inside a closed folder, so that is hidden as a whole.
        sockets = [next(filter(_is_closed_to_root, reversed(path.parents)), path) for path in sockets]
        return [*_real(private), *sockets]

    def _checkout_secrets(self) -> list[Path]:
        """Returns the checkout's secret files, less those committed as they stand, which git would show anyway."""
        if time.monotonic() > self._secrets_expire:
            skipped = [f"--exclude=**/{name}/" for name in _THIRD_PARTY]
            names = self._repo.git.fields("ls-files", "-z", "--others", "--modified", *skipped)
            nearest = sorted(filter(is_secret_path, names), key=lambda name: name.count("/"))[:_MOST_SECRETS]
            self._secrets = [self._repo.root / name for name in nearest]
            self._secrets_expire = time.monotonic() + _SECRETS_FRESH_SECONDS
        return self._secrets


def private_caches(private: Path, seen_as: Path) -> dict[str, str]:
    """Returns variables that move caches into the private folder. The user's own hold code that they later run."""
    ours = private / "tmp/.cache"
    theirs = toolchains.base_folder("XDG_CACHE_HOME")
    with suppress(OSError):  # It is there from an earlier command.
        ours.mkdir()
        for name in toolchains.DOWNLOAD_CACHES:
            if (theirs / name).is_dir():
                (ours / name).parent.mkdir(exist_ok=True)
                (ours / name).symlink_to(theirs / name)
    named = {"npm_config_cache": "npm", "PIP_CACHE_DIR": "pip", "UV_CACHE_DIR": "uv", "GOCACHE": "go-build"}
    named |= {"CLANG_MODULE_CACHE_PATH": "clang", "XDG_CACHE_HOME": ""}
    return {variable: str(seen_as / ".cache" / name) for variable, name in named.items()}


def private_lfs_store(repo: Repo, seen_as: Path, inherited: Mapping[str, str]) -> dict[str, str]:
    """Returns variables that give Git LFS a store in the private folder, since even `git status` writes to it.

    The user's store may hold the only copy of a file, so it stays read-only. LFS reads it as that of an alternate.
    """
    config = repo.common_dir / "config"
    if not (repo.common_dir / "lfs").is_dir() and not (config.is_file() and b"[lfs" in config.read_bytes()):
        return {}
    given = inherited.get("GIT_CONFIG_COUNT", "")
    number = int(given) if given.isdecimal() else 0
    return {
        "GIT_CONFIG_COUNT": str(number + 1),
        f"GIT_CONFIG_KEY_{number}": "lfs.storage",
        f"GIT_CONFIG_VALUE_{number}": str(seen_as / ".cache/lfs"),
        "GIT_ALTERNATE_OBJECT_DIRECTORIES": str(repo.common_dir / "objects"),
    }


def _real(paths: Iterable[Path | str]) -> list[Path]:
    return [Path(os.path.realpath(path)) for path in paths if os.access(path, os.F_OK)]


def _is_closed_to_root(folder: Path) -> bool:
    """Returns whether we are root and can enter a folder only by that privilege, which the sandbox lacks."""
    if os.geteuid() != 0:
        return False
    try:
        status = folder.stat()
    except OSError:
        return False
    permission = stat.S_IXGRP if status.st_gid in (os.getegid(), *os.getgroups()) else stat.S_IXOTH
    return status.st_uid != 0 and not status.st_mode & permission


def _in_real_folder(path: Path) -> Path:
    return Path(os.path.realpath(path.parent), path.name)


def _links_to(paths: Iterable[Path]) -> dict[Path, str]:
    """Returns every link that is followed on the way to these paths, with its target."""
    links: dict[Path, str] = {}
    seen: set[Path] = set()
    waiting = list(paths)
    while waiting:
        path = waiting.pop()
        if path in seen or path == path.parent:
            continue
        seen.add(path)
        waiting.append(path.parent)
        with suppress(OSError):  # It is no link.
            target, link = str(path.readlink()), _in_real_folder(path)
            links[link] = target
            waiting.append(link.parent / target)
    return links


def _is_of_the_system(folder: Path) -> bool:
    return any(program_folder.is_relative_to(folder) for program_folder in _real(["/usr/bin", "/bin", "/sbin", "/dev"]))


def _account_home() -> Iterator[Path]:
    with suppress(KeyError):
        yield Path(pwd.getpwuid(os.getuid()).pw_dir)


def _alternates(git_folder: Path) -> list[Path]:
    """Returns the object stores that a shared clone borrows from."""
    stores = [git_folder / "objects"]
    for store in stores:
        with suppress(OSError):
            lines = os.fsdecode((store / "info/alternates").read_bytes()).splitlines()
            stores += [path for path in _real(store / line for line in lines if line) if path not in stores]
    return stores[1:]


def _secrets_in(folder: Path) -> list[Path]:
    """Returns the secret files at the top of a toolchain or of a project that is installed as editable."""
    with suppress(OSError):
        names = [name for name in os.listdir(folder) if is_secret_path(name)]  # noqa: PTH208
        return [path for path in _real(folder / name for name in (*names, *_PRIVATE_IN_TOOLCHAIN)) if path.is_file()]
    return []
