"""What a task promised: for its reviewers, and for whoever tries its demo."""

import re
from functools import partial
from pathlib import Path
from typing import NamedTuple

from forge_tui.base.task_id import TaskId
from forge_tui.gsd.markdown.frontmatter import parse
from forge_tui.gsd.markdown.writing import find_section
from forge_tui.gsd.plans.model import LockedTest
from forge_tui.gsd.tree.outline import read_outline
from forge_tui.gsd.tree.unit_documents import UnitDocuments
from forge_tui.pipeline.execution.locked_tests import locked_tests_of
from forge_tui.pipeline.task import TaskRunner

PROMISE = re.compile(r"^[ >*-]*(goal|demo|after this|criterion)\**:\** *(.+)", re.IGNORECASE | re.MULTILINE)


class AcceptanceCriteria(NamedTuple):
    """What must be true of a finished task, from its plan and its roadmap."""

    truths: list[str]  # Of its steps.
    scenarios: list[LockedTest]
    demo: str = ""
    agreed: tuple[str, ...] = ()  # The roadmap's.
    scope: str = ""  # Of the whole milestone.
    decisions: str = ""


async def criteria_of(runner: TaskRunner) -> AcceptanceCriteria:
    truths = [truth for step in runner.assignment.plan for truth in step.must_haves.truths]
    criteria = AcceptanceCriteria(
        truths, [test for lock in locked_tests_of(runner.run.state, runner.task).values() for test in lock.tests]
    )
    return (
        await runner.run_context.read(partial(_with_files, criteria, runner.task.path))
        if runner.strategy.is_on_roadmap
        else criteria
    )


def _with_files(criteria: AcceptanceCriteria, task_id: TaskId, root: Path) -> AcceptanceCriteria:
    """Returns the criteria with those of the slice's files in `.gsd/`.

    The files also know of tasks that were done before this run, or under an earlier plan.
    """
    milestone, name = task_id.root, task_id.name
    documents = UnitDocuments(root, milestone)
    plan = documents.text("PLAN", name)
    tasks = (parse(documents.text("PLAN", name, entry.id)).fields for entry in read_outline(plan, "T"))
    truths = [truth for task in tasks for block in task.rows("must_haves") for truth in block.texts("truths")]
    found = [
        (label.lower(), words.strip()) for label, words in PROMISE.findall(f"{documents.slice_goal(name)}\n{plan}")
    ]
    first = dict(reversed(found))
    return AcceptanceCriteria(
        list(dict.fromkeys([*truths, *criteria.truths])),
        criteria.scenarios,
        first.get("after this") or first.get("demo") or first.get("goal", ""),
        tuple(words for label, words in found if label == "criterion"),
        documents.body("SCOPE"),
        find_section(documents.body("CONTEXT"), r".*\bDecisions"),
    )
