"""Chooses the models for a role, and checks before a run starts that a provider can serve it."""

from forge_tui.agent.roles import Role
from forge_tui.base.errors import ForgeError, Pause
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
from forge_tui.providers.offers import ProviderOffer, provider_offers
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

_UNIT_TYPES = {"executor": "execute-task", "planner": "plan-slice"}


def select_models(run: LiveRun, prefs: Prefs, task: TaskState, role: Role, domain: str, worker: str) -> list[ModelRef]:
    """Returns the role's models, in the order in which they are tried. `domain` and `worker` are the task's own."""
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
    """Returns the model of each executor that worked on the task or below it."""

    def belongs(name: str) -> bool:
        other = state.tasks.get(name)
        return bool(other and not other.discarded and (other is task or belongs(other.parent)))

    executors = [unit for unit in state.units.values() if unit.started.role == "executor"]
    return [unit.model for unit in [unit for unit in executors if belongs(unit.started.task)] or executors]


def _may_choose(run: LiveRun, prefs: Prefs, worker: str) -> bool:
    """Whether the task may use the worker that it names.

    A model or the repository wrote the plan, and neither may bring in a provider of its own.
    """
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
    """Tells the person of each setback in the choice of models."""
    for step in chain.steps:
        if step.is_setback:
            run.notice_once(f"{step.text} ({step.reason})")


def check_providers(providers: ProviderPool, setup: RunSetup, *, can_ask: bool) -> None:
    """Refuses a run that nothing can serve, unless an answer from the person may yet change that. Blocks."""
    problem = executor_provider_error(providers, setup.prefs)
    if not problem:
        return
    offers = provider_offers(setup.prefs)
    if can_ask and (setup.untrusted or offers):
        return
    if offers:
        first = offers[0]
        raise ForgeError(problem.message, f"Set ANTHROPIC_API_KEY, or use your {first.found}: {first.command}")
    raise problem


def executor_provider_error(providers: ProviderPool, prefs: Prefs) -> ForgeError | None:
    """Returns why no executor can serve, or None if one can. That one is connected now, and not between two steps."""
    problems = []
    for model_ref in resolve_models(prefs, ModelCriteria("execute-task", "standard")).order:
        problem = readiness_error(model_ref) or login_error(model_ref)
        if not problem:
            if not model_ref.is_sidecar:
                providers.connect(model_ref)
            return None
        problems.append(problem)
    return problems[0]


async def set_up_providers(run: LiveRun, setup: RunSetup, model: Provider) -> RunSetup:
    """Offers what this machine has on a first start, and names whatever in the prefs cannot serve."""
    if not isinstance(model, ProviderPool):
        return setup
    if offers := await in_thread(provider_offers, setup.prefs):
        await _ask_which_provider(run, offers)
        setup = await in_thread(load_setup, setup.repo, run.state.options)
    for problem in readiness_problems(setup.prefs):
        run.notice_once(problem)
    return setup


async def _ask_which_provider(run: LiveRun, offers: list[ProviderOffer]) -> None:
    """Asks the person to choose an offer, and saves it in their prefs. Raises Pause if they take none."""
    text = (
        f"No Anthropic API key was found, but you have {' and '.join(offer.found for offer in offers)}. May forge-tui "
        "use that to plan, write and review? Its work passes the same gate. Your answer is kept in your prefs."
    )
    choices = [f"Use {offer.name}" for offer in offers]
    answer = await run.ask(
        Query(text, [*choices, "Not now"], "Which model?", id=keys.provider_question(run.state.pauses))
    )
    said = answer.text.strip().lower().removeprefix("use ")
    chosen = next((offer for offer in offers if said in (offer.name.lower(), "y", "yes")), None)
    if not chosen:
        raise Pause("environment", "No API key was found.", "Set ANTHROPIC_API_KEY, then resume.")
    for name, value in chosen.prefs.items():
        await in_thread(set_pref, user_file().parent, user_file(), name, value)
    if problem := await in_thread(login_error, chosen.model_ref):
        raise problem
