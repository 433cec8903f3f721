"""`context` with no search words: shows what takes up the model's context in a run's latest conversation."""

from collections import Counter
from pathlib import Path

import msgspec

from forge_tui.base.display.styled_lines import Line, Span, paragraph
from forge_tui.base.errors import ForgeError
from forge_tui.base.git import find_repo
from forge_tui.base.text import one_line
from forge_tui.commands.spec import CommandReport
from forge_tui.journal.state import UnitState
from forge_tui.journal.store import RunStore

_CHARACTERS_PER_TOKEN = 4
_IMAGE_CHARACTERS = 1500 * _CHARACTERS_PER_TOKEN
_BAR_WIDTH = 20
_PARTS = {"thinking": "thinking", "redacted_thinking": "thinking", "tool_use": "tool calls", "image": "images"}


def context_use(folder: Path, run: str | None) -> CommandReport:
    store = RunStore(find_repo(folder))
    unit = store.load(store.find(run)).unit
    if not unit:
        raise ForgeError("That run has not spoken to a model yet.", "To search the code, give `context` some words.")
    sizes = _characters_by_part(unit)
    whole = sum(sizes.values())
    total = unit.context_tokens or whole // _CHARACTERS_PER_TOKEN
    tokens = {part: round(total * size / whole) for part, size in sizes.most_common() if size}
    lines: list[Line] = [[Span(f"{total:,} tokens", "title"), Span(f"  {unit.started.role} · {unit.model}", "muted")]]
    for part, amount in tokens.items():
        bar = "█" * round(_BAR_WIDTH * sizes[part] / whole)
        lines.append([Span(f"{amount:>9,}  "), Span(bar.ljust(_BAR_WIDTH), "accent"), Span(f"  {one_line(part)}")])
    hint = "The parts are estimated from their length. /compact replaces the conversation with a summary."
    return CommandReport([*lines, *paragraph(hint, "muted")], {"tokens": total, "parts": tokens})


def _characters_by_part(unit: UnitState) -> Counter[str]:
    sizes = Counter({"instructions": len(unit.started.system), "tools and skills": _size(unit.started.tools)})
    tools: dict[str, str] = {}
    for message in unit.messages:
        for block in message["content"]:
            kind = block["type"]
            if kind == "tool_use":
                tools[block["id"]] = block["name"]
            if kind == "tool_result":
                part = f"results of {tools.get(block['tool_use_id'], 'tools')}"
            else:
                part = _PARTS.get(kind, "briefs and your messages" if message["role"] == "user" else "replies")
            sizes[part] += _IMAGE_CHARACTERS if kind == "image" else _size(block)
    return sizes


def _size(value: object) -> int:
    return len(msgspec.json.encode(value))
