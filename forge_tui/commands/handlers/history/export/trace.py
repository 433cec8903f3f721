"""A run in the Trace Event Format, which Perfetto and chrome://tracing draw as a timeline."""

import json
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from msgspec import to_builtins

from forge_tui.base.display.styled_lines import plain_text
from forge_tui.history.index import PastRun
from forge_tui.journal import events as ev
from forge_tui.journal.state import ToolCallEntry
from forge_tui.present.result import result_json
from forge_tui.present.wording import call_line


class _Step(NamedTuple):
    lane: str
    category: str
    name: str
    start: float
    end: float
    details: Mapping[str, object]


def as_trace(run: PastRun) -> str:
    steps = sorted([*_recorded_steps(run.events), *_tool_steps(run)], key=lambda step: step.start)
    origin = min([run.state.started_at, *(step.start for step in steps)])
    lanes: dict[tuple[str, int], float] = {}  # When each is free again: a viewer drops steps that overlap in one.
    records: list[dict[str, object]] = []
    for step in steps:
        row = 0
        while lanes.get((step.lane, row), step.start) > step.start:
            row += 1
        lane = step.lane, row
        is_new = lane not in lanes
        lanes[lane] = step.end
        place = {"pid": 1, "tid": list(lanes).index(lane) + 1}
        if is_new:
            records.append({"ph": "M", "name": "thread_name", **place, "args": {"name": step.lane}})
        times = {"ts": round((step.start - origin) * 1e6), "dur": round(max(0, step.end - step.start) * 1e6)}
        records.append({"ph": "X", "name": step.name, "cat": step.category, **place, **times, "args": step.details})
    trace = {"traceEvents": records, "displayTimeUnit": "ms", "otherData": result_json(run.state)}
    return json.dumps(to_builtins(trace), indent=1) + "\n"  # ASCII, so that printing it changes nothing.


def _recorded_steps(events: list[ev.Event]) -> Iterator[_Step]:
    asked: dict[str, ev.Asked] = {}
    details: dict[str, object]
    for event in events:
        at = event.at
        match event:
            case ev.ModelReplied():
                details = {"usage": event.usage, "cost_usd": event.cost, "stop_reason": event.stop_reason}
                yield _Step(event.unit, "model", event.model, at - event.seconds, at, details)
            case ev.CheckFinished(result=result):
                details = {"command": result.check.command, "purpose": event.purpose, "outcome": result.outcome}
                yield _Step(f"{event.task} checks", "check", result.check.name, at - result.seconds, at, details)
            case ev.Asked():
                asked[event.question.id] = event
            case ev.Answered() if event.id in asked:
                kind = type(asked[event.id].question).__name__
                yield _Step("person", "question", kind, asked[event.id].at, at, {"answer": event.answer})
            case ev.StageEntered():
                yield _Step("run", "stage", event.stage, at, at, {"task": event.task})
            case ev.Steered() | ev.GateFinished() | ev.Shipped() | ev.RunPaused() | ev.RunFailed() | ev.Undone():
                yield _Step("run", "event", type(event).__name__, at, at, to_builtins(event))


def _tool_steps(run: PastRun) -> Iterator[_Step]:
    for call in run.state.entries:
        if isinstance(call, ToolCallEntry) and (end := call.finished):
            details = {"tool": call.tool, "arguments": call.arguments, "failed": end.failed}
            yield _Step(end.unit, "tool", plain_text([call_line(call)]), (call.started or end).at, end.at, details)
