"""The report of `prove` as Markdown, for a pull request or a job's summary."""

import re

from forge_tui.base.display.styled_lines import plain_text
from forge_tui.hosts.escaping import markdown_code, markdown_text
from forge_tui.journal.evidence import CheckVerdict, WeakenedTest
from forge_tui.present.lines import MARK_LABELS, lines_to_read
from forge_tui.present.wording import verdict_spans
from forge_tui.prove.report import (
    MOST_LISTED,
    blocking_failures,
    edit_diff,
    failure_output,
    headline,
    kind_of,
    proving_tests,
    scope_text,
    shown_checks,
    source_lines,
)
from forge_tui.prove.result import ProveResult


def markdown_report(result: ProveResult) -> str:
    report = result.evidence
    findings = [f"**{one.severity}** {markdown_text(one.located, 2000)}" for one in result.findings]
    unproved = lines_to_read(report)
    to_read = [f"{markdown_code(place)} {MARK_LABELS[kind]}" for kind in unproved for place in unproved[kind]]
    sections = {
        "Checks": "\n\n".join(map(_check, shown_checks(report))),
        "Proof": _bullets([markdown_code(test) for test in proving_tests(report)]),
        "Lines to read": _bullets(to_read),
        "Changed tests": "\n\n".join(map(_changed_test, report.weakened)),
        "Review": _bullets(findings, len(findings)),
        "Doubts": _bullets([markdown_text(doubt) for doubt in report.doubts]),
        "Notes": _bullets([markdown_text(note) for note in report.notes]),
    }
    opening = [f"## {markdown_text(plain_text([headline(report)]))}", markdown_text(scope_text(result))]
    return "\n\n".join([*opening, *(f"### {title}\n\n{text}" for title, text in sections.items() if text)]) + "\n"


def _check(verdict: CheckVerdict) -> str:
    subject = markdown_code(verdict.check.command or verdict.check.name)
    failures = [
        f"{markdown_code(test)} {markdown_text(verdict.errors.get(test, ''), 300)}".strip()
        for test in blocking_failures(verdict)
    ]
    heading = f"{subject} {plain_text([verdict_spans(verdict)])} {markdown_text(verdict.reason)}".strip()
    return "\n\n".join(filter(None, [heading, _bullets(failures), _fenced(failure_output(verdict), "text")]))


def _changed_test(test: WeakenedTest) -> str:
    diff = edit_diff(source_lines(test.old), source_lines(test.new))
    heading = f"**{kind_of(test)}** {markdown_code(test.test)} {markdown_text(test.how)}"
    return "\n\n".join(filter(None, [heading, _fenced("\n".join(diff), "diff")]))


def _bullets(items: list[str], most: int = MOST_LISTED) -> str:
    more = [f"and {len(items) - most:,} more"] if len(items) > most else []
    return "\n".join(f"- {item}" for item in items[:most] + more)


def _fenced(text: str, language: str) -> str:
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}" if text else ""
