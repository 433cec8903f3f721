"""How calls, evidence and money are put into words, the same in the cockpit and on the command line."""

import re
from itertools import groupby
from pathlib import Path

from forge_tui.base.display.styled_lines import Line, Span, Tone, paragraph
from forge_tui.base.text import count, one_line, printable
from forge_tui.journal.events import CheckStarted
from forge_tui.journal.evidence import MISSING_CHECK_ADVICE, Check, CheckVerdict, GateReport, Verification, WeakenedTest
from forge_tui.journal.pending_records import keeps_records
from forge_tui.journal.questions import Approval
from forge_tui.journal.state import RunState, TaskState, ToolCallEntry
from forge_tui.present.lines import criteria_lines, marks_lines, marks_summary

VERIFICATION_LABELS: dict[Verification, Span] = {
    "verified": Span("✓ verified", "good"),
    "partially_verified": Span("◐ partially verified", "warn"),
    "unverified": Span("○ unverified", "warn"),
    "failed": Span("✗ failed", "bad"),
}
_VERBS = {
    "list_files": "list",
    "read_file": "read",
    "search_text": "search",
    "edit_file": "edit",
    "write_file": "write",
    "run_command": "run",
    "git_diff": "diff",
    "ask_user": "ask",
    "record_decision": "decide",
    "find_symbol": "find",
    "web_fetch": "fetch",
    "web_search": "web search",
    "background_commands": "background",
    "find_mcp_tools": "mcp tools",
    "call_mcp_tool": "mcp",
}
_REQUESTS = {
    "run_command": "Run this command?",
    "read_file": "Read this file?",
    "edit_file": "Edit this file?",
    "write_file": "Write this file?",
    "web_fetch": "Read this site?",
    "web_search": "Search the web?",
    "call_mcp_tool": "Call this MCP tool?",
}
_PURPOSES = {
    "starting tests": "with the old tests",
    "starting code": "on the old code",
    "rigged tests": "to see that tests can fail",
}
_OUTCOMES = ("outcome", "verdict")
_SUBJECTS = ("command", "pattern", "query", "question", "name", "path", "title", "url")
_STREAMED_SUBJECT = re.compile(rf'"(?:{"|".join(_SUBJECTS)})"\s*:\s*"((?:[^"\\]|\\.)*)')
_CASE = re.compile(r"(?<=\w)\[.*\]$")
_LISTED = 12
_INHERITED_LISTED = 3
_PROOF_LISTED = 5


def cost_text(state: RunState) -> str:
    spent = f"${state.cost:.2f}" if state.cost >= 0.01 or not state.cost else "<$0.01"
    if not state.unpriced_tokens:
        return spent
    unpriced = f"{count(state.unpriced_tokens, 'token')} at an unknown price"
    return f"{spent} + {unpriced}" if state.cost else unpriced


def call_line(call: ToolCallEntry) -> Line:
    if call.edited_command:
        subject = call.edited_command
    elif call.id:
        subject = next((str(call.arguments[name]) for name in _SUBJECTS if name in call.arguments), "")
    else:
        found = _STREAMED_SUBJECT.search(call.streamed[:1000])
        subject = found[1] if found else ""
    line = [Span(one_line(_VERBS.get(call.tool, call.tool)), "accent")]
    if subject:
        line.append(Span(f" {one_line(subject)}"))
    elif call.tool == "submit" and (gist := _gist(call.arguments)):
        line.append(Span(f" {one_line(gist)}", "muted"))
    if call.edited_command:
        line.append(Span("  (as you edited it)", "warn"))
    if call.finished and call.finished.summary:
        line.append(Span(f"  {one_line(call.finished.summary, 80)}", "bad" if call.finished.failed else "muted"))
    return line


def _gist(value: object) -> str:
    """Returns the words of a result, without the outcome that is shown beside them."""
    if isinstance(value, dict):
        value = [part for name, part in value.items() if name not in _OUTCOMES]
    if isinstance(value, list):
        return " · ".join(filter(None, map(_gist, value)))
    return value if isinstance(value, str) else ""


def approval_title(asked: Approval) -> str:
    return _REQUESTS.get(asked.tool) or f"Allow {one_line(asked.tool)}?"


def always_allow_text(asked: Approval) -> str:
    kinds = " and ".join(f"`{rule.removesuffix(' *')}`" for rule in asked.rules)
    return f"would allow every {kinds} {'command' if asked.tool == 'run_command' else 'call'} in this repository"


def records_note(task: TaskState, root: Path) -> str:
    """Returns a note that the commit also holds `.gsd/` files, since the diff leaves them out."""
    has_records = task.kind != "loose" or keeps_records(root)
    is_carried = has_records and task.committed and not task.committed.kept_out
    return "It also commits the task's notes in .gsd/, unless git ignores that folder." if is_carried else ""


def missing_checks_warning(checks: list[Check]) -> str:
    names = " and ".join(check.name for check in checks if check.is_missing and not check.is_optional)
    if not names:
        return ""
    return f"Not installed: {names}. So nothing can be fully verified. {MISSING_CHECK_ADVICE}"


def check_purpose_text(started: CheckStarted) -> str:
    return _PURPOSES.get(started.purpose, started.purpose)


def gate_line(report: GateReport) -> Line:
    line = [VERIFICATION_LABELS[report.verification]]
    for verdict in report.checks:
        line += [Span(" · ", "muted"), Span(f"{one_line(verdict.check.name)} "), *verdict_spans(verdict)]
    for name in report.dropped:
        line += [Span(" · ", "muted"), Span(f"{one_line(name)} "), Span("dropped", "warn")]
    waiting = [test for test in report.weakened if not test.accepted]
    labels: list[tuple[list[WeakenedTest], str, str, Tone]] = [
        ([test for test in waiting if test.blocks], "test", "weakened", "bad"),
        ([test for test in report.awaiting if test.kind != "suspicion"], "test", "changed", "warn"),
        ([test for test in waiting if test.kind == "suspicion"], "file", "suspect", "warn"),
    ]
    for entries, noun, label, tone in labels:
        if entries:
            line += [Span(" · ", "muted"), Span(f"{count(len(entries), noun)} {label}", tone)]
    summary = marks_summary(report)
    return [*line, Span(" · ", "muted"), *summary] if summary else line


def verdict_spans(verdict: CheckVerdict) -> Line:
    if verdict.unfinished and not verdict.ran:
        return [Span("unfinished", "warn")]
    if not verdict.ran or verdict.check.name in verdict.not_run:
        return [Span("timed out" if verdict.outcome == "timed_out" else "did not run", "warn")]
    parts: list[tuple[int, str, Tone]] = [
        (verdict.passed, "✓", "good"),
        (len(verdict.new_failures), "✗", "bad"),
        (len(verdict.inherited) - len(verdict.known), "inherited", "warn"),
        (len(verdict.known), "known", "muted"),
        (len(verdict.not_run), "not run", "warn"),
        (len(verdict.flaky), "flaky", "warn"),
    ]
    spans = [Span(f"{number:,} {label}", tone) for number, label, tone in parts if number]
    if verdict.unfinished:
        spans.append(Span("so far", "warn"))
    if verdict.blocks and not verdict.new_failures:
        spans.append(Span("✗", "bad"))
    if not spans:
        return [Span("✓", "good") if verdict.outcome == "passed" else Span("✗ as before", "warn")]
    return [part for span in spans for part in (Span(" "), span)][1:]


def evidence_lines(report: GateReport) -> list[Line]:
    """Returns everything that the gate found. Long lists are cut, and say by how much."""
    lines: list[Line] = []
    for verdict in report.checks:
        command = Span(f"  {one_line(verdict.check.command)}", "muted")
        lines.append([Span(f"{one_line(verdict.check.name)} ", "title"), *verdict_spans(verdict), command])
        if verdict.outcome == "not_found" and verdict.check.is_optional:  # It would say the same in every task.
            lines[-1] = [lines[-1][0], Span("is not installed, which is only a note", "muted")]
        else:
            lines += paragraph(printable(verdict.reason), "warn", "  ")
        known = set(verdict.known)
        lines += _listed("✗", verdict.new_failures, "bad")
        lines += _listed(
            "inherited", [test for test in verdict.inherited if test not in known], "warn", _INHERITED_LISTED
        )
        not_run = [f"{test} needs {lack}" for test, lack in verdict.not_run.items()]
        lines += _listed("not run", not_run, "warn", _INHERITED_LISTED)
        lines += _listed("flaky", verdict.flaky, "warn")
    if report.proof:
        # A check without a report counts as one test, unless that would miscount real ones.
        tests = set(report.proof) - {verdict.check.name for verdict in report.checks} or set(report.proof)
        checks = len(report.proof) - len(tests)
        what = count(len(tests), "test") + (f" and {count(checks, 'check')}" if checks else "")
        lines.append([Span("proof ", "title"), Span(f"{what} went from red to green")])
        lines += _listed("✓", _by_function(report.proof), "good", _PROOF_LISTED)
    if report.proof_by_import:
        what = count(len(report.proof_by_import), "passing test")
        lines.append([Span("proof ", "title"), Span(f"{what} could not even load without the change")])
        lines += _listed("✓", _by_function(report.proof_by_import), "good", _PROOF_LISTED)
    lines += marks_lines(report) + criteria_lines(report)
    for test in report.weakened:
        if test.accepted and test.kind == "suspicion":
            lines.append([Span(f"A doubt about {one_line(test.test)} was looked into and cleared.", "muted")])
            continue
        label = Span("accepted ", "muted") if test.accepted else Span("changed ", "warn")
        lines.append([Span("weakened ", "bad") if test.blocks else label, Span(one_line(test.test))])
        lines.append([Span(f"  {one_line(test.how, 400)}", "muted")])
        if test.reason:
            lines += paragraph(f"The agent's reason: {one_line(test.reason, 400)}", "plain", "  ")
    said = tuple(verdict.reason for verdict in report.checks if verdict.reason)
    notes = (note for note in report.remarks if not note.endswith(said))
    return lines + [line for note in notes for line in paragraph(printable(note), "warn")]


def _by_function(tests: list[str]) -> list[str]:
    """Returns the tests' names, with the cases of a parametrised test as one."""
    groups = ((name, list(cases)) for name, cases in groupby(tests, lambda test: _CASE.sub("", test)))
    return [f"{name} ({len(cases)} cases)" if len(cases) > 1 else cases[0] for name, cases in groups]


def _listed(label: str, names: list[str], tone: Tone, most: int = _LISTED) -> list[Line]:
    lines = [[Span(f"  {label} ", tone), Span(one_line(name, 200))] for name in names[:most]]
    if len(names) > most:
        lines.append([Span(f"  and {len(names) - most:,} more", "muted")])
    return lines
