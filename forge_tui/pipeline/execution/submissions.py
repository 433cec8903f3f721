"""Reads from the run's state what a task's executors submitted, and how often the task was worked on."""

import msgspec

from forge_tui.agent.results import PlannedResult
from forge_tui.journal.state import RunState, TaskState


def submitted_result(state: RunState, task: TaskState) -> PlannedResult:
    """Returns what was submitted for the task and its finished steps, as one result."""
    steps = [step for step in state.children_of(task) if step.shipped]
    units = (state.units.get(name) for name in (*(step.id for step in steps), task.id))
    results = [msgspec.convert(unit.result | unit.submitted, PlannedResult) for unit in units if unit and unit.result]
    if task.plan is None and results:
        return results[0]
    return PlannedResult(
        outcome=results[-1].outcome if results else "done",
        summary="\n\n".join(result.summary for result in results if result.summary),
        body="\n\n".join(result.body for result in results if result.body),
        title=results[0].title if len(steps) == 1 and results else "",
        changed_tests=[changed for result in results for changed in result.changed_tests],
        criteria=[claim for result in results for claim in result.criteria],
        lessons=[lesson for result in results for lesson in result.lessons],
    )


def revision_of(state: RunState, task: TaskState) -> int:
    """Returns a number that grows whenever an agent has worked on the task, and not when it is only replayed."""
    unit = state.units.get(task.id)
    messages = len(unit.said) if unit else 0
    return messages + task.gathered
