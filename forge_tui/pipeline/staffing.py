"""Which engines a role is given, and what a run says about them before it starts."""

from forge_tui.agent.roles import Role
from forge_tui.base.credentials import installed_workers
from forge_tui.base.engines import ANTHROPIC, CLAUDE_CLI
from forge_tui.base.errors import ForgeError, Pause
from forge_tui.base.threads import in_thread
from forge_tui.models import Model
from forge_tui.models.engines import Engines
from forge_tui.models.members import Member, member_named
from forge_tui.models.pairing import pair
from forge_tui.models.readiness import logged_out, obstacle
from forge_tui.models.routing import Chain, Wish, configured, route, unready
from forge_tui.pipeline.setup import Setup, load_setup
from forge_tui.prefs.edit import set_pref
from forge_tui.prefs.load import user_file
from forge_tui.prefs.schema import Prefs
from forge_tui.runs.live import LiveRun
from forge_tui.runs.questions import Query
from forge_tui.runs.state import RunState, Task

_UNIT_TYPES = {"executor": "execute-task", "planner": "plan-slice"}


def staff(run: LiveRun, prefs: Prefs, task: Task, role: Role, domain: str, worker: str) -> list[Member]:
    """In the order in which they are tried. `domain` and `worker` are the task's own."""
    tier = role.terms.tier
    if role.terms.reviews or role.name == "advocate":
        chain = pair(prefs, "advocate" if role.name == "advocate" else "challenger", tier, _authors(run.state, task))
    else:
        worker = worker if _may_choose(run, prefs, worker) else ""
        chain = route(prefs, Wish(_UNIT_TYPES.get(role.name, role.name), tier, domain, worker=worker))
    _tell(run, chain)
    return chain.order


def _authors(state: RunState, task: Task) -> list[str]:
    """The model of each executor that worked on the task or below it."""

    def belongs(name: str) -> bool:
        other = state.tasks.get(name)
        return bool(other and not other.discarded and (other is task or belongs(other.parent)))

    executors = [unit for unit in state.units.values() if unit.started.role == "executor"]
    return [unit.model for unit in [unit for unit in executors if belongs(unit.started.task)] or executors]


def _may_choose(run: LiveRun, prefs: Prefs, worker: str) -> bool:
    """A model or the repository wrote the plan, and neither may bring in an engine of its own."""
    member = member_named(worker, prefs)
    if not member or run.state.options.trust or member.engine in {known.engine for known in configured(prefs)}:
        return True
    run.notice_once(f"A task names the worker `{member.name}`, which your prefs do not. Name it there, or add --trust.")
    return False


def _tell(run: LiveRun, chain: Chain) -> None:
    for step in chain.steps:
        if step.is_setback:
            run.notice_once(f"{step.text} ({step.reason})")


def check_engines(engines: Engines, setup: Setup, *, can_ask: bool) -> None:
    """Blocks. Refuses a run that nothing can serve, unless an answer from the person may yet change that."""
    problem = first_problem(engines, setup.prefs)
    if problem and not (can_ask and (setup.untrusted or _offers(setup.prefs))):
        raise problem


def first_problem(engines: Engines, prefs: Prefs) -> ForgeError | None:
    """None if some executor can serve. That one is connected now, and not between two steps."""
    problems = []
    for member in route(prefs, Wish("execute-task", "standard")).order:
        problem = obstacle(member) or logged_out(member)
        if not problem:
            if not member.is_sidecar:
                engines.connect(member)
            return None
        problems.append(problem)
    return problems[0]


def _offers(prefs: Prefs) -> list[str]:
    """Only to someone who has neither a key nor any other engine."""
    has_nothing = all(member.engine == ANTHROPIC and obstacle(member) for member in configured(prefs))
    return installed_workers() if has_nothing else []


async def settle_engines(run: LiveRun, setup: Setup, model: Model) -> Setup:
    """A first start offers the person's own CLI. Whatever the prefs name and cannot serve is said at once."""
    if not isinstance(model, Engines):
        return setup
    if offers := _offers(setup.prefs):
        await _offer(run, offers)
        setup = await in_thread(load_setup, setup.repo, run.state.options)
    for problem in unready(setup.prefs):
        run.notice_once(problem)
    return setup


async def _offer(run: LiveRun, programs: list[str]) -> None:
    choices = {f"Use {program}": program for program in programs}
    text = (
        f"No API key was found, but you have {' and '.join(programs)}. May forge-tui run it, under your own login, to "
        "plan, write and review? Its work passes the same gate. Your answer is kept as `workers.default`."
    )
    answer = await run.ask(Query(text, [*choices, "Not now"], id=f"engine:{run.state.pauses}"))
    said = answer.text.strip().lower()
    program = next((name for name in programs if said in (name, f"use {name}", "y", "yes")), "")
    if not program:
        raise Pause("environment", "No API key was found.", "Set ANTHROPIC_API_KEY, then resume.")
    await in_thread(set_pref, user_file().parent, user_file(), "workers.default", program)
    if problem := await in_thread(logged_out, Member(CLAUDE_CLI if program == "claude" else program)):
        raise problem
