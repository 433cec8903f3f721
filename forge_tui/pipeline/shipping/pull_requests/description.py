"""A run's evidence, as its pull request tells it. Only the words in this file are Markdown; the rest is text."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from forge_tui.base.text import count
from forge_tui.hosts.escaping import markdown_code, markdown_text
from forge_tui.journal import events as ev
from forge_tui.journal.evidence import GateReport
from forge_tui.journal.state import RunState, TaskState
from forge_tui.present.lines import MARK_LABELS, lines_to_read, marks_summary
from forge_tui.present.result import weakest_report
from forge_tui.present.wording import VERIFICATION_LABELS, cost_text, verdict_spans

_SECTION_CHARACTERS = 7000


class DeliveredTask(NamedTuple):
    task: TaskState
    commit: str
    subject: str
    summary: str


def describe_run(state: RunState, delivered: list[DeliveredTask]) -> str:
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
        *_optional_section("Lines to read", (line for report in reports for line in _lines_to_read(report))),
        *_optional_section("Criteria", (line for report in reports for line in _criteria(report))),
        _section("Review findings", map(_finding, findings), "None." if was_reviewed else "No review was held."),
        _section("Open risks", _risks(state, tasks, reports, findings), "None are known."),
        f"### Cost\n\n{markdown_text(cost_text(state))} in {count(state.model_calls, 'model call')}.",
        "### Rollback\n\nNothing has been merged: close this to drop it." + revert,
    ]
    return "\n\n".join(parts)


def _headline(state: RunState) -> str:
    report = weakest_report(state)
    verdict = VERIFICATION_LABELS[report.verification].text if report else "Plans only"
    if report and len(state.deliverables) == 1:
        verdict += "".join(f" · {span.text}" for span in marks_summary(report))
    source = f" · from <{state.options.source}>" if state.options.source else ""
    return f"## {verdict}\n\nforge-tui run `{state.id}`{source}"


def _section(heading: str, lines: Iterable[str], otherwise: str) -> str:
    listed, room = list(lines), _SECTION_CHARACTERS
    shown = []
    for line in listed:
        room -= len(line) + 1
        if room < 0:
            break
        shown.append(line)
    more = [f"- and {len(listed) - len(shown):,} more"] if len(shown) < len(listed) else []
    return f"### {heading}\n\n" + ("\n".join(shown + more) or otherwise)


def _optional_section(heading: str, lines: Iterable[str]) -> list[str]:
    listed = list(lines)
    return [_section(heading, listed, "")] if listed else []


def _lines_to_read(report: GateReport) -> Iterator[str]:
    for kind, places in lines_to_read(report).items():
        yield from (f"- {markdown_code(place)} {MARK_LABELS[kind]}" for place in places)


def _criteria(report: GateReport) -> Iterator[str]:
    for entry in report.criteria:
        yield f"- {markdown_text(entry.criterion)}: {markdown_code(entry.test) if entry.test else 'not checked'}"


def _changes(state: RunState, delivered: list[DeliveredTask]) -> Iterator[str]:
    most = max(3, 40 // max(1, len(delivered)))
    for done in delivered:
        yield f"- **{markdown_text(done.subject)}** ({done.commit[:12]}) {markdown_text(done.summary, 1500)}".rstrip()
        files = done.task.changes.files if done.task.changes else []
        yield from (
            f"  - {markdown_code(file.path)} {file.status}, +{file.added:,} −{file.removed:,}" for file in files[:most]
        )
        if files[most:]:
            yield f"  - and {count(len(files) - most, 'more file')}"
    for published in state.published:
        if published.commit:
            yield f"- {count(len(published.paths), 'file')} of plans and records ({published.commit[:12]})"


def _checks(task: TaskState, labelled: bool) -> Iterator[str]:
    if not task.report:
        return
    label = f"{markdown_text(task.name)}: " if labelled else ""
    for verdict in task.report.checks:
        name = markdown_code(verdict.check.command) if verdict.check.command else markdown_text(verdict.check.name)
        result = "".join(span.text for span in verdict_spans(verdict))
        yield f"- {label}{name} {result} {markdown_text(verdict.reason)}".rstrip()


def _proof(report: GateReport) -> Iterator[str]:
    yield from (f"- {markdown_code(test)} fails without the change, and passes with it" for test in report.proof)
    yield from (f"- {markdown_code(test)} passes, and could not be imported before" for test in report.proof_by_import)


def _finding(finding: ev.Finding) -> str:
    place = f"{markdown_code(finding.where)} " if finding.path else ""
    return f"- **{finding.status}** ({finding.severity}) {place}{markdown_text(finding.text)}"


def _risks(
    state: RunState, tasks: list[TaskState], reports: list[GateReport], findings: list[ev.Finding]
) -> Iterator[str]:
    risks = list(state.open_risks)
    for report in reports:
        risks += [f"The test {test.test} was changed: {test.how} {test.reason}" for test in report.weakened]
        risks += [*report.doubts, *report.notes]  # Its open risks are those changed tests again.
        risks += [f"{test} is flaky." for verdict in report.checks for test in verdict.flaky]
        risks += [f"{test} fails, as it did before." for verdict in report.checks for test in verdict.inherited]
    risks += [f"Not settled in review: {found.text}" for found in findings if found.status in ("open", "disputed")]
    risks += [note for task in tasks if task.shipped for note in task.shipped.notes]
    return (f"- {markdown_text(risk)}" for risk in dict.fromkeys(risks))
