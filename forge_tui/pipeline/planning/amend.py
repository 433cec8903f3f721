"""Brings a roadmap in line with what the person says while its slices are being built."""

from functools import partial
from pathlib import Path

from msgspec import structs

from forge_tui.agent.results import RoadmapChange
from forge_tui.base.text import head_and_tail, one_line
from forge_tui.gsd.markdown.writing import append_to_section, bullets, escape_inline
from forge_tui.gsd.plans.model import PlannedSlice
from forge_tui.gsd.plans.rendering import changed_roadmap_text
from forge_tui.gsd.plans.validation import fresh_ids, plan_problems
from forge_tui.gsd.stores.files import editable_text
from forge_tui.gsd.tree.loading import read_project
from forge_tui.gsd.tree.outline import OutlineEntry
from forge_tui.gsd.tree.unit_documents import UnitDocuments, entry_text_at
from forge_tui.journal import keys
from forge_tui.journal.state import RunState, TaskState
from forge_tui.pipeline.assignment import Assignment
from forge_tui.pipeline.context import RunContext
from forge_tui.pipeline.drafts import DraftAuthor
from forge_tui.pipeline.planning.roadmap import slices_text
from forge_tui.pipeline.prompts.briefs import render_sections
from forge_tui.pipeline.review.criteria import PROMISE
from forge_tui.pipeline.roles import RoleRunner, open_roles
from forge_tui.pipeline.routes import Route

_ROADMAP_CHARACTERS = 24_000


class SliceDropped(Exception):
    """The slice that was being built is no longer on the roadmap."""


async def follow_steers(run_context: RunContext, milestone: TaskState, route: Route) -> None:
    """Has the roadmap changed for the steers that it has not met yet. The person approves a change."""
    state = run_context.run.state
    async with run_context.amending:
        met = _steers_met(run_context)
        # One that was begun before a pause is finished first, so that its question is the same.
        begun = (n for n in range(met + 1, len(state.slice_steers)) if _unit_id(milestone, n) in state.units)
        for number in (*begun, len(state.slice_steers)):
            if number > met:
                async with open_roles(run_context, Assignment(milestone, route, state.request)) as roles:
                    await _amend(roles, keys.roadmap_change(number), state.slice_steers[met:number])
                met = number


async def require_on_roadmap(run_context: RunContext, task: TaskState, route: Route) -> None:
    """Follows the person's steers, and raises `SliceDropped` if they have taken this slice off the roadmap."""
    state = run_context.run.state
    if state.slice_steers and task.kind == "slice" and not task.stacked:
        await follow_steers(run_context, state.tasks[task.parent], route)
        if not await run_context.read(lambda root: read_project(root).find(task.id)):
            raise SliceDropped


def _unit_id(milestone: TaskState, steers: int) -> str:
    return keys.of_task(milestone.id, keys.roadmap_change(steers))


def _steers_met(run_context: RunContext) -> int:
    state = run_context.run.state
    milestones = [task for task in state.tasks.values() if task.kind == "milestone"]
    numbers = range(len(state.slice_steers), 0, -1)
    return next((n for n in numbers if any(_unit_id(task, n) in state.recorded for task in milestones)), 0)


async def _amend(roles: RoleRunner, key: str, steers: list[str]) -> None:
    run_context, milestone = roles.run_context, roles.task
    run_context.invalidate_view()
    text, entries, folders = await run_context.read(partial(_read_roadmap, milestone))
    # A dropped slice keeps its id, since its plan and its branch stay.
    begun = [task.name for task in roles.run.state.tasks.values() if task.parent == milestone.id]
    taken = [*folders, *begun, *(entry.id for entry in entries)]
    built = [entry.id for entry in entries if _is_built(roles.run.state, milestone, entry)]

    async def brief() -> str:
        return render_sections(
            {
                "The roadmap": f"<document>\n{head_and_tail(text, _ROADMAP_CHARACTERS)}\n</document>",
                "Built already, and not to be changed": ", ".join(built),
                "The id of the first new slice": fresh_ids("S", taken, 1)[0],
                "The user now says": "\n\n".join(steers),
            }
        )

    def check(change: RoadmapChange) -> list[str]:
        return _problems(_numbered(change, taken), entries, built, taken)

    def text_of(change: RoadmapChange) -> str:
        return _text(_numbered(change, taken), entries, text)

    author = DraftAuthor(roles, key, "amender", RoadmapChange, text_of, check)
    change = await author.draft(brief) if entries else RoadmapChange()
    if change.slices or change.dropped:
        change = _numbered(await author.approved("The change to the roadmap", change), taken)
    await run_context.record(milestone, key, partial(_records, milestone, change, steers))


def _read_roadmap(milestone: TaskState, root: Path) -> tuple[str, list[OutlineEntry], list[str]]:
    documents = UnitDocuments(root, milestone.id)
    return documents.text("ROADMAP"), documents.slices, documents.slice_folders


def _is_built(state: RunState, milestone: TaskState, entry: OutlineEntry) -> bool:
    task = state.tasks.get(str(milestone.path.child(entry.id)))
    return bool(entry.done or (task and task.stacked))


def _numbered(change: RoadmapChange, taken: list[str]) -> RoadmapChange:
    """Returns the change with an id for each new slice that has none."""
    fresh = iter(fresh_ids("S", [*taken, *(planned.id for planned in change.slices)], len(change.slices)))
    slices = [structs.replace(planned, id=planned.id or next(fresh)) for planned in change.slices]
    return RoadmapChange(slices, change.dropped)


def _problems(change: RoadmapChange, entries: list[OutlineEntry], built: list[str], taken: list[str]) -> list[str]:
    names = [entry.id for entry in entries]
    given = [planned.id for planned in change.slices]
    left = [name for name in names if name not in change.dropped]
    problems = plan_problems(change.slices, "S", names, left) if change.slices else []
    problems += [f"{name} is built, and stays as it is." for name in built if name in (*given, *change.dropped)]
    problems += [f"There is no slice `{one_line(name, 40)}`." for name in change.dropped if name not in names]
    new = [name for name in given if name not in left]
    if new != (fresh := fresh_ids("S", taken, len(new))):
        problems.append(f"New slices take the ids {', '.join(fresh)}.")
    if not left and not given:
        problems.append("A roadmap keeps at least one slice.")
    waiting = (entry for entry in entries if entry.id in left and entry.id not in (*given, *built))
    orphans = [entry.id for entry in waiting if set(entry.depends) & set(change.dropped)]
    return problems + [f"{name} depends on a dropped slice, so change or drop it too." for name in orphans]


def _text(change: RoadmapChange, entries: list[OutlineEntry], roadmap: str) -> str:
    dropped = bullets([f"{entry.id}: {entry.title}" for entry in entries if entry.id in change.dropped])
    titles = {entry.id: entry.title for entry in entries}
    changed = [_with_old_title(planned, titles[planned.id]) for planned in change.slices if planned.id in titles]
    new = [planned for planned in change.slices if planned.id not in titles]
    gone = [promise for planned in changed for promise in _promises_gone(roadmap, entries, planned)]
    sections = {
        "Dropped": "\n".join(dropped),
        "No longer promised in these words": "\n".join(bullets(gone)),
        "Changed": slices_text(changed),
        "New": slices_text(new),
    }
    return render_sections(sections) or "Nothing changes."


def _promises_gone(roadmap: str, entries: list[OutlineEntry], planned: PlannedSlice) -> list[str]:
    """Returns the demo and the criteria that the roadmap has for the slice, and its new form lacks."""
    old = entry_text_at(roadmap, next(entry.line for entry in entries if entry.id == planned.id))
    kept = {escape_inline(promise) for promise in (planned.demo, *planned.criteria)}
    return [f"{planned.id}: {words.strip()}" for _, words in PROMISE.findall(old) if words.strip() not in kept]


def _with_old_title(planned: PlannedSlice, title: str) -> PlannedSlice:
    return planned if planned.title == title else structs.replace(planned, title=f"{title} → {planned.title}")


def _records(milestone: TaskState, change: RoadmapChange, steers: list[str], root: Path) -> dict[str, str]:
    if not (change.slices or change.dropped):
        return {}
    roadmap, scope = map(UnitDocuments(root, milestone.id).path, ("ROADMAP", "SCOPE"))
    records = {roadmap: changed_roadmap_text(editable_text(root, roadmap), change.slices, change.dropped)}
    if text := editable_text(root, scope):
        records[scope] = append_to_section(text, "Changes that overrule the above", bullets(steers))
    return records
