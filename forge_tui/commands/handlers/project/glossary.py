"""The product's own words, for `explain`."""

from forge_tui.base.errors import Cause
from forge_tui.journal.evidence import Verification

CAUSES: dict[Cause, str] = {
    "verification_failed": "The run paused because the checks still fail after its last repair.",
    "review_blocked": "The run paused because a reviewer rejected the change.",
    "scope_drift": "The run paused because the change strayed from what was planned.",
    "needs_user_decision": "The run paused at a question or an approval that only a person can answer.",
    "agent_error": "The run paused because the model could not be reached, or could not finish its unit.",
    "budget_exhausted": "The run paused at its spend cap. `resume --budget USD` raises the cap.",
    "merge_conflict": "The run paused because its change no longer fits on the target branch.",
    "environment": "The run paused because something it needs is missing here, or because it was interrupted.",
}

LEVELS: dict[Verification, str] = {
    "verified": "Tests ran on this very tree, none was weakened and none newly fails; either all of them pass, or "
    "some went from failing to passing.",
    "partially_verified": "Nothing newly fails, but the evidence has a gap: a check could not run, only lint ran, "
    "changed tests wait for a person, or old failures remain and no test turned green.",
    "unverified": "No check could run, or the task was recorded by hand.",
    "failed": "A check fails, or tests were weakened.",
}

WORDS = {
    "milestone": "A goal. Its ROADMAP lists its slices, and it is done once it has a SUMMARY.",
    "slice": "A part of a milestone that can be shown working, and merged, by itself.",
    "task": "A step that one conversation can finish. It is done when it is ticked or has a SUMMARY.",
    "loose_task": "A task outside any milestone, kept in .gsd/tasks/.",
    "unit": "One role's conversation about one milestone, slice or task. It starts with a fresh context.",
    "role": "Who does a unit, such as the executor. A contract sets its prompt, tools and model tier.",
    "contract": "A Markdown file with prose for the model and a YAML block for the runtime. A file of the same name "
    "in .gsd/contracts/ overrides it, once trusted.",
    "route": "How much process a request gets. The small route is execute, gate, ship.",
    "check": "A command whose exit code and report count as evidence: tests, lint, types, build or audit.",
    "gate": "All of a task's checks, run by forge-tui itself on the exact files that would be committed.",
    "baseline": "The checks' results before the task began, so that old failures are told from new ones.",
    "inherited": "A failure that the baseline already had. It is shown, and does not block.",
    "flaky": "A test that failed and then passed on the same files.",
    "weakened": "A test that is gone, skipped, no longer reached, or passes only as the task edited it.",
    "proof": "The tests that fail on the starting code and pass with the change.",
    "repair": "Another turn for the executor after the gate has failed. Their number is capped.",
    "run": "Everything that follows from one command. It can be shown again and resumed.",
    "journal": "A run's events, appended one to a line. Everything shown about a run comes from it.",
    "ship": "To hand over a finished change: merge it, apply it to your working files, or leave it on a branch.",
    "worktree": "The separate checkout in which a task works, so that your own files stay as they are.",
    "sandbox": "The system's confinement of commands: writes only in the worktree, no outside network, no secrets.",
    "trust": "Your consent to the commands, rules and contracts that a repository's configuration names.",
    "ledger": "One entry for each finished milestone or loose task, in .gsd/ledger/.",
    "decision": "A choice that was made, with its reason, in .gsd/decisions/ or DECISIONS.md.",
    "memory": "A fact about the project that is worth keeping, in .gsd/memory/. It fades unless it is used.",
    "backlog": "Work that is noted and not yet planned, one file to an item in .gsd/items/.",
    "fragment": "One unit's part of the ledger, decisions or memory. Separate files let branches merge cleanly.",
    "projection": "LEDGER.md, DECISIONS.md or AUTO-MEMORY.md as rebuilt from fragments. Git ignores them.",
    "dialect": "Whose conventions a .gsd folder follows, GSD-2's or Forge Agent's. forge-tui keeps to them.",
}

# By the end of a file's name.
FILES = {
    "ROADMAP.MD": "A milestone's list of slices, with their risk and dependencies.",
    "PLAN.MD": "What a slice or a task is to do. A slice's plan lists its tasks.",
    "SUMMARY.MD": "What was done. That it exists marks its milestone, slice or task as done.",
    "BRIEF.MD": "The request that a loose task began with, and its checks.",
    "EVIDENCE.MD": "What a person gave as the reason for `forge-tui record`.",
    "CONTEXT.MD": "What was discussed and decided before planning.",
    "RESEARCH.MD": "What was found out about the code before planning.",
    "UAT.MD": "Steps by which a person can try a slice.",
    "CONTINUE.MD": "Where interrupted work stood, and what comes next.",
    "STATE.MD": "Another tool's note of what is active. It is only a hint; the plan files decide.",
    "PROJECT.MD": "What the project is.",
    "REQUIREMENTS.MD": "What the project has to do.",
    "KNOWLEDGE.MD": "Free notes. They are not counted as memories.",
    "LEDGER.MD": WORDS["ledger"],
    "DECISIONS.MD": WORDS["decision"],
    "AUTO-MEMORY.MD": WORDS["memory"],
    ".GSD": "The project's plans, summaries, decisions, memories, backlog and preferences.",
    "/MILESTONES": WORDS["milestone"],
    ".GSD/TASKS": WORDS["loose_task"],
    "/ITEMS": WORDS["backlog"],
    ".JSONC": "Preferences. `forge-tui prefs` shows which values are in force.",
}
