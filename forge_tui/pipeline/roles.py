"""Where roles are consulted about one task.

Every result, answer and record is remembered in the journal under its key. So code that uses a desk is written
straight through, and after a pause or a crash it simply runs again, at no cost up to where it had come.
"""

from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct, structs

from forge_tui.agent.loop import Agent
from forge_tui.agent.policy.approvals import Policy
from forge_tui.agent.requester import ModelChain
from forge_tui.agent.roles import Role, load_role
from forge_tui.agent.sidecar.runner import SidecarRunner
from forge_tui.agent.tools.toolbox import Toolbox
from forge_tui.base.errors import Cause, Pause
from forge_tui.base.next_step import NextStep
from forge_tui.base.threads import in_thread, shielded
from forge_tui.context import find_relevant_code
from forge_tui.ecosystems.environment import TaskEnvironment
from forge_tui.ecosystems.environment.setup_command import SetupConsent
from forge_tui.git.trees import checked_out
from forge_tui.gsd.plans.model import PlannedTask
from forge_tui.journal import events as ev
from forge_tui.journal.state import TaskState
from forge_tui.pipeline.context import RunContext
from forge_tui.pipeline.model_selection import select_models
from forge_tui.pipeline.routes import Route
from forge_tui.sandbox.shell import SandboxAccess, Shell

R = TypeVar("R", bound=Struct)
_RETRIES_OF_AN_INVALID_RESULT = 2


def _no_problems(_: object) -> list[str]:
    return []


class RoleRunner:
    """`request` is what the task is for, in the words that it was given in."""

    def __init__(
        self, run_context: RunContext, task: TaskState, route: Route, request: str, home: Path | None = None
    ) -> None:
        self.run_context, self.task, self.route, self.request = run_context, task, route, request
        self.run, self.setup, self.repo = run_context.run, run_context.setup, run_context.setup.repo
        self.folder = Path(task.place.folder)
        home, prefs = home or self.run.folder, self.setup.prefs
        self.shell = Shell(self.repo, self.setup.sandbox, home / "logs")
        self.environment = TaskEnvironment(
            self.repo, home, prefs, self.shell, SetupConsent(self._own_commit, self._may_set_up)
        )
        self.policy = Policy(
            self.run, self.repo, self.folder, self.setup.contracts, prefs, self.setup.sandbox, task.checks
        )
        self.stages: list[str] = []
        self.planned: PlannedTask | None = None  # What it is to do, if it is a step of a plan.
        self.domain = ""  # Of the task or else its slice, for routing.

    @property
    def resume_command(self) -> NextStep:
        return NextStep("resume", self.run.state.id)

    def stuck(self, cause: Cause, message: str) -> Pause:
        return Pause(cause, message, f"`{self.resume_command}` tries again.")

    def enter(self, stage: str) -> None:
        if self.task.stage != stage:
            self.run.emit(ev.StageEntered(self.task.id, stage, self.stages))

    def role(self, name: str) -> Role:
        role = load_role(self.setup.contracts, name)
        if self.route.context in ("none", "grep"):
            tools = [tool for tool in role.terms.tools if tool != "find_symbol"]
            return role.with_terms(tools=tools)
        return role

    def agent(self, role: Role, worker: str = "") -> Agent:
        setup, run, task = self.setup, self.run, self.task
        toolbox = Toolbox(
            run, self.repo, task, role, setup.contracts, self.policy, self.shell, self.access, self.run_context.servers
        )
        sidecars = SidecarRunner(run, self.repo, task, setup.contracts, setup.prefs, self.policy, self.access)
        members = select_models(run, setup.prefs, task, role, self.domain, worker)
        return Agent(
            run,
            task,
            role,
            setup.contracts,
            setup.prefs,
            self.run_context.model,
            toolbox,
            ModelChain(members, sidecars),
        )

    async def access(self) -> SandboxAccess:
        prepared = await self.environment.prepare(self.folder)
        for note in prepared.notes:
            self.run.notice_once(note)
        return prepared.access

    def _own_commit(self) -> str:
        """The base of the run's first task. A later one may build on a model's work."""
        return next(iter(self.run.state.tasks.values()), self.task).place.base

    async def _may_set_up(self, edits: str, command: str, why: str) -> bool:
        """One yes serves all the trees that the gate derives from the task's present one."""
        tree = self.task.changes.tree if self.task.changes else self.task.place.base
        return await self.policy.for_risk(f"setup-{tree}-{edits}", command, why)

    async def context(self, about: str, *, code: bool = False) -> str:
        """The layout and the likely files, which save a unit its first searches."""
        found = await in_thread(find_relevant_code, self.repo, self.folder, about, level=self.route.context, code=code)
        if found.chosen and found.chosen != self.task.context:
            self.run.emit(ev.ContextChosen(self.task.id, found.chosen))
        return found.text

    async def record(self, key: str, writer: Callable[[Path], Mapping[str, str]]) -> None:
        """Files for `.gsd/` that ship with this task; see `Crew.write`."""
        await self.run_context.write(self.task.id, f"{self.task.id}:{key}", writer)

    def is_memoized(self, key: str) -> bool:
        return f"{self.task.id}:{key}" in self.run.state.conclusions

    def memoize(self, key: str, result: Struct) -> None:
        self.run.emit(ev.Concluded(self.task.id, f"{self.task.id}:{key}", msgspec.to_builtins(result)))

    def memoized(self, key: str, kind: type[R]) -> R:
        return msgspec.convert(self.run.state.conclusions[f"{self.task.id}:{key}"], kind)

    async def consult(
        self,
        key: str,
        role: str | Role,
        kind: type[R],
        brief: str | Callable[[], Awaitable[str]],
        *,
        check: Callable[[R], list[str]] = _no_problems,
        unit: str = "",
    ) -> R:
        """The role's answer to `brief`. What `check` finds wrong goes back to it, a few times at most.

        Keys that name the same `unit` are turns of one conversation. Otherwise each starts fresh.
        """
        if not self.is_memoized(key):
            agent = self.agent(self.role(role) if isinstance(role, str) else role)
            text = brief if isinstance(brief, str) else await brief()
            conversation = await agent.open(f"{self.task.id}:{unit or key}", text, key=key)
            while True:
                result = msgspec.convert(await agent.converse(conversation), kind)
                if not (problems := await in_thread(check, result)):
                    break
                if conversation.times_told(ev.Purpose.INVALID_RESULT, key) >= _RETRIES_OF_AN_INVALID_RESULT:
                    role_name = conversation.started.role.replace("_", " ")
                    raise self.stuck("agent_error", f"The {role_name}'s result is still not valid: {problems[0]}")
                listed = "".join(f"\n- {problem}" for problem in problems)
                text = f"That cannot be used yet. Put this right and submit the whole of it again:{listed}"
                self.run.emit(ev.MessageAdded(conversation.id, text, purpose=ev.Purpose.INVALID_RESULT, key=key))
            self.memoize(key, result)
        return self.memoized(key, kind)

    def cap_with_resumes(self, cap: int) -> int:
        """A loop over remembered results would meet a fixed cap again at once, so each resume grants more."""
        return cap * (1 + self.run.state.pauses)

    @asynccontextmanager
    async def at(self, commit: str) -> AsyncIterator["RoleRunner"]:
        """For roles that only read, and must see code that the user's checkout may lack."""
        with ExitStack() as held:
            folder = await in_thread(held.enter_context, checked_out(self.repo, commit))
            task = structs.replace(self.task, place=structs.replace(self.task.place, folder=str(folder)))
            there = RoleRunner(self.run_context, task, self.route, self.request)
            try:
                yield there
            finally:
                await there.close()

    async def close(self) -> None:
        await shielded(self.shell.close())


async def read_only_runner(
    run_context: RunContext, route: Route, name: str, title: str, request: str, kind: ev.TaskKind = "talk"
) -> RoleRunner:
    """In the user's checkout, for roles that only read."""
    if name not in run_context.run.state.tasks:
        git = run_context.setup.repo.git
        head, branch = await in_thread(git.resolve, "HEAD"), await in_thread(git.current_branch)
        place = ev.TaskLocation(str(git.folder), head, target=branch)
        run_context.run.emit(ev.TaskStarted(name, title, place, kind=kind))
    return RoleRunner(run_context, run_context.run.state.tasks[name], route, request)
