"""A transcript as plain lines, for `show` and for progress on the command line."""

from forge_tui.base.display.styled_lines import Line, Span, Tone, paragraph
from forge_tui.base.text import head_and_tail, printable
from forge_tui.journal.evidence import GateReport
from forge_tui.journal.state import Entry, GateEntry, ModelEntry, NoteEntry, ToolCallEntry, UserEntry
from forge_tui.present.wording import call_line, evidence_lines, gate_line

_FAILURE_CHARACTERS = 1500
_DETAIL_CHARACTERS = 4000
_DIFF_TONES: dict[str, Tone] = {"+": "good", "-": "bad"}


def entry_lines(entry: Entry, *, detailed: bool = False) -> list[Line]:
    """Returns a transcript entry as lines. `detailed` adds thinking, diffs and the output of commands."""
    match entry:
        case UserEntry():
            return paragraph(printable(entry.text), "title", "> ")
        case ModelEntry(thinking=True):
            return paragraph(printable(entry.text), "muted", "  ") if detailed else []
        case ModelEntry():
            return paragraph(printable(entry.text))
        case ToolCallEntry():
            return [[Span("▸ ", "muted"), *call_line(entry)], *(_details(entry) if detailed else [])]
        case GateEntry():
            return [[Span("Gate: ", "title"), *gate_line(entry.report)], *_findings(entry.report)]
        case NoteEntry():
            return paragraph(printable(entry.text), entry.tone)


def diff_lines(diff: str, indent: str = "") -> list[Line]:
    return [[Span(indent + line, _DIFF_TONES.get(line[:1], "muted"))] for line in diff.splitlines()]


def _details(call: ToolCallEntry) -> list[Line]:
    if not call.finished:
        return []
    if call.finished.diff:
        return diff_lines(printable(call.finished.diff), "    ")
    if call.finished.result:
        return paragraph(printable(str(call.finished.result.get("summary", ""))), "plain", "    ")
    if call.finished.failed or call.tool in ("run_command", "ask_user", "explore"):
        return paragraph(head_and_tail(printable(call.finished.output), _DETAIL_CHARACTERS), "muted", "    ")
    return []


def _findings(report: GateReport) -> list[Line]:
    lines = [[Span("  "), *line] for line in evidence_lines(report)]
    for verdict in report.checks:
        # A linter's new findings are listed already, and its output would bury them among the old.
        if verdict.blocks and (verdict.check.kind == "tests" or not verdict.inherited):
            lines += paragraph(head_and_tail(printable(verdict.output), _FAILURE_CHARACTERS), "muted", "  │ ")
    return lines


def is_quiet_triage(entry: Entry) -> bool:
    """Whether it is a part of triage that is hidden, because the note on the route sums it up."""
    has_failed = isinstance(entry, ToolCallEntry) and entry.finished and entry.finished.failed
    return entry.task == "triage" and not has_failed
