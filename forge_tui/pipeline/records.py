"""What a shipped task says about itself: its commit message and its files in `.gsd/`."""

from forge_tui.gsd.backlog import started_record
from forge_tui.gsd.stores.records import ledger_record, memory_record
from forge_tui.gsd.task_records import task_records
from forge_tui.pipeline.job import Job
from forge_tui.runs.evidence import GateReport
from forge_tui.workspace.commit import commit_message, subject_line
from forge_tui.workspace.trailers import evidence_trailers


def message_of(job: Job, report: GateReport) -> str:
    state, result = job.run.state, job.result
    subject = subject_line(result.title, state.request)
    return commit_message(subject, result.summary, evidence_trailers(state.id, job.task.id, report))


def records_of(job: Job, report: GateReport) -> dict[str, str]:
    """Blocks. They build on the checkout's files as they are now, so that hand edits survive."""
    state, task, root = job.run.state, job.task, job.repo.root
    files = [file.path for file in task.changes.files] if task.changes else []
    records = task_records(
        root,
        task.id,
        title=task.title,
        request=state.request,
        run_id=state.id,
        checks=[check.command for check in task.checks],
        summary=job.result.summary,
        verification=report.verification,
        evidence=[(verdict.check.command, verdict.exit_code) for verdict in report.checks if verdict.check.command],
        files=files,
        item=state.options.item,
    )
    records |= ledger_record(root, task.id, title=task.title, summary=job.result.summary, files=files)
    records |= memory_record(root, task.id, job.result.lessons)
    if state.options.item:
        records |= started_record(root, state.options.item, task.id, done=True)
    return records
