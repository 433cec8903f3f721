"""What a tool is, and what it has to work with."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import ClassVar, Literal, NamedTuple

from msgspec import Struct

from forge_tui.agent.mcp.servers import McpServers
from forge_tui.agent.policy.approvals import Policy
from forge_tui.agent.policy.path_boundary import PathBoundary
from forge_tui.agent.roles import Role
from forge_tui.base.git import Git, Repo
from forge_tui.base.redaction.redactor import Redactor
from forge_tui.journal import events as ev
from forge_tui.journal.live_run import LiveRun
from forge_tui.journal.state import TaskState, ToolCallEntry, UnitState
from forge_tui.sandbox.shell import SandboxAccess, Shell


class ToolLimits(Struct, forbid_unknown_fields=True, frozen=True):
    output_characters: int
    line_characters: int
    read_lines: int
    listed_files: int
    search_matches: int
    file_megabytes: int
    command_seconds: int
    longest_command_seconds: int


class ToolContext(NamedTuple):
    """The same for every call of a toolbox."""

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
    """One call."""

    tool_context: ToolContext
    unit: UnitState
    call: ToolCallEntry

    @property
    def key(self) -> str:
        """The same after a restart, so that a recorded answer is found again."""
        return f"{self.unit.id}:{self.call.id}"

    def start(self, digest: str = "") -> None:
        """Comes after any approval and before any effect."""
        self.tool_context.run.emit(ev.ToolStarted(self.unit.id, self.call.id, digest))


class ToolResult(Struct):
    """As in `ToolFinished`."""

    output: str
    summary: str
    failed: bool = False
    diff: str = ""
    seen: dict[str, str] = {}
    result: ev.Json | None = None
    interrupted: bool = False


class Tool(Struct):
    """A tool's fields are its arguments. It fails by raising ForgeError, in words for the model."""

    name: ClassVar[str]
    effect: ClassVar[Literal["reads", "writes", "runs", "asks", "ends"]]

    @classmethod
    def arguments_type(cls, role: Role) -> type[Struct]:
        return cls

    async def use(self, context: CallContext) -> ToolResult:
        raise NotImplementedError
