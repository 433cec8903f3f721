"""Everything that is checked before a run is recorded or a cent is spent. All of it blocks."""

from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from msgspec import structs

from forge_tui.base.errors import ForgeError
from forge_tui.base.git import Repo
from forge_tui.gsd.backlog import find_open_item
from forge_tui.models import Model
from forge_tui.pipeline.demo import demo_model
from forge_tui.pipeline.setup import Setup, load_setup
from forge_tui.runs import events as ev
from forge_tui.runs.journal import read_journal
from forge_tui.runs.orders import ResumeRun, StartRun
from forge_tui.runs.state import RunState
from forge_tui.runs.store import RunStore
from forge_tui.workspace.commit import check_can_commit
from forge_tui.workspace.runners.detect import choose_checks
from forge_tui.workspace.worktree import head_commit

MAX_REQUEST_CHARACTERS = 400_000


class Admitted(NamedTuple):
    folder: Path
    state: RunState
    options: ev.Options
    setup: Setup
    model: Model
    opening: list[ev.Event]


def admit_start(repo: Repo, order: StartRun, held: ExitStack, socket: str, model: Model | None) -> Admitted:
    """The run's lock is left in `held`."""
    request, options = _checked(order.request), order.options
    setup = load_setup(repo, order.kind, options)
    if options.item:
        request, options = _from_backlog(repo, options.item, options)
    if order.kind == "task":
        head_commit(repo)
        check_can_commit(repo)
        if options.checks:
            choose_checks(repo.root, repo.root, options.checks, setup.prefs)
    model = model or _connect(options)
    store = RunStore(repo)
    run_id = store.create()
    held.enter_context(store.hold(run_id, socket))
    started = ev.RunStarted(ev.FORMAT, run_id, order.kind, request, str(repo.root), options)
    return Admitted(store.folder / run_id, RunState(id=run_id), options, setup, model, [started])


def admit_resume(repo: Repo, order: ResumeRun, held: ExitStack, socket: str, model: Model | None) -> Admitted:
    store = RunStore(repo)
    run_id = store.find(order.run_id)
    held.enter_context(store.hold(run_id, socket))
    state = read_journal(store.folder / run_id)
    if not state.request:
        raise ForgeError(f"The start of run {run_id}'s journal is damaged.", "Start the request again as a new run.")
    if state.kind == "task" and state.status == "completed":
        raise ForgeError(f"Run {run_id} is finished.", "Start a new task for any further change.")
    if state.task and order.options.checks not in (None, state.options.checks):
        raise ForgeError("A task's checks are fixed when it starts.", "Resume without --check, or start a new run.")
    options = state.options.updated(order.options)
    setup = load_setup(repo, state.kind, options)
    opening: list[ev.Event] = [ev.RunResumed(order.options, by_request=state.status != "running")]
    if state.damaged_lines:
        lines = ", ".join(map(str, state.damaged_lines[:10]))
        opening.append(ev.Noticed(f"Some of the journal could not be read (line {lines}). The rest is whole.", "warn"))
    if order.text.strip():
        opening.append(ev.Steered(_checked(order.text)))
    elif state.status == "paused" and state.unit and (state.unit.result or {}).get("outcome") == "blocked":
        opening.append(ev.MessageAdded(state.unit.id, "The user has resumed the task. See if you can now go on."))
    return Admitted(store.folder / run_id, state, options, setup, model or _connect(options), opening)


def _checked(words: str) -> str:
    if not words.strip():
        raise ForgeError("The request is empty.", 'Say what you want, such as "fix the off-by-one in pagination".')
    if len(words) > MAX_REQUEST_CHARACTERS:
        raise ForgeError(
            f"The request is longer than {MAX_REQUEST_CHARACTERS:,} characters.", "Put it in a file and name the file."
        )
    return words.strip().encode(errors="replace").decode()


def _from_backlog(repo: Repo, prefix: str, options: ev.Options) -> tuple[str, ev.Options]:
    item = find_open_item(repo.root, prefix)
    return f"{item.title}\n\n{item.body}".strip(), structs.replace(options, item=item.id)


def _connect(options: ev.Options) -> Model:
    if options.demo:
        return demo_model()
    from forge_tui.models.anthropic_api import connect  # The SDK takes over a second to import.

    return connect()
