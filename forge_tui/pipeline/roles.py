"""Consulting roles about a task: a role gets a brief, and its valid result is remembered."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import ExitStack, asynccontextmanager
from dataclasses import replace

import msgspec
from msgspec import structs

from forge_tui.agent.loop import Agent, PrefsFollower
from forge_tui.agent.requester import ModelChain
from forge_tui.agent.roles import Role, load_role
from forge_tui.agent.sidecar.runner import SidecarRunner
from forge_tui.agent.subagents import Subagents
from forge_tui.agent.tools.toolbox import Toolbox
from forge_tui.base.threads import in_thread
from forge_tui.git.trees import checked_out
from forge_tui.journal import events as ev
from forge_tui.journal import keys
from forge_tui.journal.state import TaskState, UnitState
from forge_tui.pipeline.assignment import Assignment
from forge_tui.pipeline.context import RunContext
from forge_tui.pipeline.memo import Memo, R
from forge_tui.pipeline.model_selection import select_models
from forge_tui.pipeline.pauses import pause_error
from forge_tui.pipeline.routes import Route
from forge_tui.pipeline.task_sandbox import TaskSandbox
from forge_tui.prefs.contracts import Contracts
from forge_tui.prefs.schema import Prefs
from forge_tui.providers.model_ref import ModelRef

_RETRIES_OF_AN_INVALID_RESULT = 2


def _no_problems(_: object) -> list[str]:
    return []


class RoleRunner:
    """Runs roles on one task. A planning step is given one, and a `TaskRunner` has one."""

    def __init__(self, run_context: RunContext, assignment: Assignment, sandbox: TaskSandbox) -> None:
        self.run_context = run_context
        self.assignment = assignment
        self.run = run_context.run
        self.task = assignment.task
        self.memo = Memo(self.run, self.task.id)
        self._sandbox = sandbox
        self.before_request: Callable[[UnitState], None] | None = None

    def enter(self, stage: str) -> None:
        """Shows the task as being in `stage`."""
        if self.task.stage != stage:
            self.run.emit(ev.StageEntered(self.task.id, stage, list(self.assignment.stages)))

    def role(self, name: str) -> Role:
        return role_on_route(self.run_context.setup.contracts, name, self.assignment.route)

    def agent(self, role: Role, worker: str = "") -> Agent:
        return build_agent(self.run_context, self.task, self._sandbox, role, self.assignment.domain, worker)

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
        """Returns the role's answer to `brief`. What `check` finds wrong goes back to it, a few times at most.

        Keys that name the same `unit` are turns of one conversation. Otherwise each starts fresh.
        """
        if not self.memo.has(key):
            agent = self.agent(self.role(role) if isinstance(role, str) else role)
            text = brief if isinstance(brief, str) else await brief()
            conversation = await agent.open(keys.of_task(self.task.id, unit or key), text, key=key)
            while True:
                result = msgspec.convert(await agent.converse(conversation, self.before_request), kind)
                problems = await in_thread(check, result)
                if not problems:
                    break
                if conversation.times_told(ev.Purpose.INVALID_RESULT, key) >= _RETRIES_OF_AN_INVALID_RESULT:
                    role_name = conversation.started.role.replace("_", " ")
                    raise pause_error(
                        self.run,
                        self.task,
                        "agent_error",
                        f"The {role_name}'s result is still not valid: {problems[0]}",
                    )
                listed = "".join(f"\n- {problem}" for problem in problems)
                text = f"That cannot be used yet. Put this right and submit the whole of it again:{listed}"
                self.run.emit(ev.MessageAdded(conversation.id, text, purpose=ev.Purpose.INVALID_RESULT, key=key))
            self.memo.put(key, result)
        return self.memo.get(key, kind)


@asynccontextmanager
async def open_roles(run_context: RunContext, assignment: Assignment, commit: str = "") -> AsyncIterator[RoleRunner]:
    """Yields a runner for roles that only read. They see the user's checkout, or else a temporary one of `commit`."""
    run, task = run_context.run, assignment.task
    with ExitStack() as held:
        try:
            if commit:
                folder = await in_thread(held.enter_context, checked_out(run_context.repo, commit))
                task = structs.replace(task, place=structs.replace(task.place, folder=str(folder)))
            sandbox = await in_thread(TaskSandbox, run, run_context.setup, task, run.folder)
            try:
                yield RoleRunner(run_context, replace(assignment, task=task), sandbox)
            finally:
                await sandbox.close()
        finally:
            await in_thread(held.close)


async def read_only_task(run_context: RunContext, name: str, title: str) -> TaskState:
    """Returns the run's task of that name in the user's checkout, which is started if it is not there yet."""
    run, repo = run_context.run, run_context.repo
    if name not in run.state.tasks:
        head = await in_thread(repo.git.resolve, "HEAD")
        branch = await in_thread(repo.git.current_branch)
        run.emit(ev.TaskStarted(name, title, ev.TaskLocation(str(repo.root), head, target=branch), kind="talk"))
    return run.state.tasks[name]


def role_on_route(contracts: Contracts, name: str, route: Route) -> Role:
    """Returns the role, without the symbol search if the route does not use the code index."""
    role = load_role(contracts, name)
    if route.context in ("none", "grep"):
        return role.with_terms(tools=[tool for tool in role.terms.tools if tool != "find_symbol"])
    return role


def build_agent(
    run_context: RunContext, task: TaskState, sandbox: TaskSandbox, role: Role, domain: str = "", worker: str = ""
) -> Agent:
    """Returns an agent that plays `role` on the task, with its tools and its chain of models."""
    run, prefs = run_context.run, run_context.setup.prefs
    sandbox.policy.follow(prefs)

    async def follower() -> tuple[Prefs, ModelChain] | None:
        nonlocal prefs
        await run_context.follow_prefs()
        if run_context.setup.prefs == prefs:
            return None
        prefs = run_context.setup.prefs
        await in_thread(sandbox.policy.follow, prefs)
        return prefs, _model_chain(run_context, task, sandbox, select_models(run, prefs, task, role, domain, worker))

    model_refs = select_models(run, prefs, task, role, domain, worker)
    return _agent_with_models(run_context, task, sandbox, role, model_refs, follower)


def _model_chain(
    run_context: RunContext, task: TaskState, sandbox: TaskSandbox, model_refs: list[ModelRef]
) -> ModelChain:
    run, setup = run_context.run, run_context.setup
    sidecars = SidecarRunner(run, setup.repo, task, setup.contracts, setup.prefs, sandbox.policy, sandbox.access)
    return ModelChain(model_refs, sidecars)


def _agent_with_models(
    run_context: RunContext,
    task: TaskState,
    sandbox: TaskSandbox,
    role: Role,
    model_refs: list[ModelRef],
    follower: PrefsFollower | None = None,
) -> Agent:
    run, repo = run_context.run, run_context.repo
    contracts, prefs = run_context.setup.contracts, run_context.setup.prefs
    policy, access = sandbox.policy, sandbox.access

    def build_subagent(name: str, given: list[ModelRef]) -> Agent:
        other = load_role(contracts, name)
        shared = [tool for tool in other.terms.tools if tool in role.terms.tools]  # It may do no more than its sender.
        other = other.with_terms(tools=shared, read_only=True)
        chain = given or select_models(run, prefs, task, other, "", "")
        return _agent_with_models(run_context, task, sandbox, other, chain)

    subagents = Subagents(build_subagent, model_refs)
    files = run_context.setup.agent_files
    skills = [file for file in files if file.kind == "skill"]
    toolbox = Toolbox(
        run, repo, task, role, contracts, policy, sandbox.shell, access, run_context.servers, subagents, skills
    )
    models = _model_chain(run_context, task, sandbox, model_refs)
    return Agent(run, task, role, contracts, prefs, run_context.model, toolbox, models, files, follower)
