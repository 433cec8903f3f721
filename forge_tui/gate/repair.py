"""What whoever made the change is told: what blocks it, what failed before, and what could not run."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from forge_tui.base.text import count, first_few, head_and_tail, one_line, printable
from forge_tui.ecosystems.runners.findings import with_places
from forge_tui.journal.evidence import CheckVerdict, GateReport

_MOST_NAMES = 30
_MOST_OLD = 5
_MOST_OUTPUT = 8000


def repair_message(report: GateReport) -> str:
    """Returns what has to be mended, with each distinct error once."""
    parts = ["The gate ran the checks on a clean checkout of your change, without ignored files, and it did not pass."]
    parts += [_failure(verdict) for verdict in report.checks if verdict.blocks]
    if weakened := [f"{test.test}: {test.how}" for test in report.weakened if test.blocks]:
        parts.append(
            f"These were weakened:\n{_listed(weakened)}\n"
            "Put them back as they were and fix the code. Only if the request itself calls for such a change, keep it, "
            "and name the test or its file with the reason in `changed_tests` when you submit. A person will judge it."
        )
    parts.append(standing_facts(report.checks))
    if report.remarks:
        parts.append(f"The user is also told these, which do not block:\n{_listed(report.remarks)}")
    return "\n\n".join(filter(None, [*parts, "Fix the cause, then submit again."]))


def standing_facts(verdicts: Sequence[CheckVerdict]) -> str:
    """Returns what fails or cannot run through no fault of the change, or nothing."""
    old = [
        line
        for verdict in verdicts
        if not verdict.check.required
        for line in _by_error(verdict.inherited, verdict.errors)
    ]
    lacks = {test: f"it needs {lack}" for verdict in verdicts for test, lack in verdict.not_run.items()}
    parts = []
    if old:
        parts.append(f"These failed before you began and do not block:\n{_listed(old, _MOST_OLD)}")
    if lacks:
        not_run = _listed(_by_error(list(lacks), lacks), _MOST_OLD)
        parts.append(f"The sandbox keeps these from running. Do not try to repair or work around them:\n{not_run}")
    return "\n\n".join(parts)


def _failure(verdict: CheckVerdict) -> str:
    check = verdict.check
    subject = f"`{check.command}`" if check.command else f"The {check.name} check"
    place = f" in {check.folder}" if check.folder else ""
    failures = verdict.new_failures + (verdict.inherited if check.required else [])
    errors = _by_error(failures, verdict.errors)
    # The runner's output gives an error again for each test that has it, and has the old failures too.
    has_noise = len(errors) < len(failures) or bool(verdict.not_run or (verdict.inherited and not check.required))
    if has_noise and failures and all(verdict.errors.get(test) for test in failures[:_MOST_NAMES]):
        details = [_listed(_by_error(failures, verdict.errors, whole=True))]
    else:
        details = [_listed(failures), head_and_tail(_new_output(verdict), _MOST_OUTPUT).strip()]
    return "\n".join(filter(None, [f"{subject}{place} did not pass. {verdict.reason}".strip(), *details]))


def _by_error(tests: Sequence[str], errors: Mapping[str, str], *, whole: bool = False) -> list[str]:
    """Returns an item for each distinct error, with the tests that have it."""
    groups: defaultdict[str, list[str]] = defaultdict(list)
    for test in tests:
        groups[errors.get(test, "")].append(test)
    unexplained = groups.pop("", [])
    items = []
    for error, names in groups.items():
        subject = names[0] if len(names) == 1 else f"{count(len(names), 'test')} ({first_few(names, 3)})"
        items.append(f"{subject}: {printable(error) if whole else one_line(error, 200)}")
    return items + unexplained


def _new_output(verdict: CheckVerdict) -> str:
    """Returns the output. Of a linter with old findings, returns only the new ones, with their places."""
    output = printable(verdict.output)
    if verdict.check.kind == "tests" or verdict.check.required or not (verdict.inherited and verdict.new_failures):
        return output
    return "\n".join(with_places(verdict.new_failures[:_MOST_NAMES], output))


def _listed(names: list[str], most: int = _MOST_NAMES) -> str:
    more = [f"and {len(names) - most:,} more"] if len(names) > most else []
    return "\n".join(f"- {name}" for name in names[:most] + more)
