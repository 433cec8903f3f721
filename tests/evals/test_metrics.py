import pytest

from forge_tui.evals.judging import TrialVerdict
from forge_tui.evals.metrics import calls_until, classify_failure
from forge_tui.evals.tasks import load_suite
from forge_tui.journal import events as ev
from forge_tui.journal.state import RunState, TaskState, ToolCallEntry

(TASK,) = load_suite(["wisp-head"])
BOTH = ["wisp/app.py", "wisp/routing.py"]
NO_BETTER, BETTER, BROKE_TESTS = (
    TrialVerdict(4, 9),
    TrialVerdict(8, 9, advanced=True),
    TrialVerdict(7, 9, "", True, unchecked=True),
)


def used(tool, failed=False, **arguments):
    return ToolCallEntry(tool, "id", arguments, finished=ev.ToolFinished("unit", "id", "", failed))


def trajectory(changed, cause=None, calls=(), stage="execute"):
    changes = ev.TreeChanged("task", "tree", [ev.FileChange(path) for path in changed])
    task = TaskState("task", "", ev.TaskLocation("", ""), [], changes=changes, stage=stage)
    entries = [used("read_file", path="wisp/app.py"), *calls]
    status = "paused" if cause else "completed"
    return RunState(status=status, cause=cause, tasks={"task": task}, entries=entries)


@pytest.mark.parametrize(
    ("failure", "run", "verdict"),
    [
        ("environment", trajectory([], "environment"), NO_BETTER),
        ("budget", trajectory(BOTH, "budget_exhausted"), BETTER),
        ("tool", trajectory([], "agent_error", [used("edit_file", True)] * 3), NO_BETTER),
        ("localisation", trajectory(["wisp/static.py"]), NO_BETTER),
        ("verification", trajectory(BOTH), BROKE_TESTS),
        ("planning", trajectory(BOTH[:1]), BETTER),
        ("planning", trajectory(BOTH, "agent_error", [used("run_command", True)] * 8), NO_BETTER),
        ("planning", trajectory([], "review_blocked", stage="check_plan"), NO_BETTER),
        ("understanding", trajectory(BOTH), NO_BETTER),
        ("understanding", trajectory([], "needs_user_decision"), NO_BETTER),
        ("code", trajectory(BOTH), BETTER),
        ("code", trajectory(BOTH, "verification_failed"), BROKE_TESTS),
    ],
)
def test_failures_are_classed(failure, run, verdict):
    assert classify_failure(TASK, run, verdict) == failure


def test_a_file_is_found_by_any_spelling_of_its_path_but_not_by_a_longer_name():
    calls = [used("read_file", path="old_wisp/routing.py"), used("run_command", command="cat './wisp/routing.py';")]
    assert calls_until(trajectory([], calls=calls), ["wisp/routing.py"]) == 3
    assert calls_until(trajectory([], calls=calls), ["wisp/static.py"]) is None
