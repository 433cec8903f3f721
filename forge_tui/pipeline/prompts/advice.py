"""What a unit should know before it begins: rules, troubles that recur, and skills. It rides in the unit's brief."""

from functools import lru_cache
from pathlib import Path

from forge_tui.base.errors import Pause
from forge_tui.base.text import head_and_tail, one_line
from forge_tui.base.threads import in_thread
from forge_tui.gsd.rules import read_rules
from forge_tui.gsd.tree.unit_documents import UnitDocuments
from forge_tui.history.blockers import Blocker, recurring_blockers, save_blocker
from forge_tui.journal.state import RunState, TaskState
from forge_tui.pipeline.context import RunContext
from forge_tui.pipeline.prompts.screenshots import screenshot_advice
from forge_tui.prefs.skills import Reader, Skill, load_skill, load_skills

_WORTH_A_WARNING = ("verification_failed", "review_blocked", "scope_drift", "merge_conflict", "environment")
_MOST_WARNINGS = 3
_MOST_PATHS = 50
_RULE_CHARACTERS = 12_000
_skills = lru_cache(maxsize=1)(load_skills)  # A run keeps its contracts, and has many briefs.


async def advice_for(run_context: RunContext, task: TaskState, request: str, reader: Reader = "executor") -> str:
    """Returns the rules, warnings and skills that apply to the task, or nothing."""
    paths, rules = _paths(run_context.run.state, task), await in_thread(read_rules, run_context.repo.root)
    parts = []
    if rules:
        listed = head_and_tail("\n".join(f"- {rule.text}" for rule in rules), _RULE_CHARACTERS)
        parts.append(f"The project's rules:\n{listed}")
    troubles = await in_thread(recurring_blockers, run_context.repo) if reader != "reviewer" else []
    settled = {rule.origin for rule in rules}
    likely = [
        trouble for trouble in troubles if trouble.id not in settled and trouble.resembles_task(task.title, paths)
    ]
    for trouble in likely[-_MOST_WARNINGS:]:
        warning = f"{len(trouble.blockers)} similar tasks were stopped by this: {trouble.text}"
        parts.append(warning)
        run_context.run.notice_once(f"{warning} To make a rule of it: forge-tui rules accept {trouble.id}")
    skills = await _skills_for(run_context, task, request, reader, paths)
    parts += [f"### Skill: {skill.name}\n{skill.prose}" for skill in skills]
    if reader == "executor":  # It takes the screenshots that a reviewer's skill needs.
        skills += await _skills_for(run_context, task, request, "reviewer", paths)
    if any(skill.terms.screenshots for skill in skills):
        scratch = run_context.run.folder / "scratch"
        parts.append(await in_thread(screenshot_advice, run_context.setup.contracts, reader, scratch))
    return "\n\n".join(filter(None, parts))


def remember_blocker(run_context: RunContext, task: TaskState, pause: Pause) -> None:
    """Saves to disk what stopped the task, to warn similar ones.

    A step's trouble is not its parent's as well, and waiting for a person is no trouble.
    """
    state = run_context.run.state
    unit = state.units.get(task.id)
    gave_up = unit and unit.result and unit.result.get("outcome") == "blocked"
    if any(step.blocked for step in state.children_of(task)) or not (gave_up or pause.cause in _WORTH_A_WARNING):
        return
    text = subject = one_line(pause.message, 400)
    failing = [verdict for verdict in task.report.checks if verdict.blocks] if task.report else []
    if failing and pause.cause == "verification_failed":
        names = ", ".join(name for name in failing[0].new_failures[:3] if name != failing[0].check.name)
        subject = names or failing[0].check.command or failing[0].check.name
        where = f" in {names}" if names else ""
        text = one_line(f"`{failing[0].check.command or subject}` kept failing{where}.", 400)
    save_blocker(
        run_context.repo,
        Blocker(
            f"{state.id}:{task.id}",
            task.title,
            _paths(run_context.run.state, task)[:_MOST_PATHS],
            pause.cause,
            text,
            subject,
        ),
    )


async def _skills_for(
    run_context: RunContext, task: TaskState, request: str, reader: Reader, paths: list[str]
) -> list[Skill]:
    skills, problems = await in_thread(_skills, run_context.setup.contracts)
    for problem in problems:
        run_context.run.notice_once(f"A skill is not in effect. {problem}")
    named = run_context.run.state.options.skill
    by_hand = [load_skill(run_context.setup.contracts, named)] if named else []

    def risk_in(root: Path) -> str:
        entry = UnitDocuments(root, task.parent).slice(task.name)
        return entry.risk if entry else ""

    risk = await run_context.read(risk_in) if task.kind == "slice" else ""
    return by_hand + [skill for skill in skills if skill.name != named and skill.fits(reader, request, paths, risk)]


def _paths(state: RunState, task: TaskState) -> list[str]:
    """Returns the files that the task has changed, and those that it is planned to."""
    steps = task.plan or []
    if task.kind == "step":
        siblings = state.tasks[task.parent].plan or []
        steps = [step for step in siblings if step.get("id") == task.name]
    changed = [file.path for file in task.changes.files] if task.changes else []
    return list(dict.fromkeys([*changed, *(path for step in steps for path in step.get("writes", ()))]))
