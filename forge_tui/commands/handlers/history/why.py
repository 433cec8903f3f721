"""`why`: shows the task, decisions, checks and transcript behind a line of code."""

import re
import time
from pathlib import Path

from msgspec import Struct

from forge_tui.base.display.styled_lines import Line, Span, paragraph, plain_text
from forge_tui.base.errors import ForgeError
from forge_tui.base.git import Repo, find_repo
from forge_tui.base.task_id import TaskId
from forge_tui.base.text import head_and_tail, one_line
from forge_tui.commands.spec import CommandReport
from forge_tui.git.trees import text_in
from forge_tui.gsd.stores.view import view_decisions
from forge_tui.gsd.tree.folder_index import LOOSE_TASKS
from forge_tui.history.index import PastRun
from forge_tui.history.provenance import LineOrigin, line_origin
from forge_tui.journal import events as ev
from forge_tui.journal.pending_records import read_text_or_empty
from forge_tui.journal.questions import Query
from forge_tui.journal.state import Entry, ModelEntry, ToolCallEntry, UserEntry
from forge_tui.present.lines import MARK_SIGNS, mark_reason
from forge_tui.present.transcript import entry_lines
from forge_tui.present.wording import evidence_lines, gate_line

_PLACE = re.compile(r"(.+?):(\d{1,9})(?::\d+)?:?")
_SECTION_CHARACTERS = 2000
_CALL_LINES = 30


class LineExplanation(Struct):
    """What is known of a line. Whatever is not known is empty."""

    commit: str
    run_id: str
    task: str
    turn: int
    request: str
    summary: str
    decisions: list[str]
    checks: list[str]
    transcript: str


def why(folder: Path, place: str) -> CommandReport:
    repo = find_repo(folder)
    path, number = _locate(repo, folder, place)
    origin = line_origin(repo, path, number)
    line, run, evidence = origin.line, origin.run, origin.evidence
    checks, transcript = _check_lines(origin), _transcript_lines(origin)
    named_run = evidence.run_id if evidence else ""
    reasons = LineExplanation(
        commit=line.commit,
        run_id=run.state.id if run else named_run,
        task=origin.task,
        turn=origin.turn.turn if origin.turn else 0,
        request=_request(repo, origin),
        summary=line.message.partition("\n\n")[2].partition("Forge-Run:")[0].strip(),
        decisions=[*_stored_decisions(repo, origin.task), *(_decisions_in(run) if run else ())],
        checks=plain_text(checks).splitlines(),
        transcript=plain_text(transcript),
    )
    lines = [[Span(f"{path}:{number}  ", "accent"), Span(one_line(line.text, 200))], *_heading(origin, reasons)]
    sections = {
        "Request": paragraph(head_and_tail(reasons.request, _SECTION_CHARACTERS)),
        "Commit message": paragraph(head_and_tail(reasons.summary, _SECTION_CHARACTERS)),
        "Decisions": [[Span("• ", "accent"), Span(one_line(text, 400))] for text in reasons.decisions],
        "Checks": checks,
        "Transcript": transcript,
    }
    for title, body in sections.items():
        lines += [[], [Span(title, "title")], *([Span("  "), *row] for row in body)] if body else []
    return CommandReport(lines, reasons)


def _locate(repo: Repo, folder: Path, place: str) -> tuple[str, int]:
    if not (found := _PLACE.fullmatch(place.strip())):
        raise ForgeError(f"`{one_line(place, 80)}` is not a file and a line.", "Write it like this: why src/app.py:42")
    for start in (folder, repo.root):
        if (start / found[1]).is_file() and (file := (start / found[1]).resolve()).is_relative_to(repo.root):
            return file.relative_to(repo.root).as_posix(), int(found[2])
    raise ForgeError(f"{one_line(found[1])} is not a file of this repository.", "Check the path.")


def _heading(origin: LineOrigin, reasons: LineExplanation) -> list[Line]:
    line = origin.line
    day, subject = time.strftime("%Y-%m-%d", time.localtime(line.at)), one_line(line.message.partition("\n")[0])
    task = origin.run.state.tasks.get(origin.task) if origin.run else None
    where = f"forge-tui show {reasons.run_id}" if origin.run else "its journal is not in this clone"
    rows = {
        "Commit": f"{line.commit[:10]} {subject} ({line.author}, {day})" if line.commit else "not committed yet",
        "Task": f"turn {reasons.turn} of a chat" if origin.turn else f"{origin.task} {task.title if task else ''}",
        "Run": f"{reasons.run_id} ({where})" if reasons.run_id else "no recorded run wrote this line",
    }
    return [[Span(f"{name:<8}", "muted"), Span(one_line(text, 300))] for name, text in rows.items() if text.strip()]


def _request(repo: Repo, origin: LineOrigin) -> str:
    if origin.run:
        return origin.turn.title if origin.turn else origin.run.state.request
    if not origin.evidence:
        return ""
    brief = f"{LOOSE_TASKS}/{Path(origin.task).name}/{Path(origin.task).name}-BRIEF.md"
    text = text_in(repo, origin.line.commit, brief) or read_text_or_empty(repo.root / brief)
    return text.partition("## Request")[2].strip()


def _stored_decisions(repo: Repo, task: str) -> list[str]:
    """Returns the decisions filed under the task, or under the slice or the milestone that it belongs to."""
    if not task:
        return []
    owners = {task, *map(str, TaskId.parse(task).ancestors)}
    return [
        " → ".join(filter(None, [entry.decision, entry.choice])) + (f" ({entry.rationale})" if entry.rationale else "")
        for entry in view_decisions(repo.root).entries
        if owners & {entry.when, entry.scope, Path(entry.path).stem}
    ]


def _decisions_in(run: PastRun) -> list[str]:
    """Returns the answers and instructions that the person gave during the run."""
    asked, found = {}, []
    for event in run.events:
        match event:
            case ev.Asked(question=Query() as query):
                asked[query.id] = query.text
            case ev.Answered() if event.answer.text:
                found.append(f"{asked.get(event.id, f'You chose to {event.answer.choice}')} → {event.answer.text}")
            case ev.Steered() if run.state.kind != "chat":
                found.append(f"You said: {event.text}")
    return found


def _check_lines(origin: LineOrigin) -> list[Line]:
    task = origin.run.state.tasks.get(origin.task) if origin.run else None
    if task and task.gates:
        report, place = task.gates[-1], (origin.line.path, origin.line.number)
        own = [mark for mark in report.marks.lines if (mark.path, mark.line) == place]
        held = [[MARK_SIGNS[mark.mark], Span(f" This line is {mark.mark}: {mark_reason(mark)}")] for mark in own]
        return [*held, gate_line(report), *evidence_lines(report)]
    if evidence := origin.evidence:
        commands = [[Span(one_line(check.command), "muted")] for check in evidence.checks]
        return [[Span(one_line(evidence.result.replace("_", " ")))], *commands]
    return paragraph("None: a chat has no gate.", "warn") if origin.turn else []


def _transcript_lines(origin: LineOrigin) -> list[Line]:
    """Returns the call that wrote the line, after the last words before it."""
    entries = [entry for entry in origin.run.state.entries if entry.task in ("", origin.task)] if origin.run else []
    rank, at = max(((_likeness(entry, origin), at) for at, entry in enumerate(entries)), default=(0, 0))
    if not rank:
        return []
    words = next((entry for entry in reversed(entries[:at]) if isinstance(entry, ModelEntry | UserEntry)), None)
    heading, *details = entry_lines(entries[at], detailed=True)
    texts = [plain_text([row]).strip() for row in details]
    added = f"+{origin.line.text}".strip()
    middle = texts.index(added) if added in texts else 0
    first = max(0, middle - _CALL_LINES // 2)
    lead = entry_lines(words, detailed=True)[-_CALL_LINES:] if words else []
    return [*lead, heading, *details[first : first + _CALL_LINES]]


def _likeness(entry: Entry, origin: LineOrigin) -> int:
    """Scores how likely a call wrote the line: 3 if it adds it, 2 if it names it, 1 if it touches its file."""
    if not (isinstance(entry, ToolCallEntry) and entry.finished) or entry.finished.failed:
        return 0
    text, name, diff = origin.line.text.strip(), Path(origin.line.path).name, entry.finished.diff
    if diff and Path(str(entry.arguments.get("path"))).name == name:
        return 3 if any(row[:1] == "+" and row[1:].strip() == text for row in diff.splitlines()) else 1
    command = str(entry.arguments.get("command", ""))
    if name not in command:
        return 0
    return 2 if text in command else 1
