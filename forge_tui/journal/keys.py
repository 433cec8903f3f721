"""The keys under which a journal remembers results, records and answers.

They are a stored format: with another spelling, a resumed run would pay or ask for the same thing again. Results and
records belong to a task, and are stored under `of_task(task, key)`. So are the ids of most questions.
"""

import zlib

# Results. A role's draft or findings are also recorded under the same key.
TRIAGE = "triage"
BRAINSTORM = "brainstorm"
SCOPE = "scope"
DISCUSSION = "discuss"
ROADMAP = "roadmap"
PLANNERS = ("planner_a", "planner_b")
PLANNER_DISPUTE = "dispute"
PLANNER_RULING = "ruling"
EPIC_SPLIT = "split"
EPIC_MILESTONES = "milestones"
RESEARCH = "research"
LOCKED_TESTS = "lock"
OVERRULINGS = "overrulings"
REVIEW_HISTORY = "hearings"
INTEGRATION_PASSED = "integrated"

# Records. A document such as `SCOPE` is recorded under its kind.
DEMO_SCRIPT = "demo"
STEP_SUMMARY = "summary"
MILESTONE_SUMMARY = "learn"
BACKLOG_ITEM = "item"


def of_task(task_id: str, key: str) -> str:
    return f"{task_id}:{key}"


def plan(version: int, replan_reason: str) -> str:
    """Returns the key of one version of a task's plan. A new reason to replan starts another."""
    if not replan_reason:
        return f"plan {version}"
    return f"plan {version} {zlib.crc32(replan_reason.encode(errors='replace')):08x}"


def plan_check(plan_key: str) -> str:
    return f"{plan_key} checked"


def plan_correction(plan_key: str) -> str:
    return f"{plan_key} corrected"


def approved(draft_key: str) -> str:
    return f"{draft_key} approved"


def approval_round(draft_key: str, number: int) -> str:
    return f"{draft_key} {number}"


def validation(round_key: str) -> str:
    return f"{round_key} validated"


def revision(round_key: str) -> str:
    return f"{round_key} revised"


def roadmap_change(steers: int) -> str:
    return f"roadmap change {steers}"


def debate(number: int) -> str:
    return f"debate {number}"


def discussion_question(number: int) -> str:
    return f"discuss {number}"


def demo(task_revision: int) -> str:
    return f"demo {task_revision}"


def empty_change(task_revision: int) -> str:
    return f"empty {task_revision}"


def changed_tests(digest: str) -> str:
    return f"tests {digest}"


def review(role: str, task_revision: int) -> str:
    return f"{role} {task_revision}"


def change_review(tree: str) -> str:
    return f"review of {tree}"


def defence(review_key: str) -> str:
    return f"{review_key} defended"


def answer_to_defence(review_key: str) -> str:
    return f"{review_key} answered"


def disputed_finding(review_key: str, index: int) -> str:
    return f"{review_key} {index}"


def review_record(rounds: int) -> str:
    return f"review {rounds}"


def review_backlog(rounds: int) -> str:
    return f"review {rounds} backlog"


def integration_review(pauses: int) -> str:
    return f"integration {pauses}"


def slice_summary(tree: str, verification: str) -> str:
    return f"summary {tree} {verification}"


def ship_question(task_id: str, gates: int, pauses: int, edits: int) -> str:
    """Returns the id of a ship offer. `edits` counts the answers `edit` that changed nothing."""
    return f"ship:{task_id}:{gates}:{pauses}" + "+" * edits


def failed_gate_question(revision: int, digest: str) -> str:
    return f"failed gate {revision} {digest}"


def conflict_question(task_id: str, pauses: int, digest: str) -> str:
    return f"conflict:{task_id}:{pauses}:{digest}"


def trust_question(digest: str) -> str:
    return f"trust:{digest}"


def mcp_trust_question(digests: list[str]) -> str:
    return f"trust:mcp:{' '.join(digests)}"


def calibration_question(offer: str, pauses: int) -> str:
    return f"calibration:{offer}:{pauses}"


def provider_question(pauses: int) -> str:
    return f"engine:{pauses}"
