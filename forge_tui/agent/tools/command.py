"""run_command."""

from collections.abc import Iterator

from forge_tui.agent.policy import Cleared
from forge_tui.agent.tools.tool import Bench, CallContext, Result, Tool
from forge_tui.base.errors import ForgeError, Pause
from forge_tui.base.git import GitError
from forge_tui.base.text import head_and_tail, one_line, printable, terminal_output
from forge_tui.base.threads import in_thread
from forge_tui.runs import events as ev
from forge_tui.workspace.shell import MAX_COMMAND_BYTES, Finished, blames_sandbox
from forge_tui.workspace.snapshot import keep_snapshot


class RunCommand(Tool):
    name = "run_command"
    effect = "runs"
    command: str
    timeout_seconds: float = 0
    outside_sandbox_reason: str = ""

    async def use(self, context: CallContext) -> Result:
        bench, read_only = context.bench, context.bench.role.terms.read_only
        if not self.command.strip() or len(self.command) > MAX_COMMAND_BYTES:
            raise ForgeError(f"A command must have 1 to {MAX_COMMAND_BYTES:,} characters.", "Put a long one in a file.")
        outside = one_line(self.outside_sandbox_reason, 300)
        cleared = await bench.policy.for_command(context.key, context.call.arguments, self.command, outside, read_only)
        access = await bench.access()
        if cleared.writes_git:
            access = access._replace(writable=(*access.writable, bench.repo.common_dir))
        if not bench.redactor.has_learnt:
            await in_thread(bench.redactor.learn_secret_files)
        if cleared.wants_snapshot:
            await _keep_snapshot(bench, one_line(cleared.command))

        def show(text: str) -> None:
            bench.run.emit(ev.ToolPrinted(context.unit.id, context.call.id, bench.redactor.hide_contents(text)))

        asked = self.timeout_seconds if self.timeout_seconds > 0 else bench.limits.command_seconds
        timeout = min(asked, bench.limits.longest_command_seconds)
        context.start()
        done = await bench.shell.run(
            cleared.command,
            bench.folder,
            timeout=timeout,
            access=access,
            confined=cleared.confined,
            read_only=read_only,
            on_output=show,
        )
        status = f"timed out after {timeout:g} s" if done.timed_out else f"exit {done.exit_code}"
        printed = bench.redactor.hide_contents(printable(terminal_output(done.output))).rstrip("\n")
        notes = [f"[{note}]" for note in (status, *self._notes(bench, cleared, done))]
        output = "\n".join(filter(None, [head_and_tail(printed, bench.limits.output_characters), *notes]))
        return Result(output, status, failed=done.exit_code != 0)

    def _notes(self, bench: Bench, cleared: Cleared, done: Finished) -> Iterator[str]:
        if cleared.command != self.command:
            yield f"The user changed the command to: {cleared.command}"
        if done.timed_out:
            yield "It was ended. If it only needs longer, give timeout_seconds."
        if done.log:
            yield f"The output was cut. read_file can show more of it: {done.log}"
        yield from cleared.hints
        if cleared.confined and bench.shell.sandbox.name and blames_sandbox(done.output):
            if bench.role.terms.read_only:
                yield "Your role is read-only, so the sandbox allows no writes and no network."
            elif done.exit_code and (bench.boundary.is_checkout or not cleared.hints):
                yield (
                    "The sandbox may be the cause: it has no network, and only your folder and /tmp can be written. "
                    "If the task needs more, run the command again with outside_sandbox_reason, which needs approval."
                )


async def _keep_snapshot(bench: Bench, command: str) -> None:
    try:
        ref = await in_thread(keep_snapshot, bench.folder, f"Before {command}")
    except GitError as error:  # The fault is not the model's, which would only work round it.
        message = f"`{command}` was not run, since no snapshot could be kept first: {error}"
        raise Pause("environment", message, "") from error
    bench.run.emit(ev.Noticed(f"Kept a snapshot first. To get files back: git restore --source {ref} -- PATH"))
