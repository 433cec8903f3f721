"""How a run ended, for scripts and for people."""

from msgspec import structs

from forge_tui.base.display.styled_lines import Line, Span
from forge_tui.base.next_step import NextStep, next_steps_in
from forge_tui.base.text import count, first_few, one_line
from forge_tui.journal import keys
from forge_tui.journal.events import FileChange, Shipped
from forge_tui.journal.evidence import GateReport
from forge_tui.journal.state import ModelEntry, RunState, TaskState, UserEntry
from forge_tui.present.wording import VERIFICATION_LABELS, cost_text, gate_line

_NAMED_FILES = 6
_ONLY_JUDGED = ("guard", "review")  # Runs about a change that somebody else made.


def result_json(state: RunState) -> dict[str, object]:
    shipped, report = _last_shipped(state), weakest_report(state)
    mode = shipped.mode if shipped else None
    return {
        "run_id": state.id,
        "kind": state.kind,
        "request": state.request,
        "route": state.route.route if state.route else None,
        "status": state.status,
        "discarded": bool(state.discarded),
        "cause": state.cause,
        "message": state.message or None,
        "next_step": state.next_step or None,
        "verification": report.verification if report else "unverified",
        "shipped": "pr" if state.pull_request else mode,
        "pull_request": state.pull_request.url if state.pull_request else None,
        "branch": _branch(state),
        "commit": shipped.commit if shipped and shipped.mode != "apply" else None,
        "changed_files": list(dict.fromkeys(file.path for file in changed_files(state))),
        "cost_usd": None if state.unpriced_tokens else round(state.cost, 6),
        "model_calls": state.model_calls,
        "started_at": state.started_at,
        "evidence": report and structs.replace(report, notes=report.remarks),  # Scripts read all of them in `notes`.
        "answer": last_answer(state) if state.is_talk else None,
    }


def exit_code(state: RunState) -> int:
    if state.status != "completed":
        return 3 if state.status == "paused" else 1
    reports = (task.report for task in state.deliverables if task.shipped)
    return 0 if all(report and report.verification == "verified" for report in reports) else 4


def weakest_report(state: RunState) -> GateReport | None:
    """Returns the least verified gate report of the run's tasks. A step that is blocked counts too."""
    tasks = [task for task in state.tasks.values() if not task.discarded and (task.kind != "step" or task.blocked)]
    reports = [part.report for task in reversed(tasks) for part in _parts(state, task) if part.report]
    return max(reports, key=lambda report: list(VERIFICATION_LABELS).index(report.verification), default=None)


def _parts(state: RunState, task: TaskState) -> list[TaskState]:
    """Returns the task, or its steps while they hold its work: before it is gathered, or where `next` left a slice."""
    if state.status == "running" and not (task.changes and task.changes.files):
        return state.children_of(task) or [task]
    if state.status != "completed" or task.kind != "slice" or task.report:
        return [task]
    return [step for step in reversed(state.children_of(task)) if step.shipped] or [task]


def _last_shipped(state: RunState) -> Shipped | None:
    return max((task.shipped for task in state.deliverables if task.shipped), key=lambda done: done.at, default=None)


def _branch(state: RunState) -> str | None:
    """Returns the branch that holds what the target does not have."""
    for task in reversed(state.deliverables):
        if not task.shipped:
            return task.place.stack if task.stacked else task.place.branch
        if task.shipped.mode == "branch":
            return task.shipped.branch or task.place.branch
    places = {task.place.stack for task in state.tasks.values()}
    return next((done.branch for done in state.unmerged if done.commit and done.branch in places), None)


def changed_files(state: RunState) -> list[FileChange]:
    tasks = state.tasks.values() if state.is_talk or state.kind in _ONLY_JUDGED else state.deliverables
    return [file for task in tasks for part in _parts(state, task) if part.changes for file in part.changes.files]


def last_answer(state: RunState) -> str:
    """Returns what the model said after its last tool call."""
    parts: list[str] = []
    for entry in reversed(state.entries):
        if isinstance(entry, ModelEntry):
            if not entry.thinking:
                parts.append(entry.text)
        elif parts or isinstance(entry, UserEntry):
            break
    return "\n\n".join(reversed(parts))


def closing_lines(state: RunState) -> list[Line]:
    """Returns the five lines that end a run: files, verification, size, how to go back, and what to do next."""
    files, report = changed_files(state) or _discarded_files(state), weakest_report(state)
    paths = list(dict.fromkeys(file.path for file in files))
    size = f"+{sum(file.added for file in files):,} −{sum(file.removed for file in files):,}"
    unchanged = "only the plan, in .gsd/" if state.published else "no code"
    rows = {
        "Changed": [Span(first_few([one_line(path) for path in paths], _NAMED_FILES) or unchanged)],
        "Result": _result_line(report)
        if report
        else [VERIFICATION_LABELS["unverified"] if files else Span("nothing to check")],
        "Diff": [
            Span(f"{size} in {count(len(paths), 'file')} · {count(state.model_calls, 'call')} · {cost_text(state)}")
        ],
        "Rollback": [Span(_rollback(state))],
        "Next": [Span(one_line(_next_step(state), 600))],
    }
    return [[Span(f"{label:<10}", "muted"), *spans] for label, spans in rows.items()]


def _result_line(report: GateReport) -> Line:
    """Returns the gate's line, with the main doubt if that is what keeps the result from being verified."""
    if report.verification == "failed" or not report.doubts:
        return gate_line(report)
    return [*gate_line(report), Span(" · ", "muted"), Span(one_line(report.doubts[0], 160), "warn")]


def _discarded_files(state: RunState) -> list[FileChange]:
    tasks = state.tasks.values() if state.discarded else ()
    return [file for task in tasks if task.changes for file in task.changes.files]


def _rollback(state: RunState) -> str:
    if state.kind in _ONLY_JUDGED:
        return "This run only judged the change. Take it back with git."
    if state.pull_request:
        return "Close the pull request. Nothing has been merged."
    return str(NextStep("undo", state.id)) if _last_shipped(state) else "No code has shipped."


def _next_step(state: RunState) -> str:
    if state.discarded:
        kept = first_few(state.discarded.kept, 2)
        return f"It was discarded. Its work is kept as {kept}" if kept else "It was discarded."
    if state.status != "completed":
        if not state.next_step:
            return "Watch it with `forge-tui --continue`."
        if next_steps_in(state.next_step, state.id):
            return state.next_step
        return f"{state.next_step} (`{NextStep('resume', state.id)}`)"
    if state.kind in _ONLY_JUDGED:
        return "`forge-tui prove` judges the files as they are now."
    if state.undone:
        return "It has been undone. Undoing it again brings it back."
    if state.kind == "discuss" or (state.options.until in ("planned", "next") and not _is_milestone_finished(state)):
        return f"`{NextStep('auto')}` carries the milestone out, and `{NextStep('next')}` does one unit of it."
    if state.pull_request:
        return f"Review {state.pull_request.url}"
    if branch := _branch(state):
        return f"git merge {branch}"
    shipped = _last_shipped(state)
    if shipped and shipped.mode == "merge":
        return f"It is on {state.tasks[shipped.task].place.target}. Push when you are ready."
    return "Look it over, and commit." if shipped else "Nothing is left to do."


def _is_milestone_finished(state: RunState) -> bool:
    milestones = [task for task in state.tasks.values() if task.kind == "milestone"]
    return bool(milestones) and keys.of_task(milestones[-1].id, keys.MILESTONE_SUMMARY) in state.recorded
