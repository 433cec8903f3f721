"""How a run ended, for scripts and for people."""

from forge_tui.base.lines import Line, Span, paragraph
from forge_tui.base.text import count, one_line, printable
from forge_tui.runs.state import Prose, RunState, Said, Task
from forge_tui.runs.wording import VERIFICATION, gate_line, money

_NAMED_FILES = 6


def result_of(state: RunState) -> dict[str, object]:
    task = state.task
    report, shipped = (task.report, task.shipped) if task else (None, None)
    has_branch = task and task.place.branch and (not shipped or shipped.mode == "branch")
    return {
        "run_id": state.id,
        "kind": state.kind,
        "request": state.request,
        "status": state.status,
        "cause": state.cause,
        "message": state.message or None,
        "next_step": state.next_step or None,
        "verification": report.verification if report else "unverified",
        "shipped": shipped.mode if shipped else None,
        "branch": task.place.branch if task and has_branch else None,
        "commit": shipped.commit if shipped and shipped.mode != "apply" else None,
        "changed_files": [file.path for file in task.changes.files] if task and task.changes else [],
        "cost_usd": None if state.unpriced_tokens else round(state.cost, 6),
        "model_calls": state.model_calls,
        "started_at": state.started_at,
        "evidence": report,
        "answer": last_answer(state) if state.kind != "task" else None,
    }


def exit_code(state: RunState) -> int:
    if state.status != "completed":
        return 3 if state.status == "paused" else 1
    report = state.task.report if state.task else None
    return 0 if state.kind != "task" or (report and report.verification == "verified") else 4


def last_answer(state: RunState) -> str:
    """What the model said after its last tool call."""
    parts: list[str] = []
    for entry in reversed(state.entries):
        if isinstance(entry, Prose):
            parts += [] if entry.thinking else [entry.text]
        elif parts or isinstance(entry, Said):
            break
    return "\n\n".join(reversed(parts))


def closing_lines(state: RunState) -> list[Line]:
    """The five lines that end a task: files, verification, size, how to go back, and what to do next."""
    task = state.task
    if not task:
        return paragraph(printable(state.next_step))
    files = task.changes.files if task.changes else []
    names = ", ".join(one_line(file.path) for file in files[:_NAMED_FILES])
    more = f" and {len(files) - _NAMED_FILES:,} more" if len(files) > _NAMED_FILES else ""
    size = f"+{sum(file.added for file in files):,} −{sum(file.removed for file in files):,}"
    rollback, next_step = _ways_on(state, task)
    rows = {
        "Changed": [Span(names + more or "nothing")],
        "Result": gate_line(task.report) if task.report else [VERIFICATION["unverified"]],
        "Diff": [Span(f"{size} in {count(len(files), 'file')} · {count(state.model_calls, 'call')} · {money(state)}")],
        "Rollback": [Span(rollback)],
        "Next": [Span(one_line(next_step, 600))],
    }
    return [[Span(f"{label:<10}", "muted"), *spans] for label, spans in rows.items()]


def _ways_on(state: RunState, task: Task) -> tuple[str, str]:
    if not task.shipped:
        return "Nothing has shipped.", state.next_step or "Watch it with `forge-tui --continue`."
    commit, branch = task.shipped.commit[:10], task.place.branch
    return {
        "merge": (f"git revert {commit}", f"It is on {task.place.target}. Push when you are ready."),
        "apply": (
            f"git show --binary {commit} -- ':/' ':(top,exclude).gsd' | git apply -R",
            "Look it over, and commit.",
        ),
        "branch": (f"git branch -D {branch}", f"git merge {branch}"),
    }[task.shipped.mode]
