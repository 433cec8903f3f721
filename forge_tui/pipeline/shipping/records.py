"""What a task says about itself: its commit message and its files in `.gsd/`."""

from collections.abc import Callable, Collection, Mapping
from functools import partial
from pathlib import Path

import msgspec

from forge_tui.agent.results.executor import Result as ExecutorResult
from forge_tui.base.git import Repo
from forge_tui.base.threads import in_thread
from forge_tui.git.commit import commit_message, subject_line
from forge_tui.git.trailers import evidence_trailers
from forge_tui.git.trees import texts_in
from forge_tui.gsd.backlog import started_record
from forge_tui.gsd.ids import Dialect
from forge_tui.gsd.records.progress import task_finished_records, with_tick
from forge_tui.gsd.records.summaries import Evidence, continue_text, summary_text, task_records
from forge_tui.gsd.stores.records import ledger_record, memory_record, sanitise_record
from forge_tui.gsd.tree.loading import read_project_slice
from forge_tui.hosts.escaping import escape_references
from forge_tui.journal.evidence import GateReport
from forge_tui.journal.pending_records import read_text_or_empty
from forge_tui.pipeline.task import TaskRunner

# For each path, the new text given the text that is there: two slices can then tick one roadmap in any order.
RecordEdits = Mapping[str, Callable[[str], str]]


def commit_message_of(job: TaskRunner, report: GateReport) -> str:
    subject, summary = subject_line(job.result.title, job.request), job.result.summary
    if job.run.state.options.ship == "pr":  # A site acts on a commit's words too.
        subject, summary = escape_references(subject), escape_references(summary)
    return commit_message(subject, summary, evidence_trailers(job.run.state.id, job.task.id, report))


async def record_edits_of(job: TaskRunner, report: GateReport) -> RecordEdits:
    """All that ships with the task. A step's records go with its parent."""
    if job.task.kind == "step":
        return {}
    if job.task.kind == "slice":
        await job.record(f"summary {report.tree} {report.verification}", partial(_slice_summary, job, report))
        return _recorded(job) | await job.run_context.read(partial(_roadmap_tick, job))
    records = await in_thread(_standalone_records, job, report)
    return _recorded(job) | {path: partial(_instead, text) for path, text in records.items()}


def as_committed(repo: Repo, base: str, record_edits: RecordEdits, kept_out: Collection[str]) -> dict[str, str]:
    texts = texts_in(repo, base, (path for path in record_edits if path not in kept_out))
    return {path: record_edits[path](text) for path, text in texts.items()}


def as_in_checkout(repo: Repo, record_edits: RecordEdits, paths: Collection[str]) -> dict[str, str]:
    return {path: record_edits[path](read_text_or_empty(repo.root / path)) for path in paths if path in record_edits}


async def record_step(job: TaskRunner, report: GateReport) -> None:
    def records(root: Path) -> dict[str, str]:
        project = read_project_slice(root, job.task.id)
        node = project.find(job.task.id)
        unit, *slice_id, task_id = job.task.id.split("/")
        lessons = memory_record(root, "__".join([unit, *slice_id]), job.result.lessons)
        if not node:
            return lessons
        identity = {"id": task_id, "parent": slice_id[0], "milestone": unit}
        return lessons | task_finished_records(root, project, node, _summary(job, report, identity, project.dialect))

    await job.record("summary", records)


async def unfinished_records(job: TaskRunner, why: str) -> dict[str, str]:
    """For the branch of a task that has halted: its plans, and where to carry on."""
    task, state = job.task, job.run.state
    if not task.plan or (job.repo.root / ".gsd").is_symlink():
        return {}
    records = {path: amend("") for path, amend in _recorded(job).items()}
    done = {child.id.rpartition("/")[2]: child.title for child in state.children_of(task) if child.shipped}
    remaining = {step.id: step.title for step in job.plan if step.id not in done}
    milestone, _, slice_id = task.id.partition("/")
    folder = f".gsd/milestones/{milestone}/slices/{slice_id}" if slice_id else f".gsd/tasks/{task.id}"
    next_action = f"{why}\n\n`{job.resume_command}` carries on. This branch holds the finished tasks' work."
    text = continue_text(task.id, done, remaining, state.guidance, next_action)
    return records | {f"{folder}/continue.md": sanitise_record(text, "", job.run.redactor)}


def _recorded(job: TaskRunner) -> dict[str, Callable[[str], str]]:
    """The task's own and its steps', and those of a milestone that has not shipped alone."""
    state, task = job.run.state, job.task
    owners = {task.id, task.parent, *(other.id for other in state.tasks.values() if other.parent == task.id)}
    return {path: record.onto for path, record in state.records.items() if record.task in owners}


def _instead(text: str, _current: str) -> str:
    return text


def _slice_summary(job: TaskRunner, report: GateReport, root: Path) -> dict[str, str]:
    project = read_project_slice(root, job.task.id)
    node = next(node for node in project.walk() if node.key == job.task.id)
    identity = {"id": node.id, "parent": job.task.parent, "milestone": job.task.parent, "run": job.run.state.id}
    own = msgspec.convert(job.unit.result, ExecutorResult).lessons if job.unit and job.unit.result else []
    lessons = memory_record(root, job.task.id.replace("/", "__"), own)  # Its steps have recorded theirs.
    return lessons | {node.summary or f"{node.stem}-SUMMARY.md": _summary(job, report, identity, project.dialect)}


def _roadmap_tick(job: TaskRunner, root: Path) -> dict[str, Callable[[str], str]]:
    roadmap = next(
        node.plan for node in read_project_slice(root, job.task.id).milestones if node.key == job.task.parent
    )
    unshipped, in_view = _recorded(job).get(roadmap, str), read_text_or_empty(root / roadmap)
    slice_id = job.task.id.rpartition("/")[2]
    return {roadmap: lambda current: with_tick(unshipped(current) or in_view, "S", slice_id)} if roadmap else {}


def _summary(job: TaskRunner, report: GateReport, identity: dict[str, str], dialect: Dialect) -> str:
    evidence, files = _evidence(report), _files(job)
    return summary_text(
        identity,
        job.task.title,
        job.result.summary,
        report.verification,
        evidence=evidence,
        files=files,
        dialect=dialect,
    )


def _standalone_records(job: TaskRunner, report: GateReport) -> dict[str, str]:
    """They build on the checkout's files as they are now, so that hand edits survive."""
    state, task, root, result = job.run.state, job.task, job.repo.root, job.result
    records = task_records(
        root,
        task.id,
        title=task.title,
        request=state.request,
        run_id=state.id,
        checks=[job.run.redactor.hide(check.command) for check in task.checks],
        summary=result.summary,
        verification=report.verification,
        evidence=_evidence(report),
        files=_files(job),
        item=state.options.item,
    )
    records |= ledger_record(root, task.id, title=task.title, summary=result.summary, files=_files(job))
    records |= memory_record(root, task.id, result.lessons)
    if state.options.item:
        records |= started_record(root, state.options.item, task.id, done=True)
    return {
        path: sanitise_record(text, read_text_or_empty(root / path), job.run.redactor) for path, text in records.items()
    }


def _evidence(report: GateReport) -> Evidence:
    return [(verdict.check.command, verdict.exit_code) for verdict in report.checks if verdict.check.command]


def _files(job: TaskRunner) -> list[str]:
    return [file.path for file in job.task.changes.files] if job.task.changes else []
