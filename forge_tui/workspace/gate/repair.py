"""What the executor is told when the gate fails."""

from forge_tui.base.text import head_and_tail, printable
from forge_tui.runs.evidence import CheckVerdict, GateReport

_MOST_NAMES = 30
_MOST_OUTPUT = 8000


def repair_message(report: GateReport) -> str:
    parts = ["The gate ran the checks on a clean checkout of your change, without ignored files, and it did not pass."]
    parts += [_failure(verdict) for verdict in report.checks if verdict.blocks]
    if weakened := [f"{test.test}: {test.how}" for test in report.weakened if not test.reason and not test.accepted]:
        parts.append(
            f"These were weakened:\n{_listed(weakened)}\n"
            "Put them back as they were and fix the code. Only if the request itself calls for such a change, keep it, "
            "and name the test or its file with the reason in `changed_tests` when you submit. A person will judge it."
        )
    if inherited := [name for verdict in report.checks if not verdict.check.required for name in verdict.inherited]:
        parts.append(f"These failed before you began and do not block:\n{_listed(inherited)}")
    return "\n\n".join([*parts, *report.notes, "Fix the cause, then submit again."])


def _failure(verdict: CheckVerdict) -> str:
    check = verdict.check
    subject = f"`{check.command}`" if check.command else f"The {check.name} check"
    failures = verdict.new_failures + (verdict.inherited if check.required else [])
    lines = [
        f"{subject}{f' in {check.folder}' if check.folder else ''} did not pass. {verdict.reason}".strip(),
        _listed(failures),
        head_and_tail(printable(verdict.output), _MOST_OUTPUT).strip(),
    ]
    return "\n".join(filter(None, lines))


def _listed(names: list[str]) -> str:
    more = [f"and {len(names) - _MOST_NAMES:,} more"] if len(names) > _MOST_NAMES else []
    return "\n".join(f"- {name}" for name in names[:_MOST_NAMES] + more)
