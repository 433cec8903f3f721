"""What a finished task leaves in `.gsd/`. These return `{path from the root: text}` and write nothing."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from forge_tui.base.task_id import TaskId
from forge_tui.base.text import one_line, printable
from forge_tui.gsd.ids import Dialect, format_timestamp
from forge_tui.gsd.markdown.frontmatter import render
from forge_tui.gsd.tree.folder_index import LOOSE_TASKS

Evidence = Sequence[tuple[str, int | None]]  # Each command, and its exit code if it ran to its end.
_PASSED: dict[Dialect, str] = {"forge": "pass", "gsd2": "passed"}


def task_records(
    root: Path,
    task_id: str,
    *,
    title: str,
    request: str,
    run_id: str,
    checks: Sequence[str],
    summary: str,
    verification: str,
    evidence: Evidence,
    files: Sequence[str],
    item: str | None = None,
) -> dict[str, str]:
    """Returns a loose task's BRIEF and SUMMARY. Only Forge has loose tasks, so they take its form in every folder.

    A BRIEF that is already there may have been edited by hand, and is left alone.
    """
    stem = f"{LOOSE_TASKS}/{task_id}/{task_id}"
    fields = {"id": task_id, "run": run_id, **({"item": item} if item else {})}
    brief = f"{_heading(task_id, title)}## Request\n\n{printable(request).strip()}\n"
    records = {f"{stem}-BRIEF.md": render({**fields, "verify": list(checks)}, brief, sort=False)}
    return {
        **{path: text for path, text in records.items() if not (root / path).exists()},
        f"{stem}-SUMMARY.md": summary_text(fields, title, summary, verification, evidence=evidence, files=files),
    }


def summary_text(
    identity: Mapping[str, str],
    title: str,
    summary: str,
    verification: str,
    *,
    evidence: Evidence = (),
    files: Sequence[str] = (),
    dialect: Dialect = "forge",
) -> str:
    """Returns a SUMMARY.

    `identity` opens the frontmatter, and has at least `id`. Only verified work is said to have passed.
    """
    result = {"verified": _PASSED[dialect], "failed": "fail"}.get(verification, verification)
    fields: dict[str, object] = {
        **identity,
        "key_files": list(files),
        "verification": verification,
        "verification_result": result,
        "completed_at": format_timestamp(),
    }
    if dialect == "forge":
        fields["verification_evidence"] = [
            {"command": command, "exit_code": code, "matched_line": ""}
            for command, code in evidence
            if code is not None
        ]
    else:
        fields["blocker_discovered"] = False
    account = printable(summary).strip() or one_line(title)
    outcomes = [f"- {one_line(command, 500)}: {_outcome(code)}\n" for command, code in evidence]
    headline = one_line(account.partition("\n")[0].replace("**", ""), 200)
    body = (
        f"{_heading(identity['id'], title)}**{headline}**\n\n"
        f"## What Happened\n\n{account}\n\n"
        f"## Verification\n\nResult: {verification}.\n"
    )
    if outcomes:
        body += "\n" + "".join(outcomes)
    return render(fields, body, sort=False)


def continue_text(
    key: str, done: Mapping[str, str], remaining: Mapping[str, str], decisions: Sequence[str], next_action: str
) -> str:
    """Returns the note from which a person or a fresh unit can carry on. `done` and `remaining` are titles by ID."""
    task_id = TaskId.parse(key)
    milestone, slice_id = task_id.root, "/".join(task_id.below_root)
    fields = {"milestone": milestone, "slice": slice_id, "task": next(iter(remaining), "")}
    progress = {"step": len(done), "total_steps": len(done) + len(remaining), "saved_at": format_timestamp()}
    parts = {
        "Completed Work": [f"{name}: {title}" for name, title in done.items()],
        "Remaining Work": [f"{name}: {title}" for name, title in remaining.items()],
        "Decisions Made": decisions,
    }
    body = "".join(
        f"## {heading}\n\n" + ("".join(f"- {one_line(item, 500)}\n" for item in items) or "None.\n") + "\n"
        for heading, items in parts.items()
    )
    return render({**fields, **progress}, f"{body}## Next Action\n\n{printable(next_action).strip()}\n", sort=False)


def _heading(name: str, title: str) -> str:
    return f"# {name}: {one_line(title)}\n\n"


def _outcome(exit_code: int | None) -> str:
    return "no result" if exit_code is None else f"exit code {exit_code}"
