"""Which providers a role is given, and what a run says about them before it starts."""

from forge_tui.agent.roles import Role
from forge_tui.base.errors import ForgeError, Pause
from forge_tui.base.provider_credentials import installed_workers
from forge_tui.base.threads import in_thread
from forge_tui.journal import keys
from forge_tui.journal.live_run import LiveRun
from forge_tui.journal.questions import Query
from forge_tui.journal.state import RunState, TaskState
from forge_tui.pipeline.setup import RunSetup, load_setup
from forge_tui.prefs.files.editing import set_pref
from forge_tui.prefs.load import user_file
from forge_tui.prefs.schema import Prefs
from forge_tui.providers import Provider
from forge_tui.providers.model_ref import ModelRef, parse_model_ref
from forge_tui.providers.pool import ProviderPool
from forge_tui.providers.readiness import login_error, readiness_error
from forge_tui.providers.review_pairing import select_review_models
from forge_tui.providers.selection import (
    ModelCriteria,
    ModelSelection,
    configured_models,
    readiness_problems,
    resolve_models,
)
from forge_tui.providers.table import ANTHROPIC, CLAUDE_CLI

_UNIT_TYPES = {"executor": "execute-task", "planner": "plan-slice"}


def select_models(run: LiveRun, prefs: Prefs, task: TaskState, role: Role, domain: str, worker: str) -> list[ModelRef]:
    """In the order in which they are tried. `domain` and `worker` are the task's own."""
    tier = role.terms.tier
    if role.terms.reviews or role.name == "advocate":
        chain = select_review_models(
            prefs, "advocate" if role.name == "advocate" else "challenger", tier, _executor_models(run.state, task)
        )
    else:
        worker = worker if _may_choose(run, prefs, worker) else ""
        chain = resolve_models(prefs, ModelCriteria(_UNIT_TYPES.get(role.name, role.name), tier, domain, worker=worker))
    _announce_chain(run, chain)
    return chain.order


def _executor_models(state: RunState, task: TaskState) -> list[str]:
    """The model of each executor that worked on the task or below it."""

    def belongs(name: str) -> bool:
        other = state.tasks.get(name)
        return bool(other and not other.discarded and (other is task or belongs(other.parent)))

    executors = [unit for unit in state.units.values() if unit.started.role == "executor"]
    return [unit.model for unit in [unit for unit in executors if belongs(unit.started.task)] or executors]


def _may_choose(run: LiveRun, prefs: Prefs, worker: str) -> bool:
    """A model or the repository wrote the plan, and neither may bring in a provider of its own."""
    model_ref = parse_model_ref(worker, prefs)
    if (
        not model_ref
        or run.state.options.trust
        or model_ref.provider in {known.provider for known in configured_models(prefs)}
    ):
        return True
    run.notice_once(
        f"A task names the worker `{model_ref.name}`, which your prefs do not. Name it there, or add --trust."
    )
    return False


def _announce_chain(run: LiveRun, chain: ModelSelection) -> None:
    for step in chain.steps:
        if step.is_setback:
            run.notice_once(f"{step.text} ({step.reason})")


def check_providers(providers: ProviderPool, setup: RunSetup, *, can_ask: bool) -> None:
    """Blocks. Refuses a run that nothing can serve, unless an answer from the person may yet change that."""
    problem = executor_provider_error(providers, setup.prefs)
    if problem and not (can_ask and (setup.untrusted or _clis_to_offer(setup.prefs))):
        raise problem


def executor_provider_error(providers: ProviderPool, prefs: Prefs) -> ForgeError | None:
    """None if some executor can serve. That one is connected now, and not between two steps."""
    problems = []
    for model_ref in resolve_models(prefs, ModelCriteria("execute-task", "standard")).order:
        problem = readiness_error(model_ref) or login_error(model_ref)
        if not problem:
            if not model_ref.is_sidecar:
                providers.connect(model_ref)
            return None
        problems.append(problem)
    return problems[0]


def _clis_to_offer(prefs: Prefs) -> list[str]:
    """Only to someone who has neither a key nor any other provider."""
    has_nothing = all(
        model_ref.provider == ANTHROPIC and readiness_error(model_ref) for model_ref in configured_models(prefs)
    )
    return installed_workers() if has_nothing else []


async def set_up_providers(run: LiveRun, setup: RunSetup, model: Provider) -> RunSetup:
    """A first start offers the person's own CLI. Whatever the prefs name and cannot serve is said at once."""
    if not isinstance(model, ProviderPool):
        return setup
    if offers := _clis_to_offer(setup.prefs):
        await _offer_cli(run, offers)
        setup = await in_thread(load_setup, setup.repo, run.state.options)
    for problem in readiness_problems(setup.prefs):
        run.notice_once(problem)
    return setup


async def _offer_cli(run: LiveRun, programs: list[str]) -> None:
    choices = {f"Use {program}": program for program in programs}
    text = (
        f"No API key was found, but you have {' and '.join(programs)}. May forge-tui run it, under your own login, to "
        "plan, write and review? Its work passes the same gate. Your answer is kept as `workers.default`."
    )
    answer = await run.ask(Query(text, [*choices, "Not now"], id=keys.provider_question(run.state.pauses)))
    said = answer.text.strip().lower()
    program = next((name for name in programs if said in (name, f"use {name}", "y", "yes")), "")
    if not program:
        raise Pause("environment", "No API key was found.", "Set ANTHROPIC_API_KEY, then resume.")
    await in_thread(set_pref, user_file().parent, user_file(), "workers.default", program)
    if problem := await in_thread(login_error, ModelRef(CLAUDE_CLI if program == "claude" else program)):
        raise problem
