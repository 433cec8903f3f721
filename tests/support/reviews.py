"""Planned tasks and one-slice milestones, with no more ceremony than a test of their judging needs."""

from tests.support.forge import call
from tests.support.milestone_story import APPROVE, does, submit, task

__all__ = ["APPROVE", "FOLDER", "SLICE", "does", "medium", "one_slice", "rejects", "submit", "task", "told"]

FOLDER = ".gsd/milestones/M001/slices/S01"
SLICE = {
    ".gsd/milestones/M001/M001-ROADMAP.md": (
        "# M001: Manners\n\n## Slices\n\n- [ ] **S01: Greet** `risk:high` `depends:[]`\n"
        "  > After this: You are greeted.\n  - Criterion: The greeting is friendly\n"
    )
}


def medium(*steps, **roles):
    """The script of a loose task. Without `steps` it has one, which writes hello.txt."""
    planned = steps or [task("Say hello", "hello.txt", "hello")]
    script = {"planner": [submit(tasks=list(planned))], "reviewer": APPROVE, "validator": APPROVE}
    return {**roles} | {key: replies for key, replies in script.items() if key not in roles}


def one_slice(**roles):
    return medium(**dict.fromkeys(("spec_reviewer", "quality_reviewer"), APPROVE) | roles)


def rejects(*texts, **more):
    findings = [{"text": text, "path": "hello.txt", "line": 1, "severity": "blocking"} for text in texts]
    return [call("submit", verdict="reject", findings=findings, **more)]


def told(state, role):
    """All that the role's conversations were told, one text for each."""
    units = [unit for unit in state.units.values() if unit.started.role == role]
    return ["\n".join(message.text for message in unit.said) for unit in units]
