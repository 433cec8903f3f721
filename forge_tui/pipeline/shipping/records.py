"""What a task says about itself: its commit message and its files in `.gsd/`."""

from collections.abc import Callable, Collection, Mapping
from functools import partial
from pathlib import Path

import msgspec

from forge_tui.agent.results import ExecutorResult
from forge_tui.base.git import Repo
from forge_tui.base.threads import in_thread
from forge_tui.git.commit import commit_message, edited_message, subject_line
from forge_tui.git.trailers import evidence_trailers
from forge_tui.git.trees import texts_in
from forge_tui.gsd.backlog import started_record
from forge_tui.gsd.ids import Dialect
from forge_tui.gsd.records.progress import task_finished_records, with_tick
from forge_tui.gsd.records.summaries import Evidence, continue_text, summary_text, task_records
from forge_tui.gsd.stores.records import ledger_record, memory_record, sanitise_record
from forge_tui.gsd.tree.loading import read_project_slice
from forge_tui.hosts.escaping import escape_references
from forge_tui.journal import keys
from forge_tui.journal.evidence import GateReport
from forge_tui.journal.pending_records import keeps_records, read_text_or_empty
from forge_tui.journal.state import RunState, TaskState
from forge_tui.pipeline.assignment import Assignment
from forge_tui.pipeline.context import RunContext
from forge_tui.pipeline.execution.submissions import submitted_result
from forge_tui.pipeline.prompts.hand_offs import subject_of

# For each path, the new text given the text that is there: two slices can then tick one roadmap in any order.
RecordEdits = Mapping[str, Callable[[str], str]]


def commit_message_of(state: RunState, assignment: Assignment, report: GateReport) -> str:
    """Returns the task's commit message, with its evidence as trailers."""
    trailers = evidence_trailers(state.id, assignment.task.id, report)
    if assignment.task.message.strip():
        return edited_message(assignment.task.message, trailers)
    result = submitted_result(state, assignment.task)
    request = state.subject if assignment.request == state.request else assignment.request
    subject, body = subject_line(result.title, request), result.body
    if state.options.ship == "pr":  # A host acts on a commit's words too.
        subject, body = escape_references(subject), escape_references(body)
    return commit_message(subject, body, trailers)


async def slice_record_edits(run_context: RunContext, task: TaskState, report: GateReport) -> RecordEdits:
    """Records the slice's summary, and returns all its pending records with its tick in the roadmap."""
    state = run_context.run.state
    key = keys.slice_summary(report.tree, report.verification)
    await run_context.record(task, key, partial(_slice_summary, state, task, report))
    return _recorded(state, task) | await run_context.read(partial(_roadmap_tick, state, task))


async def standalone_record_edits(run_context: RunContext, task: TaskState, report: GateReport) -> RecordEdits:
    """Returns a loose task's pending records, with its summary, ledger entry and lessons, if the project keeps any."""
    if not _keeps_records(run_context, task):
        return {}
    records = await in_thread(_standalone_records, run_context, task, report)
    return _recorded(run_context.run.state, task) | {path: partial(_instead, text) for path, text in records.items()}


def as_committed(repo: Repo, base: str, record_edits: RecordEdits, kept_out: Collection[str]) -> dict[str, str]:
    """Returns the text of each record for a commit on top of `base`. It runs git."""
    texts = texts_in(repo, base, (path for path in record_edits if path not in kept_out))
    return {path: record_edits[path](text) for path, text in texts.items()}


def as_in_checkout(repo: Repo, record_edits: RecordEdits, paths: Collection[str]) -> dict[str, str]:
    """Returns the text of each of `paths` for the user's checkout."""
    return {path: record_edits[path](read_text_or_empty(repo.root / path)) for path in paths if path in record_edits}


async def record_step(run_context: RunContext, task: TaskState, report: GateReport) -> None:
    """Records a finished step's summary and lessons."""

    def records(root: Path) -> dict[str, str]:
        project = read_project_slice(root, task.id)
        node = project.find(task.id)
        unit, *slice_id, task_id = task.path.parts
        lessons = memory_record(
            root, "__".join([unit, *slice_id]), submitted_result(run_context.run.state, task).lessons
        )
        if not node:
            return lessons
        identity = {"id": task_id, "parent": slice_id[0], "milestone": unit}
        return lessons | task_finished_records(
            root, project, node, _summary(run_context.run.state, task, report, identity, project.dialect)
        )

    await run_context.record(task, keys.STEP_SUMMARY, records)


async def unfinished_records(run_context: RunContext, assignment: Assignment, why: str) -> dict[str, str]:
    """Returns the files for the branch of a task that has halted: its plans, and where to carry on."""
    task, state = assignment.task, run_context.run.state
    if not task.plan or not _keeps_records(run_context, task) or (run_context.repo.root / ".gsd").is_symlink():
        return {}
    records = {path: amend("") for path, amend in _recorded(run_context.run.state, task).items()}
    done = {child.name: child.title for child in state.children_of(task) if child.shipped}
    remaining = {step.id: step.title for step in assignment.plan if step.id not in done}
    folder = f".gsd/milestones/{task.path.root}/slices/{task.name}" if task.path.parent else f".gsd/tasks/{task.id}"
    next_action = f"{why}\n\n`{run_context.run.resume_command}` carries on. This branch holds the finished tasks' work."
    text = continue_text(task.id, done, remaining, state.guidance, next_action)
    return records | {f"{folder}/continue.md": sanitise_record(text, "", run_context.run.redactor)}


def _keeps_records(run_context: RunContext, task: TaskState) -> bool:
    """Whether the task's records go into `.gsd/`. Only a milestone creates that folder."""
    is_loose = run_context.run.state.tasks.get(task.path.root, task).kind == "loose"
    return not is_loose or keeps_records(run_context.repo.root)


def _recorded(state: RunState, task: TaskState) -> dict[str, Callable[[str], str]]:
    """Returns the pending records of the task, of its steps, and of a milestone that has not shipped them alone."""
    owners = {task.id, task.parent, *(other.id for other in state.tasks.values() if other.parent == task.id)}
    return {path: record.onto for path, record in state.records.items() if record.task in owners}


def _instead(text: str, _current: str) -> str:
    return text


def _slice_summary(state: RunState, task: TaskState, report: GateReport, root: Path) -> dict[str, str]:
    project = read_project_slice(root, task.id)
    node = next(node for node in project.walk() if node.key == task.id)
    identity = {"id": node.id, "parent": task.parent, "milestone": task.parent, "run": state.id}
    unit = state.units.get(task.id)
    own = msgspec.convert(unit.result, ExecutorResult).lessons if unit and unit.result else []
    lessons = memory_record(root, "__".join(task.path.parts), own)  # Its steps have recorded theirs.
    return lessons | {
        node.summary or f"{node.stem}-SUMMARY.md": _summary(state, task, report, identity, project.dialect)
    }


def _roadmap_tick(state: RunState, task: TaskState, root: Path) -> dict[str, Callable[[str], str]]:
    roadmap = next(node.plan for node in read_project_slice(root, task.id).milestones if node.key == task.parent)
    unshipped, in_view = _recorded(state, task).get(roadmap, str), read_text_or_empty(root / roadmap)
    slice_id = task.name
    return {roadmap: lambda current: with_tick(unshipped(current) or in_view, "S", slice_id)} if roadmap else {}


def _summary(state: RunState, task: TaskState, report: GateReport, identity: dict[str, str], dialect: Dialect) -> str:
    evidence, files = _evidence(report), _files(task)
    return summary_text(
        identity,
        task.title,
        submitted_result(state, task).summary,
        report.verification,
        evidence=evidence,
        files=files,
        dialect=dialect,
    )


def _standalone_records(run_context: RunContext, task: TaskState, report: GateReport) -> dict[str, str]:
    """Returns the text of a loose task's records.

    They build on the checkout's files as they are now, so that hand edits survive.
    """
    state, root = run_context.run.state, run_context.repo.root
    result = submitted_result(state, task)
    records = task_records(
        root,
        task.id,
        title=task.title,
        request=subject_of(state, state.request),
        run_id=state.id,
        checks=[run_context.run.redactor.hide(check.command) for check in task.checks],
        summary=result.summary,
        verification=report.verification,
        evidence=_evidence(report),
        files=_files(task),
        item=state.options.item,
    )
    records |= ledger_record(root, task.id, title=task.title, summary=result.summary, files=_files(task))
    records |= memory_record(root, task.id, result.lessons)
    if state.options.item:
        records |= started_record(root, state.options.item, task.id, done=True)
    return {
        path: sanitise_record(text, read_text_or_empty(root / path), run_context.run.redactor)
        for path, text in records.items()
    }


def _evidence(report: GateReport) -> Evidence:
    return [(verdict.check.command, verdict.exit_code) for verdict in report.checks if verdict.check.command]


def _files(task: TaskState) -> list[str]:
    return [file.path for file in task.changes.files] if task.changes else []
