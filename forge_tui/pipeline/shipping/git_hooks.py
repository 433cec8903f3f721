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
from forge_tui.git.hooks.installed import InstalledGitHooks, paths_named_in
from forge_tui.git.hooks.scratch_repo import HookScratchRepo
from forge_tui.pipeline.roles import RoleRunner
from forge_tui.pipeline.task import TaskRunner
from forge_tui.sandbox.shell import SandboxAccess, ShellResult, shows_sandbox_denial

UNCONFINED = "It would run outside the sandbox, and may run code that a model wrote."
_OUTPUT_CHARACTERS = 8000
_CANNOT_START = (126, 127)
_MISSING = re.compile(r"no such file|not found|can(no|')t open|ENOENT", re.IGNORECASE)
_MERGE_EVENTS = ("post-merge", "reference-transaction", "post-index-change")


class CommitMessageResult(NamedTuple):
    text: str
    complaint: str = ""  # What to tell the executor, if a hook rejected it.


class _HookCall(NamedTuple):
    event: str
    tree: str  # What is staged.
    message: str = ""
    arguments: Sequence[str] = ()


async def run_pre_commit(job: TaskRunner, tree: str) -> str | None:
    """Returns what to tell the executor, nothing if the hook passed, and None if there is none."""
    if not await _has(job, "pre-commit"):
        return None
    await job.point_at(job.task.place.base, tree)
    return await _run_to_a_verdict(job, _HookCall("pre-commit", tree))


async def run_message_hooks(job: TaskRunner, tree: str, text: str) -> CommitMessageResult:
    """Returns the message as `git commit -m` would have it after its hooks."""
    for event, more in (("prepare-commit-msg", ["message"]), ("commit-msg", [])):
        if not await _has(job, event):
            continue
        await job.point_at(job.task.place.base, tree)
        scratch = _scratch(job)
        if complaint := await _run_to_a_verdict(job, _HookCall(event, tree, text, [str(scratch.message), *more])):
            return CommitMessageResult(text, complaint)
        text = await in_thread(_cleaned_message, job, scratch)
        if not text.strip():
            return CommitMessageResult(text, f"The repository's {event} hook left the commit message empty.")
    return CommitMessageResult(text)


async def run_post_commit(job: TaskRunner, tree: str, message: str) -> None:
    """With the branch at the new commit. As in git, nothing that the hook does can stop the commit."""
    if not await _has(job, "post-commit"):
        return
    call = _HookCall("post-commit", tree, message)
    done = await _run(job, call, confined=True)
    if await _failed_from_sandbox(job, done) and await _allows_optional(job, ["post-commit"], str(job.revision)):
        await _run(job, call, confined=False)


async def may_run_merge_hooks(desk: RoleRunner, hooks: InstalledGitHooks, branch: str, subject: str) -> bool:
    """Whether git may run its hooks as it moves `branch`. They work on the user's checkout, so no sandbox will do.

    One answer covers one `subject`. Without a question, no hook runs that the merge itself brings.
    """
    events = await in_thread(lambda: [event for event in _MERGE_EVENTS if hooks.has(event)])
    if not events:
        return await in_thread(hooks.is_only_lfs, "post-merge")
    is_checked_out = bool((await in_thread(desk.repo.git.branch, branch)).checkout)
    if is_checked_out and "reference-transaction" in events:  # It may refuse the move, so only a person leaves it out.
        return await _allows(desk, events, subject, f"Your {' and '.join(events)} hook is due.")
    return is_checked_out and await _allows_optional(desk, events, subject)


async def _allows_optional(desk: RoleRunner, events: list[str], subject: str) -> bool:
    """For hooks that the work can ship without. So with nobody to ask they are left out, and the run goes on."""
    named = f"Your {' and '.join(events)} hook"
    if desk.run.attended or desk.run.state.settings.approve == "all":
        return await _allows(desk, events, subject, f"{named} is due.")
    desk.run.notice_once(f"{named} is left out, since nobody is there to approve it. {UNCONFINED}")
    return False


async def _allows(desk: RoleRunner, events: list[str], subject: str, why: str) -> bool:
    command = " && ".join(f"git hook run {event}" for event in events)
    return await desk.policy.for_risk(f"hook:{desk.task.id}:{subject}", command, f"{why} {UNCONFINED}")


async def _has(job: TaskRunner, event: str) -> bool:
    return await in_thread(lambda: job.hooks.has(event))


def _scratch(job: TaskRunner) -> HookScratchRepo:
    return HookScratchRepo(job.repo, job.worktree, job.hooks)


async def _failed_from_sandbox(job: TaskRunner, done: ShellResult) -> bool:
    """Whether the hook failed for want of something that the sandbox withholds."""
    if not done.exit_code or not job.setup.sandbox.name:
        return False
    if done.exit_code in _CANNOT_START or shows_sandbox_denial(done.output):
        return True
    missed = [path for line in done.output.splitlines() if _MISSING.search(line) for path in paths_named_in(line)]
    return await in_thread(lambda: any(os.path.exists(path) for path in missed if _is_hidden(job, path)))  # noqa: PTH110


def _is_hidden(job: TaskRunner, path: Path) -> bool:
    shown = (job.repo.root, job.worktree.home, job.hooks.folder)
    return path.is_relative_to(Path.home()) and not any(map(path.is_relative_to, shown))


async def _run_to_a_verdict(job: TaskRunner, call: _HookCall) -> str:
    """Returns what to tell the executor, or nothing if the hook passed."""
    done = await _run(job, call, confined=True)
    why = f"Your {call.event} hook needs more than the sandbox allows."
    if await _failed_from_sandbox(job, done) and await _allows(job, [call.event], str(job.revision), why):
        done = await _run(job, call, confined=False)
    if done.timed_out:
        raise job.stuck("environment", f"The {call.event} hook did not finish within {_time_limit(job):g} seconds.")
    if call.event == "pre-commit":
        await in_thread(HookFilesCopy(job.worktree, _scratch(job)).bring_back, call.tree)
    if done.exit_code == 0:
        return ""
    output = head_and_tail(printable(done.output), _OUTPUT_CHARACTERS)
    return f"The repository's {call.event} hook rejected the commit:\n\n{output}\n\nFix that, then submit again."


async def _run(job: TaskRunner, call: _HookCall, *, confined: bool) -> ShellResult:
    command, access = await in_thread(_prepare, job, call, await job.access(), confined)
    return await job.shell.run(
        command, job.folder, timeout=_time_limit(job), access=access, confined=confined, keep_children=False
    )


def _prepare(job: TaskRunner, call: _HookCall, access: SandboxAccess, confined: bool) -> tuple[str, SandboxAccess]:
    """Makes the hook's git folder, and returns the command and what it may reach. Blocks."""
    scratch = _scratch(job)
    copy = HookFilesCopy(job.worktree, scratch)
    copy.fill(call.tree, job.task.place.base)
    folder, variables = copy.folder, {**access.variables, **scratch.variables()}
    if call.message:
        scratch.message.write_text(call.message, encoding="utf-8")
    access = job.hooks.opened(call.event, access)
    readable = list(access.readable)
    if confined and job.setup.sandbox.name:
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


def _cleaned_message(job: TaskRunner, scratch: HookScratchRepo) -> str:
    written, cleanup = scratch.read_message(), job.hooks.value_of("commit.cleanup")
    if cleanup != "verbatim":
        written = job.repo.git.raw("stripspace", *(["--strip-comments"] if cleanup == "strip" else []), feed=written)
    return written.decode(errors="replace")


def _time_limit(job: TaskRunner) -> float:
    return job.setup.prefs.verification.command_timeout_ms / 1000
