"""What was said at the prompt, in the form in which a later request is told of it."""

from forge_tui.base.text import first_few, head_and_tail, one_line
from forge_tui.journal.events import Turn
from forge_tui.journal.state import ModelEntry, RunState, TaskState, ToolCallEntry, UserEntry

_SAID_CHARACTERS, _REPLY_CHARACTERS = 4000, 8000
_WHOLE_CHARACTERS = 20_000  # The latest turns are kept whole up to this. Older ones are cut to a line each.
_LINE_CHARACTERS = 200
_MOST_TURNS = 30
_NAMED_FILES = 20


def turns_so_far(state: RunState) -> list[Turn]:
    """Returns the conversation up to and with this run, oldest first. Its size has a limit."""
    return _fitted([*state.earlier, *(_talk_turns(state) if state.is_talk else [_work_turn(state)])])


def answers_to_agents(state: RunState) -> list[str]:
    """Returns each question that an agent put to the person, with their answer."""
    return [
        f"{one_line(str(entry.arguments.get('question', '')), 600)} {entry.finished.output}"
        for entry in state.entries
        if isinstance(entry, ToolCallEntry) and entry.tool == "ask_user"
        if entry.finished and not entry.finished.failed
    ]


def _talk_turns(state: RunState) -> list[Turn]:
    """Returns each of the person's messages with what the model said after its last tool call."""
    said: list[str] = []
    replies: list[list[str]] = []
    has_used_tool = False
    for entry in state.entries:
        if isinstance(entry, UserEntry):
            said.append(entry.text)
            replies.append([])
        elif isinstance(entry, ToolCallEntry):
            has_used_tool = True
        elif isinstance(entry, ModelEntry) and not entry.thinking and replies:
            replies[-1] = [entry.text] if has_used_tool else [*replies[-1], entry.text]
            has_used_tool = False
    if replies and state.task and (files := _changed_files(state.task)):
        replies[-1].append(f"[This chat changed {files} in the user's checkout.]")
    return [Turn(words, "\n\n".join(reply)) for words, reply in zip(said, replies, strict=True)]


def _work_turn(state: RunState) -> Turn:
    """Returns the request with all that the person added to it, and what became of it."""
    lines = [f"Understood as: {state.subject}"] if state.subject != state.request else []
    for task in state.tasks.values():
        if task.kind in ("loose", "slice"):
            name = f"Task “{task.title}”" if task.kind == "slice" else "The task"  # A loose one's title is the request.
            lines += [f"{name}: {_outcome(state, task)}", *_summaries(state, task)]
            if files := _changed_files(task):
                lines.append(f"It changed {files}.")
        elif task.kind == "milestone":
            lines.append(f"Milestone {task.id}: {task.title}")
    if state.message:
        lines.append(f"The run stopped: {state.message}")
    asked = [f"The agent asked: {exchange}" for exchange in answers_to_agents(state)]
    return Turn("\n\n".join([state.request, *state.guidance]), "\n".join([*asked, *lines]))


def _outcome(state: RunState, task: TaskState) -> str:
    if task.id in state.undone:
        return "it shipped, and the user has undone it."
    if not task.shipped:
        return "it was discarded." if task.discarded else "it has not shipped, so its change is not in the files."
    if task.shipped.mode == "merge":
        return f"merged as commit {task.shipped.commit[:12]}."
    if task.shipped.mode == "apply":
        return "applied to the user's working files, uncommitted."
    return f"left on the branch {task.shipped.branch or task.place.branch}, and not merged by this run."


def _summaries(state: RunState, task: TaskState) -> list[str]:
    units = (state.units.get(part.id) for part in (*state.children_of(task), task))
    return [unit.submitted["summary"] for unit in units if unit and unit.submitted.get("summary")]


def _changed_files(task: TaskState) -> str:
    return first_few([file.path for file in task.changes.files], _NAMED_FILES) if task.changes else ""


def _fitted(turns: list[Turn]) -> list[Turn]:
    fitted, room = [], _WHOLE_CHARACTERS
    for turn in reversed(turns[-_MOST_TURNS:]):
        said, reply = _cut(turn.said, _SAID_CHARACTERS), _cut(turn.reply, _REPLY_CHARACTERS)
        room -= len(said) + len(reply)
        if room < 0:
            said, reply = one_line(said, _LINE_CHARACTERS), one_line(reply, _LINE_CHARACTERS)
        fitted.append(Turn(said, reply))
    return fitted[::-1]


def _cut(text: str, limit: int) -> str:
    """Cuts to well under the limit, so that a turn that is handed on many times is cut only once."""
    return text if len(text) <= limit else head_and_tail(text, limit - _LINE_CHARACTERS)
