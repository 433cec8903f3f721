"""How much of a file the model has been shown, judged from the conversation as the provider gets it.

So a cut, a redaction or a compaction counts without having to report itself.
"""

import re
from collections.abc import Iterator

from forge_tui.agent.tools.files.common import content_digest
from forge_tui.agent.tools.tool import CallContext
from forge_tui.journal.state import ToolCallEntry

WHOLE = " whole"  # After a digest in `seen`: a write left the file as the model knows all of it.
_NUMBERED = re.compile(r"^(\d+)\t(.*)$", re.MULTILINE)


def lines_of(content: bytes) -> list[str]:
    """Returns the lines as `read_file` numbers them."""
    text = content.decode("utf-8-sig", errors="replace")
    return [line.removesuffix("\r") for line in text.removesuffix("\n").split("\n")] if text else []


def unshown_lines(context: CallContext, name: str, content: bytes, *, by_next_reply: bool = False) -> list[int]:
    """Returns the numbers of the file's lines that the conversation does not hold exactly as they are now."""
    blocks = [block for message in context.unit.messages for block in message["content"]]
    asked = {block["id"] for block in blocks if block["type"] == "tool_use"}
    answered = asked if by_next_reply else {block["tool_use_id"] for block in blocks if block["type"] == "tool_result"}
    known, lines = content_digest(content) + WHOLE, lines_of(content)
    views = list(_excerpts(context, name))
    for call in _calls(context):
        assert call.finished
        if call.id in asked and call.finished.seen.get(name) == known:
            return []
        if call.id in answered and call.tool == "read_file" and name in call.finished.seen:
            views.append(call.finished.output)
        was_printed = call.id in answered and call.tool == "run_command" and _mentions(call, name)
        if was_printed and "\n".join(lines).rstrip("\n") in call.finished.output:
            return []
    shown = {(int(number), line) for view in views for number, line in _NUMBERED.findall(view)}
    return [number for number, line in enumerate(lines, 1) if (number, line) not in shown]


def may_have_seen(context: CallContext, name: str) -> bool:
    """Whether the model may have seen any part of the file, even before a compaction."""
    earlier = (call for call in _calls(context) if call not in context.unit.calls)
    briefs = (message.text for message in context.unit.said)
    return any(f'<excerpt path="{name}"' in text or f"+++ b/{name}" in text for text in briefs) or any(
        _mentions(call, name) for call in earlier if call.tool != "list_files"
    )


def _calls(context: CallContext) -> Iterator[ToolCallEntry]:
    for entry in context.tool_context.run.state.entries:
        if isinstance(entry, ToolCallEntry) and entry.finished and entry.finished.unit == context.unit.id:
            yield entry


def _mentions(call: ToolCallEntry, name: str) -> bool:
    assert call.finished
    last_part = name.rpartition("/")[2]
    is_named = last_part in str(call.arguments.get("command", ""))
    return is_named or name in call.finished.seen or (not call.finished.failed and name in call.finished.output)


def _excerpts(context: CallContext, name: str) -> Iterator[str]:
    start = f'<excerpt path="{name}" '
    for message in context.unit.messages:
        for block in message["content"] if message["role"] == "user" else ():
            if block["type"] == "text" and start in block["text"]:
                yield block["text"].partition(start)[2].partition("\n</excerpt>")[0]
