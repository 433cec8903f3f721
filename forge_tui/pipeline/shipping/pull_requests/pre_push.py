"""The user's `pre-push` hook. It is handed a model's commits, so it starts in the sandbox."""

import shlex

from forge_tui.agent.policy.approvals import Policy
from forge_tui.base.errors import Pause
from forge_tui.base.next_step import NextStep
from forge_tui.base.text import one_line
from forge_tui.base.threads import in_thread, shielded
from forge_tui.git.hooks.installed import InstalledGitHooks
from forge_tui.hosts.remote import GitRemote
from forge_tui.journal.decider import Who
from forge_tui.journal.live_run import LiveRun
from forge_tui.pipeline.setup import RunSetup
from forge_tui.pipeline.shipping.git_hooks import without_ci_variable
from forge_tui.pipeline.shipping.hook_consent import UNCONFINED
from forge_tui.sandbox.shell import SandboxAccess, Shell, ShellResult, shows_sandbox_denial

_EVENT = "pre-push"


async def push_with_hook(run: LiveRun, setup: RunSetup, remote: GitRemote, commit: str, ref: str) -> None:
    """Pushes only if the hook passes, since it may be what uploads large files or looks for secrets."""
    repo = setup.repo
    hooks = await in_thread(InstalledGitHooks, repo)
    if (
        not setup.sandbox.name
        or run.decider.who("risky_command") is Who.PREAPPROVED
        or not await in_thread(hooks.has, _EVENT)
    ):
        return await remote.push(commit, ref)
    theirs = (await remote.refs(ref)).get(ref, "0" * len(commit))
    done = await _run_confined(run, setup, hooks, remote.name, f"{commit} {commit} {ref} {theirs}\n")
    if done.exit_code == 0 and not shows_sandbox_denial(done.output):
        return await remote.push(commit, ref, "--no-verify")
    trouble = f"Your {_EVENT} hook did not pass in the sandbox: {one_line(done.output, 600) or 'it gave no reason.'}"
    policy = await in_thread(Policy, run, repo, repo.root, setup.contracts, setup.prefs, setup.sandbox, [])
    if not await policy.for_risk(
        f"hook:{commit}:{run.state.pauses}", f"git hook run {_EVENT}", f"{trouble} {UNCONFINED}"
    ):
        allow = f"`{NextStep('resume', run.state.id)} --approve all` runs it outside, where it may run a model's code."
        raise Pause("environment", trouble, f"Put that right and resume. Otherwise {allow}")
    return await remote.push(commit, ref)


async def _run_confined(
    run: LiveRun, setup: RunSetup, hooks: InstalledGitHooks, remote_name: str, update: str
) -> ShellResult:
    """Runs the hook in the user's checkout, which it can only read."""
    shell, file = Shell(setup.repo, setup.sandbox, run.folder / "logs"), run.folder / _EVENT
    await in_thread(file.write_text, update)
    url = await in_thread(setup.repo.git.answer, "remote", "get-url", "--push", "--", remote_name)
    if await in_thread(hooks.has_in_config, _EVENT):
        command = shlex.join(["git", "hook", "run", f"--to-stdin={file}", _EVENT, "--", remote_name, url])
    else:  # `--to-stdin` came with git 2.40.
        command = f"{shlex.join([str(hooks.folder / _EVENT), remote_name, url])} <{shlex.quote(str(file))}"
    access = await in_thread(hooks.opened, _EVENT, SandboxAccess(readable=(file,)))
    timeout = setup.prefs.verification.command_timeout_ms / 1000
    try:
        return await shell.run(
            without_ci_variable(command), setup.repo.root, timeout=timeout, access=access, read_only=True
        )
    finally:
        await shielded(shell.close())
