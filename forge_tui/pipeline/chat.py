"""A hands-on or read-only conversation in the user's own checkout. It has no gate and ships nothing."""

from forge_tui.agent.loop import Agent
from forge_tui.agent.policy import Policy
from forge_tui.agent.tools import Toolbox
from forge_tui.base.git import Repo
from forge_tui.base.text import one_line
from forge_tui.base.threads import in_thread
from forge_tui.models import Model
from forge_tui.pipeline.changes import Changes
from forge_tui.pipeline.setup import Setup
from forge_tui.runs import events as ev
from forge_tui.runs.live import LiveRun
from forge_tui.workspace.environment import Environment
from forge_tui.workspace.shell import Access, Shell
from forge_tui.workspace.snapshot import take_snapshot
from forge_tui.workspace.trees import empty_tree


async def take_turn(run: LiveRun, setup: Setup, model: Model) -> None:
    state, repo = run.state, setup.repo
    if not state.task:
        run.emit(ev.TaskStarted(state.kind, one_line(state.request, 80), await in_thread(_place, repo)))
    task = state.tasks[state.kind]
    shell = Shell(repo, setup.sandbox, run.folder / "logs")
    policy = Policy(run, repo, repo.root, setup.contracts, setup.prefs, setup.sandbox, task.checks)
    environment = Environment(repo, run.folder, setup.prefs, shell)

    async def access() -> Access:
        return (await environment.prepare(repo.root)).access

    toolbox = Toolbox(run, repo, task, setup.role, setup.contracts, policy, shell, access)
    agent = Agent(run, task, setup.role, setup.contracts, setup.prefs, model, toolbox)
    changes = Changes(run, task, tuple)
    unit = agent.open(state.kind, state.request, "user")
    try:
        async with changes.following():
            await agent.converse(unit)
    finally:
        await shell.close()
        if unit.past_calls:
            await changes.refresh()


def _place(repo: Repo) -> ev.Place:
    """The diff shows what the conversation changed, not what the user had already."""
    start = take_snapshot(repo.root, repo.git.resolve("HEAD") or empty_tree(repo.git))
    return ev.Place(str(repo.root), start.tree, target=repo.git.current_branch())
