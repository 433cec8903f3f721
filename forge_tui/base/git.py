"""Running git. Calls block, so the engine and the cockpit make them from a thread."""

import errno
import os
import re
import subprocess
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

from forge_tui.base.child_env import child_environment
from forge_tui.base.errors import ForgeError
from forge_tui.base.loop_guard import warn_if_on_event_loop

_TIME_LIMIT = 600
# A hook inherits these, so they are few. The commit that we merge is the user's own, signed only if they sign theirs.
_ALWAYS = ("core.quotePath=false", "merge.verifySignatures=false")
# The events that our plumbing raises. `core.hooksPath` does not silence hooks that are defined in git's config.
_EVENTS = ("post-checkout", "post-merge", "post-index-change", "reference-transaction", "pre-auto-gc")
_NO_HOOKS = (
    *(f"core.hooksPath={os.devnull}", "core.fsmonitor=false"),
    *(f"hook.{event}.enabled=false" for event in _EVENTS),
)
# Preferences for git at a terminal, which would change what our commands do or print. Settings that decide a file's
# content, such as filters and line endings, are left as the user has them.
_NO_PREFERENCES = (
    *("submodule.recurse=false", "diff.ignoreSubmodules=none", "diff.submodule=short"),
    *("core.safecrlf=false", "core.ignoreStat=false", "core.splitIndex=false", "diff.autoRefreshIndex=true"),
    *("sparse.expectFilesOutsideOfPatterns=false", "worktree.useRelativePaths=false"),
    *("apply.whitespace=nowarn", "apply.ignoreWhitespace=no", "status.showUntrackedFiles=normal"),
    *("color.ui=false", "color.diff=false", "color.grep=false", "color.status=false"),
    *("diff.noprefix=false", "diff.mnemonicPrefix=false", "diff.suppressBlankEmpty=false", "diff.context=3"),
    *(f"diff.orderFile={os.devnull}", "grep.lineNumber=false", "grep.column=false", "grep.patternType=basic"),
    *("log.showSignature=false", "log.follow=false", "i18n.logOutputEncoding=UTF-8", "i18n.commitEncoding=UTF-8"),
)
_PREFERENCE = re.compile(r"GIT_(DIFF_OPTS|EXTERNAL_DIFF|CONFIG|\w+_PATHSPECS)")
# Git gives no cause when it has opened a ref, an index or a working file and then cannot fill it.
_DISK_FULL = re.compile(
    rb"No space left on device|Disk quota exceeded|Out of diskspace"
    rb"|couldn't write '.*\.lock'|(unable to|could not) write (new.index file|file [^'])",
    re.IGNORECASE,
)
# For `ls-files --others`, since many projects forget to ignore these.
NOT_INSTALLED = ("--exclude=site-packages/", "--exclude=node_modules/", "--exclude=.venv/")


class GitError(ForgeError):
    """A git command failed, or took too long."""


class BranchState(NamedTuple):
    """Where a branch points, and the folder that has it checked out, if any."""

    tip: str
    checkout: Path | None


class Git:
    """Runs git in one folder. It has no terminal, so it can never prompt, and it runs no hooks unless told to."""

    def __init__(self, folder: Path, env: Mapping[str, str] | None = None, *, hooks: bool = False) -> None:
        self.folder = folder
        inherited = {name: text for name, text in child_environment().items() if not _PREFERENCE.fullmatch(name)}
        self._env = {**inherited, "GIT_OPTIONAL_LOCKS": "0", "LANGUAGE": "en", **(env or {})}
        settings = _ALWAYS if hooks else (*_ALWAYS, *_NO_HOOKS, *_NO_PREFERENCES)
        self._settings = [word for setting in settings for word in ("-c", setting)]
        self._runs_hooks = hooks

    @property
    def own_folder(self) -> Path:
        """The git folder that holds this checkout's index and HEAD. `folder` must be the top of the checkout."""
        if "GIT_DIR" in self._env:
            return Path(self._env["GIT_DIR"])
        entry = self.folder / ".git"
        if not entry.is_file():
            return entry
        return self.folder / os.fsdecode(entry.read_bytes().removeprefix(b"gitdir: ").rstrip(b"\r\n"))

    def run(self, *args: str, feed: bytes = b"", timeout: float = _TIME_LIMIT) -> subprocess.CompletedProcess[bytes]:
        """Runs git and returns the finished process, whatever its exit code.

        A full disk raises OSError, so that it never passes for git saying no.
        """
        try:
            done = subprocess.run(
                self._command_line(args),
                input=feed,
                capture_output=True,
                env=self._env,
                start_new_session=True,
                timeout=timeout,
            )
        except FileNotFoundError as error:
            raise ForgeError("git was not found on PATH.", "Install git 2.38 or later and try again.") from error
        except subprocess.TimeoutExpired as error:
            raise GitError(f"git {_command(args)} did not finish within {timeout:g} seconds.") from error
        if done.returncode and _DISK_FULL.search(done.stderr):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return done

    def start(self, *args: str) -> subprocess.Popen[bytes]:
        """Starts a git that answers on its output for as long as it is written to. The caller must end it."""
        return subprocess.Popen(
            self._command_line(args),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # Nobody would read it, and a full pipe would stop git.
            env=self._env,
            start_new_session=True,
        )

    def _command_line(self, args: Sequence[str]) -> list[str]:
        """Returns the words that start git. Every call passes here, so this is where the event loop is guarded."""
        warn_if_on_event_loop(f"git {_command(args)}")
        return ["git", "-C", str(self.folder), *self._settings, *self._hooks_by_name(), *args]

    def version(self) -> str:
        """Returns the line that `git version` prints. Git is asked once in a process."""
        return _version(self._env.get("PATH", os.defpath)).strip()

    def _hooks_by_name(self) -> list[str]:
        """Returns the settings that silence git 2.54, which has hooks in its config and no switch for an event."""
        if self._runs_hooks or not self.version().startswith("git version 2.54."):
            return []
        query = ("config", "-z", "--name-only", "--get-regexp", r"^hook\..+\.event$")
        keys = Git(self.folder, self._env, hooks=True).answer(*query).split("\0")[:-1]
        return [word for key in keys for word in ("-c", f"{key.removesuffix('event')}enabled=false")]

    def raw(self, *args: str, feed: bytes = b"", timeout: float = _TIME_LIMIT) -> bytes:
        """Returns a command's output as bytes. Raises GitError if it fails."""
        done = self.run(*args, feed=feed, timeout=timeout)
        if done.returncode:
            complaint = (done.stderr or done.stdout).decode(errors="replace").strip()
            raise GitError(f"git {_command(args)} failed: {complaint}")
        return done.stdout

    def text(self, *args: str, feed: bytes = b"", timeout: float = _TIME_LIMIT) -> str:
        """Returns a command's output as text, without the last newline. Raises GitError if it fails."""
        return self.raw(*args, feed=feed, timeout=timeout).decode(errors="replace").removesuffix("\n")

    def fields(self, *args: str, feed: bytes = b"") -> list[str]:
        """Returns the output of a command that was given `-z`."""
        return os.fsdecode(self.raw(*args, feed=feed)).split("\0")[:-1]

    def succeeds(self, *args: str) -> bool:
        return self.run(*args).returncode == 0

    def answer(self, *args: str) -> str:
        """Returns the output of a query, or nothing if git says no."""
        done = self.run(*args)
        return "" if done.returncode else os.fsdecode(done.stdout).removesuffix("\n")

    def resolve(self, name: str) -> str:
        """Returns the object that `name` stands for, or nothing."""
        return self.answer("rev-parse", "--verify", "--quiet", "--end-of-options", name)

    def resolve_all(self, *names: str) -> list[str]:
        """Returns what `resolve` would for each of these refs, with one process."""
        answers = self.raw("cat-file", "--batch-check=%(objectname)", feed=os.fsencode("\n".join(names) + "\n"))
        return [answer.decode() if answer.isalnum() else "" for answer in answers.splitlines()]

    def current_branch(self) -> str:
        """Returns the name of the branch that is checked out, or nothing when HEAD is detached."""
        return self.answer("symbolic-ref", "--quiet", "HEAD").removeprefix("refs/heads/")

    def file_at(self, tree: str, path: str) -> bytes:
        """Returns the bytes of a file in a tree, or nothing if the tree has no such file."""
        return self.run("cat-file", "blob", f"{tree}:{path}").stdout

    def contents(self, names: Collection[str]) -> dict[str, bytes]:
        """Returns the bytes of many objects, with one process. Those that do not exist are empty."""
        if not names:
            return {}
        stream = BytesIO(self.raw("cat-file", "--batch=%(objectsize)", feed=os.fsencode("\n".join(names))))
        contents = {}
        for name in names:
            header = stream.readline().strip()
            contents[name] = stream.read(int(header) + 1)[:-1] if header.isdigit() else b""
        return contents

    def write_tree(self) -> str:
        """Returns the index as a tree. A partial clone fetches nothing for it."""
        return self.text("write-tree", "--missing-ok")

    def message_of(self, commit: str) -> str:
        return self.text("show", "--no-patch", "--no-show-signature", "--format=%B", commit)

    def paths_in(self, tree: str) -> list[str]:
        return self.fields("ls-tree", "-r", "-z", "--name-only", tree)

    def present_files(self, *among: str) -> list[str]:
        """Returns the tracked and new files, without those that are ignored, deleted or outside a sparse checkout."""
        listed = self.fields("ls-files", "-z", "-t", "-cod", "--exclude-standard", "--", *among)
        absent = {entry[2:] for entry in listed if entry[0] == "R" or self.is_sparse(entry)}
        return sorted({entry[2:] for entry in listed} - absent)

    def is_sparse(self, entry: str) -> bool:
        """Whether a line of `ls-files -t` is that of a file which a sparse checkout leaves out."""
        return entry[0] == "S" and not os.path.lexists(f"{self.folder}/{entry[2:]}")

    def uncommitted(self, *among: str) -> list[str]:
        """Returns the files that are new, changed or gone, whether staged or not."""
        entries = self.fields("--literal-pathspecs", "status", "-z", "-uall", "--no-renames", "--", *among)
        return [entry[3:] for entry in entries]

    def checkouts(self) -> list[Path]:
        """Returns the folders of the main checkout and of every worktree."""
        lines = self.fields("worktree", "list", "--porcelain", "-z")
        return [Path(line.removeprefix("worktree ")) for line in lines if line.startswith("worktree ")]

    def branch(self, name: str) -> BranchState:
        """Returns a branch's tip and checkout. The tip is empty if there is no branch of that name."""
        ref = f"refs/heads/{name}"
        columns = "--format=%(refname)%00%(objectname)%00%(HEAD)%00%(worktreepath)"
        found = os.fsdecode(self.raw("for-each-ref", "--count=1", columns, ref)).removesuffix("\n")
        if not found.startswith(f"{ref}\0"):  # The pattern also matches the branches below it.
            return BranchState("", None)
        _, tip, mark, folder = found.split("\0")
        if mark == "*":  # Git's own path is wrong for a checkout that was moved, or whose git folder lies elsewhere.
            return BranchState(tip, self.folder)
        return BranchState(tip, Path(folder) if folder else None)


def _command(args: Sequence[str]) -> str:
    """Returns the name of the subcommand, after any options and settings."""
    return next((word for word in args if not word.startswith("-") and "=" not in word), args[0])


@cache
def _version(search_path: str) -> str:
    return subprocess.run(["git", "version"], capture_output=True, text=True, env={"PATH": search_path}).stdout


def nul_separated(paths: list[str]) -> bytes:
    return b"".join(os.fsencode(path) + b"\0" for path in paths)


class Repo(NamedTuple):
    """The user's checkout."""

    root: Path
    common_dir: Path

    @property
    def git(self) -> Git:
        return Git(self.root)

    @property
    def private_folder(self) -> Path:
        """The folder for forge-tui's data, inside git's own. It is never committed, and all worktrees share it."""
        return self.common_dir / "forge-tui"

    @property
    def off_limits(self) -> list[Path]:
        """Folders that no agent may read. An evaluation links its answers here."""
        return [link.resolve() for link in (self.private_folder / "off-limits").glob("*")]


def find_repo(folder: Path) -> Repo:
    """Returns the checkout that holds `folder`. Raises a ForgeError if git cannot use it."""
    done = Git(folder).run("rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir")
    if done.returncode == 0:
        return Repo(*map(Path, os.fsdecode(done.stdout).splitlines()))
    complaint = done.stderr.decode(errors="replace").strip()
    if "not a git repository" in complaint:
        raise ForgeError(
            f"{folder} is not in a git repository.",
            "Change to your project's folder, or run `git init` and commit once. To look around first: forge-tui demo",
        )
    raise ForgeError(f"git cannot use {folder}: {complaint}", "Start forge-tui in a checkout that git can read.")


def find_repo_or_none(folder: Path) -> Repo | None:
    """Returns the checkout that holds `folder`, or None, for commands that also work without git."""
    try:
        return find_repo(folder)
    except ForgeError:
        return None
