"""The user's git hooks around a task's commit and its merge.

They are the checkout's, which the task cannot edit. They may run the task's code, so they leave the sandbox only after
a question that says so.
"""

import os
import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from forge_tui.base.text import head_and_tail, printable
from forge_tui.base.threads import in_thread
from forge_tui.git.hooks.files_copy import HookFilesCopy
from forge_tui.git.hooks.installed import paths_named_in
from forge_tui.git.hooks.scratch_repo import HookScratchRepo
from forge_tui.journal.evidence import Check
from forge_tui.pipeline.execution.submissions import revision_of
from forge_tui.pipeline.pauses import pause_error
from forge_tui.pipeline.shipping.hook_consent import HookConsent
from forge_tui.pipeline.shown_commands import shown_as_check
from forge_tui.pipeline.workspace import TaskWorkspace
from forge_tui.sandbox.shell import SandboxAccess, ShellResult, shows_sandbox_denial

_OUTPUT_CHARACTERS = 8000
_PURPOSE = "your hook"
_CANNOT_START = (126, 127)
_MISSING = re.compile(r"no such file|not found|can(no|')t open|ENOENT", re.IGNORECASE)


class CommitMessageResult(NamedTuple):
    """A commit message after its hooks."""

    text: str
    complaint: str = ""  # If a hook rejected it.


class _HookCall(NamedTuple):
    event: str
    tree: str  # What is staged.
    message: str = ""
    arguments: Sequence[str] = ()


async def run_pre_commit(workspace: TaskWorkspace, tree: str) -> str | None:
    """Returns the hook's complaint, nothing if the hook passed, and None if there is none."""
    if not await _has(workspace, "pre-commit"):
        return None
    await workspace.point_at(workspace.task.place.base, tree)
    return await _run_to_a_verdict(workspace, _HookCall("pre-commit", tree))


async def run_message_hooks(workspace: TaskWorkspace, tree: str, text: str) -> CommitMessageResult:
    """Returns the message as `git commit -m` would have it after its hooks."""
    for event, more in (("prepare-commit-msg", ["message"]), ("commit-msg", [])):
        if not await _has(workspace, event):
            continue
        await workspace.point_at(workspace.task.place.base, tree)
        scratch = _scratch(workspace)
        if complaint := await _run_to_a_verdict(workspace, _HookCall(event, tree, text, [str(scratch.message), *more])):
            return CommitMessageResult(text, complaint)
        text = await in_thread(_cleaned_message, workspace, scratch)
        if not text.strip():
            return CommitMessageResult(text, f"The repository's {event} hook left the commit message empty.")
    return CommitMessageResult(text)


async def run_post_commit(workspace: TaskWorkspace, tree: str, message: str) -> None:
    """Runs the `post-commit` hook, with the branch at the new commit. As in git, it cannot stop the commit."""
    if not await _has(workspace, "post-commit"):
        return
    call = _HookCall("post-commit", tree, message)
    done = await _run(workspace, call, confined=True)
    if await _failed_from_sandbox(workspace, done) and await hook_consent_of(workspace).allows_optional(
        ["post-commit"], str(revision_of(workspace.run.state, workspace.task))
    ):
        await _run(workspace, call, confined=False)


def hook_consent_of(workspace: TaskWorkspace) -> HookConsent:
    return HookConsent(workspace.run, workspace.repo, workspace.sandbox.policy, workspace.task.id)


async def _has(workspace: TaskWorkspace, event: str) -> bool:
    return await in_thread(lambda: workspace.hooks.has(event))


def _scratch(workspace: TaskWorkspace) -> HookScratchRepo:
    return HookScratchRepo(workspace.repo, workspace.worktree, workspace.hooks)


async def _failed_from_sandbox(workspace: TaskWorkspace, done: ShellResult) -> bool:
    """Whether the hook failed for want of something that the sandbox withholds."""
    if not done.exit_code or not workspace.setup.sandbox.name:
        return False
    if done.exit_code in _CANNOT_START or shows_sandbox_denial(done.output):
        return True
    missed = [path for line in done.output.splitlines() if _MISSING.search(line) for path in paths_named_in(line)]
    return await in_thread(lambda: any(os.path.exists(path) for path in missed if _is_hidden(workspace, path)))  # noqa: PTH110


def _is_hidden(workspace: TaskWorkspace, path: Path) -> bool:
    shown = (workspace.repo.root, workspace.worktree.home, workspace.hooks.folder)
    return path.is_relative_to(Path.home()) and not any(map(path.is_relative_to, shown))


async def _run_to_a_verdict(workspace: TaskWorkspace, call: _HookCall) -> str:
    """Runs a hook, and returns its complaint, or nothing if it passed."""
    done = await _run(workspace, call, confined=True)
    why = f"Your {call.event} hook needs more than the sandbox allows."
    if await _failed_from_sandbox(workspace, done) and await hook_consent_of(workspace).allows(
        [call.event], str(revision_of(workspace.run.state, workspace.task)), why
    ):
        done = await _run(workspace, call, confined=False)
    if done.timed_out:
        raise pause_error(
            workspace.run,
            workspace.task,
            "environment",
            f"The {call.event} hook did not finish within {_time_limit(workspace):g} seconds.",
        )
    if call.event == "pre-commit":
        await in_thread(HookFilesCopy(workspace.worktree, _scratch(workspace)).bring_back, call.tree)
    if done.exit_code == 0:
        return ""
    output = head_and_tail(printable(done.output), _OUTPUT_CHARACTERS)
    return f"The repository's {call.event} hook rejected the commit:\n\n{output}"


async def _run(workspace: TaskWorkspace, call: _HookCall, *, confined: bool) -> ShellResult:
    check = Check(call.event, f"git hook run {call.event}", "lint")
    command, access = await in_thread(_prepare, workspace, call, await workspace.sandbox.access(), confined)
    running = workspace.sandbox.shell.run(
        command, workspace.folder, timeout=_time_limit(workspace), access=access, confined=confined, keep_children=False
    )
    return await shown_as_check(workspace.run, workspace.task.id, check, _PURPOSE, running)


def _prepare(
    workspace: TaskWorkspace, call: _HookCall, access: SandboxAccess, confined: bool
) -> tuple[str, SandboxAccess]:
    """Makes the hook's git folder, and returns the command and what it may reach. Blocks."""
    scratch = _scratch(workspace)
    copy = HookFilesCopy(workspace.worktree, scratch)
    copy.fill(call.tree, workspace.task.place.base)
    folder, variables = copy.folder, {**access.variables, **scratch.variables()}
    if call.message:
        scratch.message.write_text(call.message, encoding="utf-8")
    access = workspace.hooks.opened(call.event, access)
    readable = list(access.readable)
    if confined and workspace.setup.sandbox.name:
        lent, users_store = scratch.lend_pre_commit_store()
        variables["PRE_COMMIT_HOME"] = str(lent)
        readable.append(users_store)
    command = without_ci_variable(shlex.join(["git", "hook", "run", call.event, "--", *call.arguments]))
    writable = (*access.writable, scratch.folder, folder)
    access = access._replace(variables=variables, writable=writable, readable=tuple(readable))
    return f"cd {shlex.quote(str(folder))} && {command}", access


def without_ci_variable(command: str) -> str:
    """Returns the command without the `CI` that we set for all others, at which many hooks do nothing."""
    return command if "CI" in os.environ else f"env -u CI {command}"


def _cleaned_message(workspace: TaskWorkspace, scratch: HookScratchRepo) -> str:
    written, cleanup = scratch.read_message(), workspace.hooks.value_of("commit.cleanup")
    if cleanup != "verbatim":
        written = workspace.repo.git.raw(
            "stripspace", *(["--strip-comments"] if cleanup == "strip" else []), feed=written
        )
    return written.decode(errors="replace")


def _time_limit(workspace: TaskWorkspace) -> float:
    return workspace.setup.prefs.verification.command_timeout_ms / 1000
