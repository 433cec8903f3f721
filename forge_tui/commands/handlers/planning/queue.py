"""`queue`, and adding and routing its items."""

import asyncio
from contextlib import closing
from pathlib import Path

from forge_tui.base.display.styled_lines import Line, Span, Tone, paragraph
from forge_tui.base.errors import ForgeError
from forge_tui.base.git import Repo, find_repo
from forge_tui.base.text import one_line
from forge_tui.client.run_client import EngineLost, RunClient
from forge_tui.commands.handlers.listing import INDENT, detail_lines, listing_report
from forge_tui.commands.spec import CommandReport
from forge_tui.gsd.backlog import BacklogItem, add_item, changed_record, drafted_record, find_item, read_backlog
from forge_tui.gsd.stores.records import write_records
from forge_tui.history.queue import QueueEntry, QueueStatus, entry_of, read_queue, set_aside
from forge_tui.journal.events import Options
from forge_tui.journal.orders import Refused, StartRun
from forge_tui.journal.state import RunState
from forge_tui.pipeline.routes import load_route
from forge_tui.prefs.contracts import Contracts
from forge_tui.present.result import result_json, weakest_report
from forge_tui.present.wording import VERIFICATION_LABELS, cost_text

_TONES: dict[QueueStatus, Tone] = {
    "doing": "accent",
    "blocked": "bad",
    "on_branch": "good",
    "interrupted": "warn",
    "ready": "plain",
    "done": "muted",
}


def queue(folder: Path) -> CommandReport:
    repo = find_repo(folder)
    entries = sorted(read_queue(repo), key=lambda entry: list(_TONES).index(entry.standing))
    has_work = any(entry.is_ready for entry in entries)
    hint = "`forge-tui queue run` works through it." if has_work else "Add to it with `queue add WORDS`."
    problems = read_backlog(repo.root)[1]
    data = {"items": list(map(entry_data, entries)), "problems": list(map(str, problems))}
    # Runs are too large to print, so the listing is given only each entry's lines.
    blocks = list(map(entry_lines, entries))
    return listing_report(("item", "items"), blocks, list, "", problems, hint)._replace(data=data)


def add(folder: Path, text: str, route: str | None = None) -> CommandReport:
    """Queues a request and drafts its brief. The item is written first, so a failed draft loses no words."""
    repo = find_repo(folder)
    route = _known_route(repo, route) if route else ""
    item = add_item(repo.root, text)
    write_records(repo.root, changed_record(repo.root, item.path, status="triaged", route=route))
    try:
        notes = _draft(repo, item)
    except ForgeError as error:
        notes = paragraph(f"It is queued as you wrote it, with no draft. {error}", "warn")
    return _report_on(repo, item, notes)


def route(folder: Path, item: str, route: str) -> CommandReport:
    repo = find_repo(folder)
    name, entry = _known_route(repo, route), entry_of(repo, find_item(repo.root, item))
    if entry.run and entry.standing == "doing":
        raise ForgeError(f"Run {entry.run.id} is working on it.", f"Open that in the cockpit, then: /reroute {name}")
    if not entry.run and not entry.is_ready:
        next_step = f"Put it there with `forge-tui backlog triage {entry.item.id}`."
        raise ForgeError(f"{entry.item.id} is {entry.item.status}, so it is not in the queue.", next_step)
    if entry.standing in ("on_branch", "done"):
        raise ForgeError(f"{entry.item.id} needs no route. {entry.message}", entry.next_step)
    write_records(repo.root, changed_record(repo.root, entry.item.path, route=name))
    if entry.run:
        set_aside(repo, entry.run)
    return _report_on(repo, entry.item, [])


def headline(entry: QueueEntry) -> Line:
    standing = entry.standing.replace("_", " ") + (f" ({entry.cause})" if entry.standing == "blocked" else "")
    return [Span(f"{standing}  ", _TONES[entry.standing]), Span(one_line(entry.item.title), "title")]


def entry_lines(entry: QueueEntry) -> list[Line]:
    item, run = entry.item, entry.run
    route = _route_of(entry) or "by triage"
    facts = [item.id, f"route {route}{' (proposed)' if not (run or item.route) and item.proposed_route else ''}"]
    if run:
        task, report = run.task, weakest_report(run)
        stage = task.stage if task and entry.standing == "doing" else ""
        facts += [
            f"run {run.id}",
            stage,
            VERIFICATION_LABELS[report.verification].text if report else "",
            cost_text(run),
        ]
    about = one_line(entry.message or ("" if run else item.body), 300)
    steps = entry.next_step if entry.standing == "blocked" else ""
    return [headline(entry), *paragraph(about, indent=INDENT), *paragraph(steps, "warn", INDENT), *detail_lines(*facts)]


def entry_data(entry: QueueEntry) -> dict[str, object]:
    return {
        "id": entry.item.id,
        "title": entry.item.title,
        "brief": entry.item.body,
        "route": _route_of(entry) or None,
        "status": entry.standing,
        "cause": entry.cause,
        "message": entry.message or None,
        "next_step": entry.next_step or None,
        "run": result_json(entry.run) if entry.run else None,
    }


def _route_of(entry: QueueEntry) -> str:
    taken = entry.run.route.route if entry.run and entry.run.route else ""
    return (entry.item.route if entry.is_ready else "") or taken or entry.item.route or entry.item.proposed_route


def _known_route(repo: Repo, name: str) -> str:
    load_route(Contracts(repo.root), name)
    return name.lower()


def _report_on(repo: Repo, item: BacklogItem, notes: list[Line]) -> CommandReport:
    entry = entry_of(repo, find_item(repo.root, item.id))
    return CommandReport([*entry_lines(entry), *notes], entry_data(entry))


def _draft(repo: Repo, item: BacklogItem) -> list[Line]:
    state = asyncio.run(_triage(repo, item))
    if state.status != "completed" or not state.route:
        raise ForgeError(state.message)
    routed = state.route
    write_records(repo.root, drafted_record(repo.root, item.path, routed.brief, routed.route, routed.score or 0))
    reason = one_line(routed.reason.removesuffix(routed.brief), 300)
    return paragraph(f"Triage proposes {routed.route}: {reason} It cost {cost_text(state)}.", "muted")


async def _triage(repo: Repo, item: BacklogItem) -> RunState:
    """Routes the item and returns that run. An engine process does it, so that a cockpit which asks stays small."""
    with closing(RunClient(repo.root)) as client:
        client.send(StartRun("task", item.request, Options(headless=True, ship="branch", until="routed")))
        async for changes in client.changes():
            for change in changes:
                if isinstance(change, Refused):
                    raise ForgeError(change.message, change.next_step)
                if isinstance(change, EngineLost):
                    raise ForgeError(change.problem)
            if not client.is_live:
                break
    assert client.state
    return client.state
