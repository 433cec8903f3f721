"""A run as a web page: how it ended, and then how it got there."""

from collections.abc import Iterator
from itertools import dropwhile
from pathlib import Path
from textwrap import dedent

from markdown_it import MarkdownIt

from forge_tui.base.display.styled_lines import Line, Span, Tone, plain_text
from forge_tui.base.display.web_page import escape_html, span_html, web_page
from forge_tui.base.task_id import TaskId
from forge_tui.base.text import head_and_tail, printable
from forge_tui.commands.handlers.history.export.header import header_fields, run_title
from forge_tui.commands.handlers.history.runs import damage_lines
from forge_tui.history.index import PastRun
from forge_tui.journal.events import FileChange
from forge_tui.journal.evidence import GateReport
from forge_tui.journal.state import Entry, GateEntry, ModelEntry, RunState, ToolCallEntry, UserEntry
from forge_tui.present.result import changed_files
from forge_tui.present.transcript import entry_lines
from forge_tui.present.wording import VERIFICATION_LABELS, call_line, evidence_lines

_MARKDOWN = MarkdownIt("js-default").disable(["image", "link", "autolink", "reference"])
_DIFF_TONES: dict[str, Tone] = {"+": "good", "-": "bad", " ": "plain"}
_KINDS = {"loose": "task", "talk": "about"}
_OUTPUT_CHARACTERS = 4000


def as_html(run: PastRun) -> str:
    facts = header_fields(run)
    about = f"run {facts.pop('Run').text} · {facts.pop('Started').text}"
    parts = [*_ending(run.state), "<h2>Transcript</h2>", *_transcript(run.state)]
    return web_page(run_title(run), about, facts, parts, Path(__file__).with_name("page.css"))


def _ending(state: RunState) -> Iterator[str]:
    if damage := damage_lines(state):
        yield _card("Damage", escape_html(plain_text(damage)), "warn")
    if state.message:
        yield _card(state.status, escape_html(f"{state.message} {state.next_step}"), "warn")
    for task in state.deliverables:
        if task.report:
            yield _gate(task.report, f"Evidence for {task.name}" if task.parent else "Evidence")
    if files := changed_files(state):
        yield _card("Files", f'<div class="files">{"".join(map(_file, files))}</div>')


def _file(file: FileChange) -> str:
    status = span_html(Span("" if file.status == "changed" else file.status, "muted"))
    sizes = _lines([[Span(f"+{file.added:,}", "good"), Span(f"−{file.removed:,}", "bad")]])
    return f"<span>{escape_html(file.path)} {status}</span>{sizes}"


def _transcript(state: RunState) -> Iterator[str]:
    """Yields the transcript as HTML. Where there are several tasks, a heading names each."""
    current = ""
    for entry in state.entries:
        task = state.tasks.get(entry.task or "")
        if task and task.id != current and len(state.tasks) > 1:
            current = task.id
            label = "/".join(TaskId.parse(task.id).below_root) or _KINDS.get(task.kind, task.kind)
            yield f'<h3 class="task">{span_html(Span(label, "accent"))} {escape_html(task.title)}</h3>'
        yield _entry(entry, state)


def _entry(entry: Entry, state: RunState) -> str:
    match entry:
        case UserEntry():
            return _card("You", f'<div class="said">{escape_html(entry.text)}</div>', "accent")
        case ModelEntry(thinking=True):
            return _folded(
                span_html(Span("thinking", "muted")), f'<div class="card muted">{escape_html(entry.text)}</div>'
            )
        case ModelEntry():
            return f'<section class="prose">{_MARKDOWN.render(printable(entry.text))}</section>'
        case ToolCallEntry():
            return _call(entry, state)
        case GateEntry():
            return _gate(entry.report, "Gate")
    return f'<p class="note">{_lines(entry_lines(entry))}</p>'


def _call(call: ToolCallEntry, state: RunState) -> str:
    heading, end = _lines([call_line(call)]), call.finished
    if end and end.result is not None:
        role = state.units[end.unit].started.role.replace("_", " ")
        return _card(role, f'<div class="result">{_data(end.result) or "Nothing to add."}</div>')
    if end and end.diff:
        lines = dropwhile(lambda line: line.startswith(("--- ", "+++ ")), printable(end.diff).splitlines())
        changes = "".join(span_html(Span(line, _DIFF_TONES.get(line[:1], "muted"))) for line in lines)
        return _folded(heading, f'<pre class="card diff"><code>{changes}</code></pre>', is_open=True)
    if output := plain_text(entry_lines(call, detailed=True)[1:]):
        return _folded(heading, f'<pre class="card">{escape_html(dedent(output))}</pre>')
    return f'<div class="call">{heading}</div>'


def _data(value: object) -> str:
    """Returns a role's result as HTML, without what is empty."""
    if isinstance(value, dict):
        parts = ((name.replace("_", " "), _data(part)) for name, part in value.items())
        rows = "".join(f"<dt>{escape_html(name)}</dt><dd>{part}</dd>" for name, part in parts if part)
        return rows and f"<dl>{rows}</dl>"
    if isinstance(value, list):
        items = "".join(f"<li>{item}</li>" for item in map(_data, value) if item)
        return items and f"<ul>{items}</ul>"
    return f'<span class="words">{escape_html(str(value))}</span>' if value else ""


def _gate(report: GateReport, label: str) -> str:
    verdict = VERIFICATION_LABELS[report.verification]
    parts = [f'<b>{span_html(verdict)}</b><pre class="evidence">{_lines(evidence_lines(report))}</pre>']
    for failed in (check for check in report.checks if check.blocks and check.output):
        output = escape_html(head_and_tail(failed.output, _OUTPUT_CHARACTERS))
        parts.append(_folded(escape_html(f"output of {failed.check.name}"), f'<pre class="muted">{output}</pre>'))
    return _card(label, "".join(parts), verdict.tone)


def _card(label: str, body: str, edge: str = "") -> str:
    classes = f"card edged {edge}" if edge else "card"
    return f'<section class="{classes}"><div class="label">{escape_html(label)}</div>{body}</section>'


def _folded(summary: str, body: str, *, is_open: bool = False) -> str:
    attribute = " open" if is_open else ""
    return f'<details class="call"{attribute}><summary>{summary}</summary>{body}</details>'


def _lines(lines: list[Line]) -> str:
    return "\n".join("".join(map(span_html, line)) for line in lines)
