"""How each entry of a transcript looks."""

import json
import re
from contextlib import suppress
from functools import partial

from forge_tui.base.display.styled_lines import Span
from forge_tui.base.next_step import spelled_for_prompt
from forge_tui.journal.state import GateEntry, NoteEntry, RunState, ToolCallEntry, UserEntry
from forge_tui.present.result import closing_lines
from forge_tui.present.wording import call_line, evidence_lines, gate_line
from forge_tui.ui.draw.blocks import Block, line_blocks, row_block, section, text_block
from forge_tui.ui.draw.code import highlight, language_of, output_rows, shaded
from forge_tui.ui.draw.diff import diff_blocks
from forge_tui.ui.draw.rows import Row, align_ends, cell_width, fit, wrap, wrap_line, wrap_text
from forge_tui.ui.state.compact_state import DisplayNote

_RAIL: Row = [("│ ", "rule")]
_LIVE_ROWS, _FAILURE_ROWS = 6, 3
_NOTE_MARKS = {"good": "✓", "warn": "!", "bad": "✗"}
_STRING_FIELD = re.compile(r'"(\w+)"\s*:\s*"((?:[^"\\]+|\\[^u]|\\u[0-9a-fA-F]{4})*+)')


def user_entry_block(said: UserEntry, gap: bool) -> Block:
    def draw(width: int) -> list[Row]:
        return [shaded(row, width, "raised") for row in wrap_text(said.text, "strong", width, [("❯ ", "brand")])]

    return Block(draw, said.text.count("\n") + 1, gap=gap)


def note_block(note: NoteEntry, run_id: str) -> Block:
    mark = _NOTE_MARKS.get(note.tone, "·")
    return text_block(spelled_for_prompt(note.text, run_id), note.tone, gap=True, margin=[(f"{mark} ", note.tone)])


def closing_blocks(state: RunState) -> list[Block]:
    lines = [[Span(spelled_for_prompt(text, state.id), tone) for text, tone in line] for line in closing_lines(state)]
    return [section("Done", "good"), *line_blocks(lines)]


def display_note_blocks(listing: DisplayNote, unfolded: bool) -> list[Block]:
    if not listing.items:
        return [row_block([("◇ ", "faint"), (listing.label, "title"), (f"  {listing.text}", "faint")], gap=True)]
    heading = [*_fold_mark(unfolded), (listing.label, "accent"), (f" {listing.text}", "muted")]
    lines = ([(name, ""), (f"  {remark}" if name else remark, "muted")] for name, remark in listing.items if unfolded)
    return [row_block(heading, gap=True, key=listing), *(Block(partial(_railed, line)) for line in lines)]


def gate_blocks(judged: GateEntry, unfolded: bool) -> list[Block]:
    heading = Block(partial(wrap, gate_line(judged.report), first=_fold_mark(unfolded)), gap=True, key=judged)
    return [heading, *(Block(partial(_railed, line)) for line in (evidence_lines(judged.report) if unfolded else ()))]


def call_blocks(call: ToolCallEntry, unfolded: bool, gap: bool) -> list[Block]:
    if not call.id:
        return [Block(partial(_drafted_call, call.tool, call.streamed), gap=gap)]
    blocks = [Block(partial(_call_heading, call, unfolded), gap=gap, key=call)]
    done = call.finished
    if unfolded and not (done and done.diff):
        arguments = call.arguments
        if call.edited_command:
            arguments = {**arguments, "command": call.edited_command, "proposed": arguments["command"]}
        blocks += [Block(partial(_argument, name, value)) for name, value in arguments.items()]
    if not done:
        return [*blocks, _tail(call.printed, _LIVE_ROWS)]
    if not unfolded:
        return [*blocks, _tail(done.output, _FAILURE_ROWS)] if done.failed else blocks
    if done.diff:
        return blocks + diff_blocks(done.diff, headers=False, margin=_RAIL)
    return [*blocks, Block(partial(_output, done.output), done.output.count("\n") + 1)]


def _fold_mark(unfolded: bool) -> Row:
    return [("▾ " if unfolded else "▸ ", "faint")]


def _call_heading(call: ToolCallEntry, unfolded: bool, width: int) -> list[Row]:
    mark = [("● ", "accent")] if call.started and not call.finished else _fold_mark(unfolded)
    row = [*mark, *call_line(call)]
    if cell_width(row) > width and call.finished and call.finished.summary:  # The subject gives way to the outcome.
        outcome = [(row[-1][0].strip(), row[-1][1])]
        return [align_ends(row[:-1], fit(outcome, min(cell_width(outcome), width // 2)), width)]
    return [row]


def _railed(line: Row, width: int) -> list[Row]:
    return [[*_RAIL, *row] for row in wrap_line(line, width - cell_width(_RAIL))]


def _argument(name: str, value: object, width: int) -> list[Row]:
    return wrap_text(argument_text(value), "", width, [*_RAIL, (f"{name}: ", "faint")], [*_RAIL, ("  ", "")])


def argument_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _output(output: str, width: int) -> list[Row]:
    return [row for line in output_rows(output) for row in wrap(line, width, _RAIL, _RAIL, words=False)]


def _tail(output: str, rows: int) -> Block:
    ending = "\n".join(output.rstrip().split("\n")[-rows:])
    return Block(lambda width: _output(ending, width)[-rows:] if ending else [], rows)


def _drafted_call(tool: str, streamed: str, width: int) -> list[Row]:
    """Draws a tool call as far as it has arrived, with the last lines of what it is writing."""
    arguments = {}
    for name, escaped in _STRING_FIELD.findall(streamed):
        with suppress(ValueError):
            arguments[name] = json.loads(f'"{escaped}"', strict=False)
    rows: list[Row] = [[("◌ ", "accent"), *call_line(ToolCallEntry(tool, streamed=streamed))]]
    *earlier, latest = next(reversed(arguments.values()), "").split("\n")
    if earlier:
        ending = "\n".join([*earlier, latest][-_LIVE_ROWS:])
        rows += [[*_RAIL, *row] for row in highlight(ending, language_of(arguments.get("path", "")))]
    return rows
