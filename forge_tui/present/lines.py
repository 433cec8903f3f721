"""How the marks on changed lines are put into words."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from forge_tui.base.display.styled_lines import Line, Span, paragraph
from forge_tui.base.text import count, first_few, one_line
from forge_tui.journal.evidence import GateReport, LineMark, Mark

# The signs differ in shape, so they need no colour.
MARK_SIGNS: dict[Mark, Span] = {
    "proved": Span("✓", "good"),
    "run": Span("~", "warn"),
    "unrun": Span("!", "bad"),
    "unknown": Span("?", "muted"),
}
MARK_LABELS: dict[Mark, str] = {"unrun": "no test runs", "run": "run, not proved", "unknown": "not measured"}
_MOST_FILES = 8
_MOST_RANGES = 12
_MOST_SURVIVORS = 3


def marks_summary(report: GateReport) -> Line:
    """Returns the part of a headline that counts lines. Until one has been broken, it counts those that ran."""
    marks = report.marks.lines
    counts = Counter(mark.mark for mark in marks)
    total = count(len(marks), "line")
    if any(mark.mutant for mark in marks):
        return [Span(f"{counts['proved']:,} of {total} proved", "good" if counts["proved"] == len(marks) else "plain")]
    return [Span(f"{counts['run']:,} of {total} run")] if counts["run"] or counts["unrun"] else []


def marks_lines(report: GateReport) -> list[Line]:
    """Returns the lines that a reader still has to read, by file, and the first mutants that survived."""
    summary = marks_summary(report)
    if not summary:
        return []
    lines = [[Span("lines ", "title"), *summary]]
    for kind, places in lines_to_read(report).items():
        sign, label = MARK_SIGNS[kind], MARK_LABELS[kind]
        lines += [[Span(f"  {sign.text} {label} ", sign.tone), Span(place)] for place in places[:_MOST_FILES]]
        if more := places[_MOST_FILES:]:
            lines.append([Span(f"  and {count(len(more), 'more file')}", "muted")])
    survivors = [mark for mark in report.marks.lines if mark.mutant and mark.mark == "run"]
    for mark in survivors[:_MOST_SURVIVORS]:
        lines.append([Span(f"  {one_line(mark.path)}:{mark.line} "), Span(mark_reason(mark), "muted")])
    return lines + paragraph(report.marks.note, "muted", "  ")


def criteria_lines(report: GateReport) -> list[Line]:
    if not report.criteria:
        return []
    checked = [entry for entry in report.criteria if entry.test]
    summary = f"{len(checked)} of {len(report.criteria)} have a passing test, which the agent named"
    lines = [[Span("criteria ", "title"), Span(summary)]]
    for entry in report.criteria:
        sign = Span("  ✓ ", "good") if entry.test else Span("  ○ ", "warn")
        test = Span(f"  {one_line(entry.test, 200) or 'not checked'}", "muted" if entry.test else "warn")
        lines.append([sign, Span(one_line(entry.criterion, 300)), test])
    return lines


def lines_to_read(report: GateReport) -> dict[Mark, list[str]]:
    """Returns the places of the lines that are not proved, the worst kind first."""
    found = {kind: line_ranges(mark for mark in report.marks.lines if mark.mark == kind) for kind in MARK_LABELS}
    return {kind: places for kind, places in found.items() if places} if marks_summary(report) else {}


def mark_reason(mark: LineMark) -> str:
    """Returns the test that holds a line, or why none does."""
    test, mutant = one_line(mark.test, 200), one_line(mark.mutant, 200)
    if mark.mark == "proved":
        return f"{test} fails with: {mutant}"
    if mutant:
        return f"no test fails with: {mutant}"
    if mark.mark == "run":
        return f"{test or 'a test'} runs it, and it was not broken"
    return "no test runs it" if mark.mark == "unrun" else "it was not measured"


def line_ranges(marks: Iterable[LineMark]) -> list[str]:
    """Returns an entry such as `a.py:3-5, 9` for each file."""
    runs: defaultdict[str, list[list[int]]] = defaultdict(list)
    for mark in marks:
        if runs[mark.path] and runs[mark.path][-1][1] == mark.line - 1:
            runs[mark.path][-1][1] = mark.line
        else:
            runs[mark.path].append([mark.line, mark.line])
    return [
        f"{one_line(path)}:{first_few([f'{a}-{b}' if a < b else str(a) for a, b in ranges], _MOST_RANGES)}"
        for path, ranges in runs.items()
    ]
