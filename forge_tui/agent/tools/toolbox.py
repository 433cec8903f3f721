"""The model's tools, and the order in which a reply's calls are answered."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from itertools import takewhile

from msgspec import Struct

from forge_tui.agent.mcp.servers import McpServers
from forge_tui.agent.policy.approvals import Policy
from forge_tui.agent.policy.path_boundary import PolicyRefusal
from forge_tui.agent.roles import Role
from forge_tui.agent.tools.arguments import read_arguments, schema_of
from forge_tui.agent.tools.ask_and_submit import AskUser, Submit
from forge_tui.agent.tools.background_commands import ManageBackground
from forge_tui.agent.tools.explore import Explore
from forge_tui.agent.tools.files.reading import GitDiff, ListFiles, ReadFile
from forge_tui.agent.tools.files.search import SearchText
from forge_tui.agent.tools.files.symbols import FindSymbol
from forge_tui.agent.tools.files.writing import EditFile, WriteFile
from forge_tui.agent.tools.mcp import CallMcpTool, FindMcpTools
from forge_tui.agent.tools.record_decision import RecordDecision
from forge_tui.agent.tools.run_command import RunCommand
from forge_tui.agent.tools.start_task import StartTask
from forge_tui.agent.tools.tool import CallContext, SubagentRunner, Tool, ToolContext, ToolLimits, ToolResult
from forge_tui.agent.tools.use_skill import UseSkill, skill_list
from forge_tui.agent.tools.web.fetch import WebFetch
from forge_tui.agent.tools.web.search import WebSearch
from forge_tui.base.errors import ForgeError, Pause, is_disk_full
from forge_tui.base.git import Repo
from forge_tui.base.redaction.secret_names import HIDDEN, is_redacted
from forge_tui.base.text import did_you_mean, head_and_tail, printable
from forge_tui.base.threads import gather_all
from forge_tui.context.agent_files.finding import AgentFile
from forge_tui.journal import events as ev
from forge_tui.journal.live_run import LiveRun
from forge_tui.journal.redaction import redacted
from forge_tui.journal.state import TaskState, ToolCallEntry, UnitState
from forge_tui.prefs.contracts import Contracts
from forge_tui.sandbox.shell import SandboxAccess, Shell

TOOLS: dict[str, type[Tool]] = {
    tool.name: tool
    for tool in (
        ListFiles,
        ReadFile,
        SearchText,
        FindSymbol,
        EditFile,
        WriteFile,
        RunCommand,
        ManageBackground,
        GitDiff,
        Explore,
        WebFetch,
        WebSearch,
        UseSkill,
        AskUser,
        RecordDecision,
        StartTask,
        Submit,
    )
}
_MCP_TOOLS: dict[str, type[Tool]] = {tool.name: tool for tool in (FindMcpTools, CallMcpTool)}
# A role that has the first tool gets the second too.
_COMPANIONS = {RunCommand.name: ManageBackground.name, ReadFile.name: UseSkill.name}
_ROOM_FOR_NOTES = 2000
_LONGEST_DIFF = 200_000
_UNKNOWN = ToolResult(
    "This call was interrupted, so its outcome is unknown: it may have done all, some or none of its work. "
    "It was not run again. Check its effects before you repeat it.",
    "outcome unknown",
    failed=True,
    interrupted=True,
)


class ToolboxTerms(Struct, forbid_unknown_fields=True):
    descriptions: dict[str, str]
    limits: ToolLimits


class Toolbox:
    """Offers a role its tools, and answers the calls of each reply."""

    def __init__(
        self,
        run: LiveRun,
        repo: Repo,
        task: TaskState,
        role: Role,
        contracts: Contracts,
        policy: Policy,
        shell: Shell,
        access: Callable[[], Awaitable[SandboxAccess]],
        servers: McpServers | None = None,
        subagents: SubagentRunner | None = None,
        skills: Sequence[AgentFile] = (),
    ) -> None:
        terms = contracts.load("toolbox", ToolboxTerms).terms
        servers = servers or McpServers()
        self._descriptions = {
            name: text.replace("{servers}", ", ".join(servers.names)).replace("{skills}", skill_list(skills))
            for name, text in terms.descriptions.items()
        }
        self._tool_context = ToolContext(
            run, repo, task, role, policy, shell, access, terms.limits, run.redactor, servers, subagents, skills
        )
        for name in role.terms.tools:
            if name not in TOOLS:
                raise ForgeError(
                    f"The {role.name} role names the tool `{name}`, which does not exist.",
                    did_you_mean(name, list(TOOLS)) or "Remove it from the role's contract.",
                )
        wanted = [*role.terms.tools, *(_COMPANIONS[name] for name in role.terms.tools if name in _COMPANIONS)]
        # A project's own descriptions replace ours whole, and a tool that they leave out is not offered.
        described = [name for name in wanted if name in terms.descriptions]
        self._offered = {name: TOOLS[name] for name in described if self._may_use(TOOLS[name])}
        if servers.names and ReadFile.name in self._offered:  # A role that looks nothing up gets none.
            self._offered |= {name: tool for name, tool in _MCP_TOOLS.items() if name in terms.descriptions}

    def schemas(self) -> list[ev.Json]:
        """Returns the offered tools as a provider is told of them."""
        role = self._tool_context.role
        return [
            {
                "name": name,
                "description": self._descriptions[name],
                "input_schema": schema_of(tool.arguments_type(role)),
            }
            for name, tool in self._offered.items()
        ]

    async def answer(self, unit: UnitState) -> None:
        """Finishes every open call, even when stopped. A Pause leaves the rest open for the resumed run."""
        try:
            while calls := unit.open_calls:
                await asyncio.sleep(0)  # A stop that is waiting lands here, before anything else starts.
                if any(call.finished and call.finished.interrupted for call in unit.calls):
                    self.decline(unit, "an earlier command of this reply was interrupted.")
                elif calls[0].started and self._effect(calls[0]) == "runs":
                    self._finish(unit, calls[0], _UNKNOWN)
                elif len(reads := list(takewhile(lambda call: self._effect(call) == "reads", calls))) > 1:
                    await gather_all(self._answer(unit, call) for call in reads)
                else:
                    await self._answer(unit, calls[0])
        except asyncio.CancelledError:
            self.decline(unit, "the run was stopped.")
            raise

    def decline(self, unit: UnitState, why: str) -> None:
        """Answers the open calls without running them."""
        for call in unit.open_calls:
            not_run = ToolResult(f"Not run: {why}", "not run", failed=True)
            self._finish(unit, call, _UNKNOWN if call.started and self._effect(call) != "reads" else not_run)

    def _may_use(self, tool: type[Tool]) -> bool:
        barred = {
            "writes": self._tool_context.role.terms.read_only,
            "asks": not self._tool_context.run.decider.can_ask_user,
            "ends": not self._tool_context.role.result_type,
        }
        return not barred.get(tool.effect) and tool.is_available(self._tool_context)

    def _effect(self, call: ToolCallEntry) -> str:
        tool = TOOLS.get(call.tool) or _MCP_TOOLS.get(call.tool)
        return tool.effect if tool else ""

    async def _answer(self, unit: UnitState, call: ToolCallEntry) -> None:
        try:
            result = await self._prepare(unit, call).use(CallContext(self._tool_context, unit, call))
        except Pause:
            raise
        except ForgeError as error:
            result = ToolResult(str(error), "refused" if isinstance(error, PolicyRefusal) else "failed", failed=True)
        except (OSError, ValueError) as error:  # Such as a name that is too long, or one that holds a NUL.
            if is_disk_full(error):  # No model can mend that. The call stays open for the resumed run.
                raise
            result = ToolResult(f"{call.tool} failed: {error}", "failed", failed=True)
        self._finish(unit, call, result)

    def _prepare(self, unit: UnitState, call: ToolCallEntry) -> Tool:
        tool = self._offered.get(call.tool)
        if not tool:
            why = (
                "Your role is read-only. "
                if self._effect(call) == "writes" and self._tool_context.role.terms.read_only
                else ""
            )
            raise PolicyRefusal(
                f"{why}You have no tool named `{call.tool}`.", f"Yours are: {', '.join(self._offered)}."
            )
        if tool.effect == "ends":
            self._refuse_early_end(unit, call)
        if tool.effect == "runs" and is_redacted(str(call.arguments)):
            raise PolicyRefusal(
                f"The call holds {HIDDEN}, which stands for a secret that you were not shown, so it was not run.",
                "Do without that value. The task's checks are run for you, with it, after you submit.",
            )
        return read_arguments(call.arguments, tool)

    def _refuse_early_end(self, unit: UnitState, call: ToolCallEntry) -> None:
        if call is not unit.calls[-1]:
            raise PolicyRefusal(
                f"`{call.tool}` must be the last call of a reply.", "Call it again once you have the results."
            )
        if any(self._effect(done) == "writes" and done.finished and done.finished.failed for done in unit.calls):
            raise PolicyRefusal(
                "An edit in this reply failed, so nothing was submitted.", "Put that right, then submit again."
            )
        asked = tuple(f"{CallContext(self._tool_context, unit, done).key}:" for done in unit.calls)
        answers = (answer for name, answer in self._tool_context.run.state.answers.items() if name.startswith(asked))
        if any(answer.choice == "reject" and answer.text for answer in answers):
            raise PolicyRefusal(
                "The user has just said something, so nothing was submitted.", "Heed it, then submit again."
            )

    def _finish(self, unit: UnitState, call: ToolCallEntry, result: ToolResult) -> None:
        call.arguments = redacted(call.arguments, self._tool_context.redactor)  # From here on they are only shown.
        hide, limit = self._tool_context.redactor.hide, self._tool_context.limits.output_characters + _ROOM_FOR_NOTES
        output = head_and_tail(hide(printable(result.output)), limit)
        diff = head_and_tail(hide(result.diff), _LONGEST_DIFF)
        self._tool_context.run.emit(
            ev.ToolFinished(
                unit.id,
                call.id,
                output,
                result.failed,
                result.summary,
                diff,
                result.seen,
                result.result,
                result.interrupted,
                result.images,
            )
        )
