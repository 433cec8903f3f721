"""Checks an order before a run is recorded or a cent is spent. All of it does blocking I/O."""

from contextlib import ExitStack, nullcontext
from pathlib import Path
from typing import NamedTuple

from msgspec import structs

from forge_tui.base.errors import ForgeError
from forge_tui.base.file_names import escape_stray_bytes
from forge_tui.base.git import Repo, find_repo_or_none
from forge_tui.demo import demo_model
from forge_tui.ecosystems.runners.detect import choose_checks
from forge_tui.engine.rewind import rewound_copy
from forge_tui.git.commit import check_can_commit
from forge_tui.git.worktree import reconnect_worktrees
from forge_tui.gsd.backlog import BacklogItem, find_open_item
from forge_tui.history.queue import claim, lock_unclaimed
from forge_tui.journal import events as ev
from forge_tui.journal.conversation import turns_so_far
from forge_tui.journal.decider import Decider
from forge_tui.journal.orders import OpeningOrder, Replan, ResumeRun, Rewind, StartRun
from forge_tui.journal.redaction import read_exact_state
from forge_tui.journal.state import RunState
from forge_tui.journal.store import RunStore
from forge_tui.pipeline.model_selection import check_providers
from forge_tui.pipeline.routes import load_route, scored_routes
from forge_tui.pipeline.setup import RunSetup, load_setup
from forge_tui.providers import Provider
from forge_tui.providers.pool import ProviderPool

MAX_REQUEST_CHARACTERS = 400_000


class AdmittedRun(NamedTuple):
    """A run that may begin, with the events that open it."""

    folder: Path
    state: RunState
    options: ev.Options
    setup: RunSetup
    model: Provider
    opening: list[ev.Event]


def admit_run(
    repo: Repo, order: OpeningOrder, held: ExitStack, socket: str, model: Provider | None, *, attended: bool
) -> AdmittedRun:
    """Checks the order, and creates or locks its run. The lock is left in `held`."""
    store = RunStore(repo)
    _check_folder_name(repo)
    if isinstance(order, StartRun):
        return _admit_start(repo, order, held, socket, model, attended)
    run_id = store.find(order.run_id)
    if isinstance(order, Rewind):
        options = store.load(run_id).options
        model = _connect(model, load_setup(repo, options), options, attended)
        run_id = rewound_copy(repo, run_id, order.record)
        order = ResumeRun(run_id, order.text)
    held.enter_context(store.hold(run_id, socket))
    state = read_exact_state(store.folder / run_id)
    options = state.options.updated(order.options)
    _check_resume(state, order.options)
    reconnect_worktrees(repo, state)
    setup, opening = check_route(repo, state, options), _resume_events(repo, state, order)
    return AdmittedRun(store.folder / run_id, state, options, setup, _connect(model, setup, options, attended), opening)


def check_route(repo: Repo, state: RunState, options: ev.Options) -> RunSetup:
    """Returns the setup for `options`, and raises if the run cannot change to their route."""
    setup = load_setup(repo, options)
    if options.route and state.route and options.route.lower() != state.route.route:
        if state.status == "completed" or any(task.kind == "slice" for task in state.deliverables):
            raise ForgeError("This run is too far along to change its route.", "Start a new one with --route.")
        if state.kind != "task" and load_route(setup.contracts, options.route).becomes != "milestone":
            raise ForgeError(f"The {options.route} route does not make one milestone.", "Start a new run with it.")
    return setup


def _admit_start(
    repo: Repo, order: StartRun, held: ExitStack, socket: str, model: Provider | None, attended: bool
) -> AdmittedRun:
    store, item = RunStore(repo), find_open_item(repo.root, order.options.item) if order.options.item else None
    if item:
        route = order.options.route or item.route.lower() or None
        options = structs.replace(order.options, item=item.id, route=route)
        order = structs.replace(order, request=item.request, options=options)
    request, options, setup = _check_start(repo, order)
    model, proposal = _connect(model, setup, options, attended), _queued_route_events(item, setup)
    earlier = _conversation_of(store, order.follows)
    with lock_unclaimed(repo, item) if item else nullcontext():
        run_id = store.create()
        held.enter_context(store.hold(run_id, socket))
        if item:
            claim(repo, item, run_id)
    started = ev.RunStarted(ev.FORMAT, run_id, order.kind, request, str(repo.root), options, earlier)
    opening = [started, *([] if options.route else proposal)]
    return AdmittedRun(store.folder / run_id, RunState(id=run_id), options, setup, model, opening)


def _conversation_of(store: RunStore, run_id: str) -> list[ev.Turn]:
    """Returns the turns up to and with that run, or none if it has been pruned since it was opened."""
    return turns_so_far(store.load(run_id)) if run_id and store.stamp(run_id) else []


def _check_start(repo: Repo, order: StartRun) -> tuple[str, ev.Options, RunSetup]:
    request, options = _checked_request(order.request), order.options
    setup = load_setup(repo, options)
    if order.kind not in ("chat", "ask", "review"):
        check_can_commit(repo)
        if options.checks:
            choose_checks(repo.root, repo.root, options.checks, setup.prefs)
    return request, options, setup


def _check_folder_name(repo: Repo) -> None:
    shown = escape_stray_bytes(str(repo.root))
    if shown != str(repo.root):
        raise ForgeError(
            f"The path of this checkout, {shown}, is not UTF-8, so neither a model nor a test report could name it.",
            "Rename the folder. The names of the files in it can stay as they are.",
        )


def _check_resume(state: RunState, given: ev.Options) -> None:
    if not state.request:
        raise ForgeError(f"The start of run {state.id}'s journal is damaged.", "Start the request again as a new run.")
    if state.kind == "guard":
        raise ForgeError(f"Run {state.id} is another agent's turn.", "Carry on in that agent, or start a task.")
    if state.discarded:
        raise ForgeError(f"Run {state.id} was discarded.", f"`forge-tui show {state.id}` says where its work is kept.")
    if state.status == "completed" and given.ship != "pr" and any(task.kind == "loose" for task in state.deliverables):
        raise ForgeError(f"Run {state.id} is finished.", "Start a new task for any further change.")
    if state.deliverables and given.checks not in (None, state.options.checks):
        raise ForgeError("A task's checks are fixed when it starts.", "Resume without --check, or start a new run.")


def _new_root(repo: Repo, state: RunState) -> str:
    """Returns this checkout if the one where the run began is no longer of this repository, and otherwise nothing."""
    if state.root == str(repo.root):
        return ""
    began_in = find_repo_or_none(Path(state.root))
    return "" if began_in == Repo(Path(state.root), repo.common_dir) else str(repo.root)


def _resume_events(repo: Repo, state: RunState, order: ResumeRun | Replan) -> list[ev.Event]:
    resumed = ev.RunResumed(order.options, by_request=state.status != "running", root=_new_root(repo, state))
    opening: list[ev.Event] = [resumed]
    if state.damaged_lines:
        lines = ", ".join(map(str, state.damaged_lines[:10]))
        opening.append(ev.Noticed(f"Some of the journal could not be read (line {lines}). The rest is whole.", "warn"))
    if isinstance(order, Replan):
        planned = [task for task in state.deliverables if task.plan is not None and not (task.stacked or task.shipped)]
        if not planned:
            raise ForgeError("Nothing in this run has an unfinished plan.", "Carry on with `forge-tui resume`.")
        blocked = [task for task in planned if task.blocked] or planned
        why = state.message or "Plan again."
        return opening + [ev.ReplanAsked(task.id, why, order.text.strip()) for task in blocked]
    words = _checked_request(order.text) if order.text.strip() else ""
    if words:
        opening.append(ev.Steered(words))
    for unit in state.units.values():
        gave_up = state.status == "paused" and (unit.result or {}).get("outcome") == "blocked"
        if gave_up and not (words and state.tasks[unit.started.task].kind == "loose"):
            opening.append(ev.MessageAdded(unit.id, "The user has resumed the task. See if you can now go on."))
    return opening


def _checked_request(words: str) -> str:
    if not words.strip():
        raise ForgeError("The request is empty.", 'Say what you want, such as "fix the off-by-one in pagination".')
    if len(words) > MAX_REQUEST_CHARACTERS:
        raise ForgeError(
            f"The request is longer than {MAX_REQUEST_CHARACTERS:,} characters.", "Put it in a file and name the file."
        )
    return words.strip().encode(errors="replace").decode()


def _queued_route_events(item: BacklogItem | None, setup: RunSetup) -> list[ev.Event]:
    """Returns the route that triage gave the item when it was queued.

    Unlike a route that a person named, it can be promoted.
    """
    routes = list(scored_routes(setup.contracts)) if item else []
    if not item or item.proposed_route not in routes:
        return []
    return [ev.Routed(item.proposed_route, "proposed when it was queued.", item.score, routes=routes)]


def _connect(model: Provider | None, setup: RunSetup, options: ev.Options, attended: bool) -> Provider:
    if options.demo:
        return model or demo_model()
    model = model or ProviderPool()
    if isinstance(model, ProviderPool):
        decider = Decider(attended, headless=bool(options.headless), approves_all=options.approve == "all")
        check_providers(model, setup, can_ask=decider.asks_person("provider"))
    return model
