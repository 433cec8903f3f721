"""What a task promised: for its reviewers, and for whoever tries its demo."""

import re
from functools import partial
from pathlib import Path
from typing import NamedTuple

from forge_tui.gsd.frontmatter import parse
from forge_tui.gsd.outline import read_outline
from forge_tui.gsd.papers import Papers
from forge_tui.gsd.plans import LockedTest
from forge_tui.gsd.prose import section
from forge_tui.pipeline.job import Job
from forge_tui.pipeline.locks import locks_of

_PROMISE = re.compile(r"^[ >*-]*(goal|demo|after this|criterion)\**:\** *(.+)", re.IGNORECASE | re.MULTILINE)


class Criteria(NamedTuple):
    truths: list[str]  # Of its steps.
    scenarios: list[LockedTest]
    demo: str = ""
    agreed: tuple[str, ...] = ()  # The roadmap's.
    scope: str = ""  # Of the whole milestone.
    decisions: str = ""


async def criteria_of(job: Job) -> Criteria:
    truths = [truth for step in job.plan for truth in step.must_haves.truths]
    criteria = Criteria(truths, [test for lock in locks_of(job).values() for test in lock.tests])
    return await job.crew.read(partial(_with_files, criteria, job.task.id)) if job.task.kind == "slice" else criteria


def _with_files(criteria: Criteria, key: str, root: Path) -> Criteria:
    """The files also know of tasks that were done before this run, or under an earlier plan."""
    milestone, _, name = key.partition("/")
    papers = Papers(root, milestone)
    plan = papers.text("PLAN", name)
    tasks = (parse(papers.text("PLAN", name, entry.id)).fields for entry in read_outline(plan, "T"))
    truths = [truth for task in tasks for block in task.rows("must_haves") for truth in block.texts("truths")]
    found = [(label.lower(), words.strip()) for label, words in _PROMISE.findall(f"{papers.slice_goal(name)}\n{plan}")]
    first = dict(reversed(found))
    return Criteria(
        list(dict.fromkeys([*truths, *criteria.truths])),
        criteria.scenarios,
        first.get("after this") or first.get("demo") or first.get("goal", ""),
        tuple(words for label, words in found if label == "criterion"),
        papers.body("SCOPE"),
        section(papers.body("CONTEXT"), r".*\bDecisions"),
    )
