"""The `run_command` tool."""

from collections.abc import Callable, Iterator

from forge_tui.agent.policy.approvals import ApprovedCommand
from forge_tui.agent.policy.path_boundary import SCRATCH_VARIABLE
from forge_tui.agent.tools.background_commands import background_result
from forge_tui.agent.tools.tool import CallContext, Tool, ToolContext, ToolResult
from forge_tui.base.errors import ForgeError, Pause
from forge_tui.base.file_names import unescape_file_name
from forge_tui.base.git import GitError
from forge_tui.base.text import first_few, head_and_tail, one_line, printable, terminal_output
from forge_tui.base.threads import in_thread
from forge_tui.git.kept_work import kept_folder
from forge_tui.git.left_out.commit_filter import DEPENDENCIES
from forge_tui.git.left_out.ignored_work import tool_activity_of
from forge_tui.git.snapshot import keep_snapshot
from forge_tui.journal import events as ev
from forge_tui.journal.state import NoteEntry
from forge_tui.sandbox.shell import MAX_COMMAND_BYTES, SandboxAccess, ShellResult, shows_sandbox_denial

_MOST_IN_BACKGROUND = 8
_START_SECONDS = 5  # How long a background command that prints nothing is waited for.


class RunCommand(Tool):
    """Runs a shell command in the task's folder, after any approval and snapshot."""

    name = "run_command"
    effect = "runs"
    command: str
    timeout_seconds: float = 0
    outside_sandbox_reason: str = ""
    background: bool = False

    async def use(self, context: CallContext) -> ToolResult:
        tool_context, read_only = context.tool_context, context.tool_context.role.terms.read_only
        if not self.command.strip() or len(self.command) > MAX_COMMAND_BYTES:
            raise ForgeError(f"A command must have 1 to {MAX_COMMAND_BYTES:,} characters.", "Put a long one in a file.")
        if self.background and len(tool_context.shell.background.running) >= _MOST_IN_BACKGROUND:
            raise ForgeError(f"{_MOST_IN_BACKGROUND} background commands are running already.", "Stop one first.")
        outside = one_line(self.outside_sandbox_reason, 300)
        approved = await tool_context.policy.for_command(
            context.key, context.call.arguments, self.command, outside, read_only, in_background=self.background
        )
        access = await _access_for(tool_context, approved)
        if not tool_context.redactor.has_loaded_secrets:
            await in_thread(tool_context.redactor.learn_secret_files)
        if approved.wants_snapshot:
            await _keep_snapshot(tool_context, one_line(approved.command))
        if self.background:
            return await self._start_in_background(context, approved, access)

        def show(text: str) -> None:
            tool_context.run.emit(
                ev.ToolPrinted(context.unit.id, context.call.id, tool_context.redactor.hide_contents(text))
            )

        asked = self.timeout_seconds if self.timeout_seconds > 0 else tool_context.limits.command_seconds
        timeout = min(asked, tool_context.limits.longest_command_seconds)
        context.start()
        done = await _run(tool_context, approved, access, timeout, show)
        await tool_context.policy.backup.finish_unless_busy()
        _announce_scratch(tool_context)
        status = f"timed out after {timeout:g} s" if done.timed_out else f"exit {done.exit_code}"
        printed = tool_context.redactor.hide_contents(printable(terminal_output(done.output))).rstrip("\n")
        notes = [f"[{note}]" for note in (status, *self._notes(tool_context, approved, done))]
        output = "\n".join(filter(None, [head_and_tail(printed, tool_context.limits.output_characters), *notes]))
        return ToolResult(output, status, failed=done.exit_code != 0)

    async def _start_in_background(
        self, context: CallContext, approved: ApprovedCommand, access: SandboxAccess
    ) -> ToolResult:
        tool_context = context.tool_context
        # With the trap, it counts as running for as long as a child that it started with `&` does.
        waiting = approved._replace(command=f"trap wait EXIT; {approved.command}")

        async def run(on_output: Callable[[str], None]) -> int | None:
            done = await _run(tool_context, waiting, access, None, on_output)
            if not done.seconds:  # It could not start, and this says why.
                on_output(done.output)
            return done.exit_code

        context.start()
        command = tool_context.shell.background.start(approved.command, run)
        asked = self.timeout_seconds if self.timeout_seconds > 0 else _START_SECONDS
        await command.wait_for_start(min(asked, tool_context.limits.longest_command_seconds))
        await tool_context.policy.backup.finish_unless_busy()
        result = background_result(tool_context, command)
        if approved.command != self.command:
            result.output += f"\n[The user changed the command to: {approved.command}]"
        if tool_context.shell.sandbox.name and not approved.confined:
            result.output += "\n[It runs outside the sandbox, so commands inside may not reach it.]"
        return result

    def _notes(self, tool_context: ToolContext, approved: ApprovedCommand, done: ShellResult) -> Iterator[str]:
        if approved.command != self.command:
            yield f"The user changed the command to: {approved.command}"
        if done.timed_out:
            yield "It was ended. If it only needs longer, give timeout_seconds."
        if done.log:
            yield f"The output was cut. read_file can show more of it: {done.log}"
        yield from approved.hints
        if approved.protected and done.exit_code:
            names = first_few([tool_context.boundary.name(path) for path in approved.protected], 5)
            yield (
                f"These are too large to copy, so they are read-only here: {names}. To change one, name it in rm, mv, "
                "touch or a redirect on the same command line, which needs approval."
            )
        if approved.confined and tool_context.shell.sandbox.name and shows_sandbox_denial(done.output):
            if tool_context.role.terms.read_only:
                yield "Your role is read-only, so the sandbox allows no writes and no network."
            elif done.exit_code and (tool_context.boundary.is_checkout or not approved.hints):
                yield (
                    "The sandbox may be the cause: it has no network, hides most of HOME, and only your folder and "
                    "/tmp can be written. If the task needs more, run the command again with "
                    "outside_sandbox_reason, which needs approval."
                )


async def _run(
    tool_context: ToolContext,
    approved: ApprovedCommand,
    access: SandboxAccess,
    timeout: float | None,
    on_output: Callable[[str], None],
) -> ShellResult:
    return await tool_context.shell.run(
        approved.command,
        tool_context.folder,
        timeout=timeout,
        access=access,
        confined=approved.confined,
        read_only=tool_context.role.terms.read_only,
        shares_processes=True,
        on_output=on_output,
    )


async def _access_for(tool_context: ToolContext, approved: ApprovedCommand) -> SandboxAccess:
    access, scratch = await tool_context.access(), tool_context.boundary.scratch
    if scratch.is_symlink():  # The sandbox would make its target writable.
        scratch.unlink()
    scratch.mkdir(exist_ok=True)
    git_folder = [tool_context.repo.common_dir] if approved.writes_git else []
    return access._replace(
        variables={**access.variables, SCRATCH_VARIABLE: str(scratch)},
        writable=(*access.writable, scratch, *git_folder),
        readable=(*access.readable, *approved.protected),
    )


def _announce_scratch(tool_context: ToolContext) -> None:
    """Tells the person where the scratch folder is, once there is something in it."""
    scratch = tool_context.boundary.scratch
    text = f"The agent keeps screenshots and other scratch files in {scratch}"
    told = (entry.text for entry in tool_context.run.state.entries if isinstance(entry, NoteEntry))
    if scratch.is_dir() and any(scratch.iterdir()) and text not in told:
        tool_context.run.emit(ev.Noticed(text))


async def _keep_snapshot(tool_context: ToolContext, command: str) -> None:
    written, changes = tool_activity_of(tool_context.run.state, tool_context.task).written, tool_context.task.changes
    left_out = (
        [unescape_file_name(path) for path, reason in changes.left_out.items() if reason != DEPENDENCIES]
        if changes
        else []
    )
    try:
        ref = await in_thread(keep_snapshot, tool_context.folder, f"Before {command}", [*written, *left_out])
    except GitError as error:  # The fault is not the model's, which would only work round it.
        message = f"`{command}` was not run, since no snapshot could be kept first: {error}"
        raise Pause("environment", message, "") from error
    folder = kept_folder(tool_context.repo, ref)
    others = f"\nSecret and large files are in {folder}" if folder.exists() else ""
    tool_context.run.emit(
        ev.Noticed(f"Kept a snapshot first. To get files back: git restore --source {ref} -- PATH{others}")
    )
