"""Shows a command that is no check as a running one, since a hook or a build can take as long as any."""

from collections.abc import Awaitable

from forge_tui.journal import events as ev
from forge_tui.journal.evidence import Check, CheckResult
from forge_tui.journal.live_run import LiveRun
from forge_tui.sandbox.shell import ShellResult


async def shown_as_check(
    run: LiveRun, task: str, check: Check, purpose: str, running: Awaitable[ShellResult]
) -> ShellResult:
    run.emit(ev.CheckStarted(task, check, purpose))
    done = await running
    result = CheckResult(check, "passed" if done.exit_code == 0 else "failed", done.exit_code, done.seconds)
    run.emit(ev.CheckFinished(task, "", purpose, result))
    return done
