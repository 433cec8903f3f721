"""What a tool is, and what it has to work with."""

from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import ClassVar, Literal, NamedTuple, Protocol

from msgspec import Struct

from forge_tui.agent.mcp.servers import McpServers
from forge_tui.agent.policy.approvals import Policy
from forge_tui.agent.policy.path_boundary import PathBoundary
from forge_tui.agent.roles import Role
from forge_tui.base.git import Git, Repo
from forge_tui.base.redaction.redactor import Redactor
from forge_tui.context.agent_files.finding import AgentFile
from forge_tui.journal import events as ev
from forge_tui.journal.live_run import LiveRun
from forge_tui.journal.state import TaskState, ToolCallEntry, UnitState
from forge_tui.sandbox.shell import SandboxAccess, Shell


class ToolLimits(Struct, forbid_unknown_fields=True, frozen=True):
    """The sizes and times that contracts/toolbox.md allows a tool."""

    output_characters: int
    line_characters: int
    read_lines: int
    listed_files: int
    search_matches: int
    file_megabytes: int
    command_seconds: int
    longest_command_seconds: int
    web_megabytes: int = 5  # These have defaults, since a project's own `limits` may not name them.
    web_seconds: int = 30
    web_characters: int = 20_000


class SubagentRunner(Protocol):
    """What answers a call with a conversation of its own. See `agent/subagents.py`."""

    @property
    def can_search_web(self) -> bool: ...

    async def explore(self, unit_id: str, parent: UnitState, question: str) -> str: ...

    async def search_web(self, unit_id: str, parent: UnitState, query: str) -> str: ...


class ToolContext(NamedTuple):
    """What every call of one toolbox works with: the run, the task, its policy and its shell."""

    run: LiveRun
    repo: Repo
    task: TaskState
    role: Role
    policy: Policy
    shell: Shell
    access: Callable[[], Awaitable[SandboxAccess]]
    limits: ToolLimits
    redactor: Redactor
    servers: McpServers
    subagents: SubagentRunner | None
    skills: Sequence[AgentFile] = ()

    @property
    def boundary(self) -> PathBoundary:
        return self.policy.boundary

    @property
    def folder(self) -> Path:
        return self.boundary.folder

    @property
    def git(self) -> Git:
        return Git(self.folder)


class CallContext(NamedTuple):
    """One tool call, with its unit and its toolbox's context."""

    tool_context: ToolContext
    unit: UnitState
    call: ToolCallEntry

    @property
    def key(self) -> str:
        """The call's id for questions. The same after a restart, so that a recorded answer is found again."""
        return f"{self.unit.id}:{self.call.id}"

    def start(self, digest: str = "") -> None:
        """Records that the call has begun. Call it after any approval and before any effect."""
        self.tool_context.run.emit(ev.ToolStarted(self.unit.id, self.call.id, digest))


class ToolResult(Struct):
    """What a call gave: `output` is for the model, `summary` and `diff` for the screen. See `ToolFinished`."""

    output: str
    summary: str
    failed: bool = False
    diff: str = ""
    seen: dict[str, str] = {}
    result: ev.Json | None = None
    interrupted: bool = False
    images: list[ev.Json] = []


class Tool(Struct):
    """The base class of the tools that a model can call.

    Its fields are the call's arguments. It fails by raising ForgeError, in words for the model.
    """

    name: ClassVar[str]
    effect: ClassVar[Literal["reads", "writes", "runs", "asks", "ends"]]

    @classmethod
    def is_available(cls, tool_context: ToolContext) -> bool:
        """Whether it can work here. If not, the model is not offered it."""
        return True

    @classmethod
    def arguments_type(cls, role: Role) -> type[Struct]:
        """Returns the struct whose schema the model is shown."""
        return cls

    async def use(self, context: CallContext) -> ToolResult:
        """Carries out the call."""
        raise NotImplementedError
