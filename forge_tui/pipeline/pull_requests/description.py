"""A run's evidence, as its pull request tells it. Only the words in this file are Markdown; the rest is text."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from forge_tui.base.text import count
from forge_tui.hosts.markup import code, prose
from forge_tui.runs import events as ev
from forge_tui.runs.evidence import GateReport
from forge_tui.runs.result import weakest_report
from forge_tui.runs.state import RunState, Task
from forge_tui.runs.wording import VERIFICATION, money, score

_SECTION_CHARACTERS = 7000


class Delivered(NamedTuple):
    task: Task
    commit: str
    subject: str
    summary: str


def describe(state: RunState, delivered: list[Delivered]) -> str:
    tasks = [done.task for done in delivered]
    findings = [found for task in tasks for part in (task, *state.children_of(task)) for found in part.findings]
    reports = [task.report for task in tasks if task.report]
    was_reviewed = any(unit.started.reviews for unit in state.units.values())
    commits = " ".join(done.commit[:12] for done in reversed(delivered))
    revert = f" After a merge, `git revert {commits}`, or revert the squashed commit." if commits else ""
    parts = [
        _headline(state),
        _section("Changes", _changes(state, delivered), "No code has changed."),
        _section("Checks", (line for task in tasks for line in _checks(task, len(tasks) > 1)), "None ran."),
        _section("Proof", (line for report in reports for line in _proof(report)), "No test went from red to green."),
        _section("Review findings", map(_finding, findings), "None." if was_reviewed else "No review was held."),
        _section("Open risks", _risks(state, tasks, reports, findings), "None are known."),
        f"### Cost\n\n{prose(money(state))} in {count(state.model_calls, 'model call')}.",
        "### Rollback\n\nNothing has been merged: close this to drop it." + revert,
    ]
    return "\n\n".join(parts)


def _headline(state: RunState) -> str:
    report = weakest_report(state)
    verdict = VERIFICATION[report.verification].text if report else "Plans only"
    source = f" · from <{state.options.source}>" if state.options.source else ""
    return f"## {verdict}\n\nforge-tui run `{state.id}`{source}"


def _section(heading: str, lines: Iterable[str], otherwise: str) -> str:
    listed, room = list(lines), _SECTION_CHARACTERS
    shown = [line for line in listed if (room := room - len(line) - 1) >= 0]
    more = [f"- and {len(listed) - len(shown):,} more"] if len(shown) < len(listed) else []
    return f"### {heading}\n\n" + ("\n".join(shown + more) or otherwise)


def _changes(state: RunState, delivered: list[Delivered]) -> Iterator[str]:
    most = max(3, 40 // max(1, len(delivered)))
    for done in delivered:
        yield f"- **{prose(done.subject)}** ({done.commit[:12]}) {prose(done.summary, 1500)}".rstrip()
        files = done.task.changes.files if done.task.changes else []
        yield from (f"  - {code(file.path)} {file.status}, +{file.added:,} −{file.removed:,}" for file in files[:most])
        if files[most:]:
            yield f"  - and {count(len(files) - most, 'more file')}"
    for published in state.published:
        if published.commit:
            yield f"- {count(len(published.paths), 'file')} of plans and records ({published.commit[:12]})"


def _checks(task: Task, labelled: bool) -> Iterator[str]:
    if not task.report:
        return
    label = f"{prose(task.name)}: " if labelled else ""
    for verdict in task.report.checks:
        name = code(verdict.check.command) if verdict.check.command else prose(verdict.check.name)
        result = "".join(span.text for span in score(verdict))
        yield f"- {label}{name} {result} {prose(verdict.reason)}".rstrip()


def _proof(report: GateReport) -> Iterator[str]:
    yield from (f"- {code(test)} fails without the change, and passes with it" for test in report.proof)
    yield from (f"- {code(test)} passes, and could not be imported before" for test in report.proof_by_import)


def _finding(finding: ev.Finding) -> str:
    place = f"{code(finding.where)} " if finding.path else ""
    return f"- **{finding.status}** ({finding.severity}) {place}{prose(finding.text)}"


def _risks(state: RunState, tasks: list[Task], reports: list[GateReport], findings: list[ev.Finding]) -> Iterator[str]:
    risks = list(state.open_risks)
    for report in reports:
        risks += [f"The test {test.test} was changed: {test.how} {test.reason}" for test in report.weakened]
        risks += [*report.doubts, *report.notes]  # Its open risks are those changed tests again.
        risks += [f"{test} is flaky." for verdict in report.checks for test in verdict.flaky]
        risks += [f"{test} fails, as it did before." for verdict in report.checks for test in verdict.inherited]
    risks += [f"Not settled in review: {found.text}" for found in findings if found.status in ("open", "disputed")]
    risks += [note for task in tasks if task.shipped for note in task.shipped.notes]
    return (f"- {prose(risk)}" for risk in dict.fromkeys(risks))
