"""What the executor is told when the gate fails."""

from forge_tui.base.text import head_and_tail, printable
from forge_tui.journal.evidence import CheckVerdict, GateReport

_MOST_NAMES = 30
_MOST_INHERITED = 5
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
        parts.append(f"These failed before you began and do not block:\n{_listed(inherited, _MOST_INHERITED)}")
    return "\n\n".join([*parts, *report.remarks, "Fix the cause, then submit again."])


def _failure(verdict: CheckVerdict) -> str:
    check = verdict.check
    subject = f"`{check.command}`" if check.command else f"The {check.name} check"
    failures = verdict.new_failures + (verdict.inherited if check.required else [])
    lines = [
        f"{subject}{f' in {check.folder}' if check.folder else ''} did not pass. {verdict.reason}".strip(),
        _listed(failures),
        head_and_tail(_news(verdict), _MOST_OUTPUT).strip(),
    ]
    return "\n".join(filter(None, lines))


def _news(verdict: CheckVerdict) -> str:
    """Of a linter's output, the lines that give the new findings their places, if there are old ones to bury them."""
    output = printable(verdict.output)
    if verdict.check.kind == "tests" or verdict.check.required or not verdict.inherited:
        return output
    findings = [finding.split(": ", 1) for finding in verdict.new_failures[:_MOST_NAMES]]
    lines = [line for line in output.splitlines() if any(all(part in line for part in parts) for parts in findings)]
    return "\n".join(lines) or output


def _listed(names: list[str], most: int = _MOST_NAMES) -> str:
    more = [f"and {len(names) - most:,} more"] if len(names) > most else []
    return "\n".join(f"- {name}" for name in names[:most] + more)
