"""What a tool is, and what it has to work with."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import ClassVar, Literal, NamedTuple

from msgspec import Struct

from forge_tui.agent.mcp import Servers
from forge_tui.agent.policy import Policy
from forge_tui.agent.policy.boundary import Boundary
from forge_tui.agent.roles import Role
from forge_tui.base.git import Git, Repo
from forge_tui.base.redaction import Redactor
from forge_tui.runs import events as ev
from forge_tui.runs.live import LiveRun
from forge_tui.runs.state import Call, Task, Unit
from forge_tui.workspace.shell import Access, Shell


class Limits(Struct, forbid_unknown_fields=True, frozen=True):
    output_characters: int
    line_characters: int
    read_lines: int
    listed_files: int
    search_matches: int
    file_megabytes: int
    command_seconds: int
    longest_command_seconds: int


class Bench(NamedTuple):
    """The same for every call of a toolbox."""

    run: LiveRun
    repo: Repo
    task: Task
    role: Role
    policy: Policy
    shell: Shell
    access: Callable[[], Awaitable[Access]]
    limits: Limits
    redactor: Redactor
    servers: Servers

    @property
    def boundary(self) -> Boundary:
        return self.policy.boundary

    @property
    def folder(self) -> Path:
        return self.boundary.folder

    @property
    def git(self) -> Git:
        return Git(self.folder)


class CallContext(NamedTuple):
    """One call."""

    bench: Bench
    unit: Unit
    call: Call

    @property
    def key(self) -> str:
        """The same after a restart, so that a recorded answer is found again."""
        return f"{self.unit.id}:{self.call.id}"

    def start(self, digest: str = "") -> None:
        """Comes after any approval and before any effect."""
        self.bench.run.emit(ev.ToolStarted(self.unit.id, self.call.id, digest))


class Result(Struct):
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

    async def use(self, context: CallContext) -> Result:
        raise NotImplementedError
