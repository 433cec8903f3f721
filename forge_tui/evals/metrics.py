"""What a run's journal says about it, and why it failed."""

import re

from forge_tui.evals.judging import TrialVerdict
from forge_tui.evals.store import FailureKind, Trial, TrialOutcome
from forge_tui.evals.tasks import EvalTask
from forge_tui.history.index import PastRun, summarise_run
from forge_tui.journal import events as ev
from forge_tui.journal.file import JOURNAL_FILE
from forge_tui.journal.state import RunState, ToolCallEntry

TRANSCRIPT = "transcript.txt"
_LAST_CALLS = 4
_WORD = re.compile(r"""[^\s"';|&<>]+""")


def calls_of(state: RunState) -> list[ToolCallEntry]:
    """Returns the tool calls of every unit. Of every unit. Handing in a result is not a use of a tool."""
    return [entry for entry in state.entries if isinstance(entry, ToolCallEntry) and entry.tool != "submit"]


def calls_until(state: RunState, paths: list[str]) -> int | None:
    """Returns how many calls it took to open or edit one of these, by a file tool or by a command."""
    for number, call in enumerate(calls_of(state), 1):
        words = _WORD.findall(f"{call.arguments.get('path', '')} {call.arguments.get('command', '')}")
        if any(f"/{word}".endswith(f"/{path}") for word in words for path in paths):
            return number
    return None


def _changed(state: RunState) -> set[str]:
    """Returns the paths that a run changed. Until the steps of a plan have been gathered, only they have changes."""
    tasks = [state.task] if state.task and state.status == "completed" else state.tasks.values()
    return {file.path for task in tasks if task.changes for file in task.changes.files}


def measure(
    trial: Trial, task: EvalTask, run: PastRun, verdict: TrialVerdict, charged: float, place: str
) -> TrialOutcome:
    state = run.state
    replies = [event for event in run.events if isinstance(event, ev.ModelReplied)]
    read = {
        path for call in calls_of(state) if call.tool == "read_file" and call.finished for path in call.finished.seen
    }
    report = state.task.report if state.task else None
    is_done = state.status == "completed"
    return TrialOutcome(
        **trial._asdict(),
        kind=task.kind,
        success=verdict.success,
        tests_passed=verdict.passed,
        tests_total=verdict.total,
        false_done=is_done and not verdict.success,
        steps=state.model_calls,
        tool_calls=len(calls_of(state)),
        calls_to_right_file=calls_until(state, task.right_files),
        files_read=len(read),
        files_changed=len(_changed(state)),
        tokens=sum(reply.usage.total for reply in replies),
        cost_usd=None if state.unpriced_tokens else round(state.cost, 6),
        seconds=round(summarise_run(run).seconds, 2),
        gate_attempts=sum(bool(gate.checks) for judged in state.tasks.values() for gate in judged.gates),
        interventions=len(state.answers) + (not is_done),
        stop_reason=state.cause or state.status,
        verification=report.verification if report else "unverified",
        failure=None if verdict.success else classify_failure(task, state, verdict),
        detail=" ".join(filter(None, [state.message, verdict.detail])),
        served_by=sorted({reply.model for reply in replies}),
        charged_usd=round(charged, 6),
        transcript=f"{place}/{TRANSCRIPT}",
        journal=f"{place}/{JOURNAL_FILE}",
    )


def classify_failure(task: EvalTask, state: RunState, verdict: TrialVerdict) -> FailureKind:
    """Returns the first kind of failure that fits. It is a guide to which transcripts to read, not a diagnosis."""
    right, changed = set(task.right_files), _changed(state)
    is_done, edits_code = state.status == "completed", task.kind not in ("ask", "tests")
    # A command that fails is news about the code, not trouble with a tool.
    failures = [call.finished.failed for call in calls_of(state) if call.finished and call.tool != "run_command"]
    last = failures[-_LAST_CALLS:]
    looked = calls_until(state, task.right_files) is not None or bool(right & changed)
    is_lost = bool(right) and (not looked or (edits_code and bool(changed) and not right & changed))
    never_began = bool(state.task and state.task.stage in ("plan", "check_plan"))
    rules: dict[FailureKind, bool] = {
        "environment": state.cause == "environment" or state.status == "failed",
        "budget": state.cause == "budget_exhausted",
        "tool": sum(last) * 2 > len(last) and not verdict.advanced,
        "localisation": is_lost and not never_began,
        "verification": is_done and verdict.unchecked,
        "planning": never_began
        or state.cause in ("agent_error", "scope_drift")
        or (edits_code and verdict.advanced and not right <= changed),
        "understanding": not verdict.advanced and state.cause not in ("verification_failed", "review_blocked"),
    }
    return next((failure for failure, holds in rules.items() if holds), "code")
