"""`doctor`: what stands in the way of a run, and what can be mended."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path

from forge_tui.base.display.styled_lines import Span, columns
from forge_tui.base.errors import ForgeError
from forge_tui.commands.handlers.project.doctor import machine, project, runs, services
from forge_tui.commands.handlers.project.doctor.diagnosis import Diagnosis, Level
from forge_tui.commands.spec import CommandReport
from forge_tui.gsd.tree.folder_index import find_root
from forge_tui.gsd.tree.loading import read_project

_Examination = Callable[[Path], Iterator[Diagnosis]]
_MARKS: dict[Level, Span] = {
    "ok": Span("✓", "good"),
    "fixed": Span("✓", "accent"),
    "warning": Span("!", "warn"),
    "error": Span("✗", "bad"),
}


def doctor(
    folder: Path, fix: bool = False, calibrate: bool = False, grant: bool = False, outside: bool = False
) -> CommandReport:
    """Examines the project and the machine. It exits with 1 if there is an error; warnings leave it at 0."""
    root = find_root(folder)
    found = _findings(root, partial(services.diagnose_services, calibrate=calibrate, grant=grant, outside=outside))
    if fix:
        found = [(area, _mended(finding)) for area, finding in found]
    lines = columns([_MARKS[finding.level], Span(area, "muted"), Span(finding.message)] for area, finding in found)
    if fixable := len([finding for _, finding in found if finding.fix]):
        lines += [[], [Span(f"`forge-tui doctor --fix` can mend {fixable} of these.", "accent")]]
    is_well = all(finding.level != "error" for _, finding in found)
    findings = [
        {"area": area, "level": finding.level, "message": finding.message, "fixable": bool(finding.fix)}
        for area, finding in found
    ]
    return CommandReport(lines, {"ok": is_well, "findings": findings}, 0 if is_well else 1)


def _findings(root: Path, examine_services: _Examination) -> list[tuple[str, Diagnosis]]:
    """Returns each diagnosis with its area. Detecting the checks is slow, so it has a thread of its own."""
    results = {area: _examined(examine, root) for area, examine in _examinations(examine_services).items()}
    with ThreadPoolExecutor() as threads:
        checks = threads.submit(list, results["checks"])
        others = {area: list(result) for area, result in results.items() if area != "checks"}
    found = others | {"checks": checks.result()}
    return [(area, finding) for area in results for finding in found[area]]


def _examinations(examine_services: _Examination) -> dict[str, _Examination]:
    read_once = cache(read_project)
    return {
        "files": partial(project.diagnose_files, read_once),
        "state": partial(project.diagnose_plan_state, read_once),
        "prefs": project.diagnose_prefs,
        "git": machine.diagnose_git,
        "credentials": machine.diagnose_credentials,
        "checks": machine.diagnose_checks,
        "sandbox": machine.diagnose_sandbox,
        "services": examine_services,
        "log": machine.diagnose_engine_log,
        "runs": runs.diagnose_journals,
        "worktrees": runs.diagnose_worktrees,
    }


def _examined(examine: _Examination, root: Path) -> Iterator[Diagnosis]:
    """Yields an examination's diagnoses, and an error if it cannot finish."""
    try:
        yield from examine(root)
    except (ForgeError, OSError) as error:
        yield Diagnosis("error", str(error))


def _mended(finding: Diagnosis) -> Diagnosis:
    try:
        return Diagnosis("fixed", finding.fix()) if finding.fix else finding
    except (ForgeError, OSError) as error:
        return Diagnosis(finding.level, f"{finding.message} {error}")
