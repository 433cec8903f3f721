"""Every key, under an id that never changes. Bindings, hints, help, the palette and the manual are made from this."""

from collections.abc import Mapping
from typing import NamedTuple

from textual.binding import Binding


class Key(NamedTuple):
    default: str  # Textual's names, separated by commas. Hints show the first.
    does: str


PLACES = {
    "app": "Anywhere",
    "prompt": "Prompt",
    "pane": "Any pane",
    "answer": "Questions",
    "diff": "Diff",
    "plan": "Plan",
    "runs": "Past runs",
    "timeline": "Timeline",
}
KEYS = {
    "app.next": Key("tab", "Go to the open question, or to the next pane"),
    "app.previous": Key("shift+tab", "Go to the previous pane"),
    "app.back": Key("escape", "Back out; at the prompt, stop the run"),
    "app.go_on": Key("ctrl+g", "Bring back a question, resume a run, or raise its cap"),
    "app.discard": Key("f8", "Give up the paused run, after a preview"),
    "app.unfold": Key("ctrl+o", "Unfold or fold every tool call"),
    "app.start": Key("ctrl+t", "Start from your uncommitted edits, or from HEAD"),
    "app.runs": Key("ctrl+r", "Browse and search past runs"),
    "app.timeline": Key("ctrl+l", "Step through this run, play it back or rewind it"),
    "app.switch": Key("ctrl+n", "Go to the next live run; those that need you come first"),
    "app.route": Key("f2", "Change the run's route"),
    "app.page_up": Key("pageup", "Scroll the transcript or the open question up"),
    "app.page_down": Key("pagedown", "Scroll the transcript or the open question down"),
    "app.find": Key("ctrl+f", "Search the transcript, or the pane that has the keys"),
    "app.clear": Key("ctrl+c", "Clear the prompt"),
    "app.palette": Key("ctrl+p", "Open the palette of commands and keys"),
    "app.help": Key("f1", "Show help"),
    "app.quit": Key("ctrl+q", "Quit; a live run keeps going"),
    "prompt.send": Key("enter", "Send"),
    "prompt.new_line": Key("ctrl+j,shift+enter,alt+enter", "Add a line"),
    "prompt.complete": Key("tab", "Take the highlighted completion"),
    "prompt.history": Key("ctrl+s", "Search what you typed before"),
    "pane.up": Key("up,k", "Move up"),
    "pane.down": Key("down,j", "Move down"),
    "pane.page_up": Key("b", "Go up a page"),
    "pane.page_down": Key("f", "Go down a page"),
    "pane.first": Key("home,g", "Go to the start"),
    "pane.last": Key("end,G", "Go to the end, and follow a live run"),
    "pane.next": Key("n", "Go to the next match, call or hunk"),
    "pane.previous": Key("p,N", "Go to the previous match, call or hunk"),
    "pane.choose": Key("enter,space", "Open or fold what is selected"),
    "pane.find": Key("slash", "Search; in the plan, filter"),
    "pane.copy": Key("ctrl+y", "Copy the rows in view; in the diff, the hunk"),
    "pane.help": Key("question_mark", "Show help"),
    "answer.approve": Key("y", "Approve, trust or confirm"),
    "answer.always": Key("a", "Approve, and always allow the like"),
    "answer.edit": Key("e", "Edit the command or the proposal"),
    "answer.reject": Key("r", "Reject, revise or reply, in your own words"),
    "answer.merge": Key("m", "Merge the change"),
    "answer.apply": Key("a", "Apply the change to your files"),
    "answer.branch": Key("l", "Leave the change on a branch"),
    "answer.cancel": Key("n", "Cancel what was previewed"),
    "diff.next_file": Key("right_square_bracket,l,right", "Go to the next file"),
    "diff.previous_file": Key("left_square_bracket,h,left", "Go to the previous file"),
    "diff.files": Key("o", "Pick a file by name"),
    "diff.comment": Key("c", "Comment on the line, or change its comment"),
    "diff.review": Key("s", "Put all comments in the prompt, as one review"),
    "diff.next_remark": Key("m", "Go to the next finding or comment"),
    "diff.layout": Key("v", "Switch between unified and side by side"),
    "diff.scope": Key("w", "Switch between the task and its whole slice"),
    "diff.edit": Key("e", "Open the line in your editor"),
    "plan.fold": Key("left,h", "Fold, or go to the parent"),
    "plan.unfold": Key("right,l", "Unfold"),
    "plan.text_down": Key("J", "Scroll the item's text down"),
    "plan.text_up": Key("K", "Scroll the item's text up"),
    "plan.text": Key("t", "Switch between the item's work and its text"),
    "plan.open": Key("o", "Open the run behind the item"),
    "plan.undo": Key("u", "Undo the item, after a preview"),
    "runs.next_filter": Key("right,l", "Show the next kind of run"),
    "runs.previous_filter": Key("left,h", "Show the previous kind of run"),
    "runs.timeline": Key("t", "Open the run's timeline"),
    "runs.resume": Key("r", "Resume the run"),
    "runs.export": Key("e", "Export the run"),
    "runs.undo": Key("u", "Undo the run, after a preview"),
    "runs.discard": Key("x", "Give up the run, after a preview"),
    "runs.remove": Key("d", "Remove the run, after a preview"),
    "runs.prune": Key("D", "Remove old runs, after a preview"),
    "timeline.back": Key("left,h", "Go back a step"),
    "timeline.forward": Key("right,l", "Go on a step"),
    "timeline.earlier": Key("left_square_bracket,shift+left", "Go to the previous task, gate or pause"),
    "timeline.later": Key("right_square_bracket,shift+right", "Go to the next task, gate or pause"),
    "timeline.play": Key("space", "Play or pause"),
    "timeline.pace": Key("f", "Change the speed"),
    "timeline.rewind": Key("r", "Rewind to here with new words"),
}
_SHOWN = {
    "up": "↑",
    "down": "↓",
    "left": "←",
    "right": "→",
    "escape": "Esc",
    "pageup": "PgUp",
    "pagedown": "PgDn",
    "slash": "/",
    "question_mark": "?",
    "left_square_bracket": "[",
    "right_square_bracket": "]",
}
_remapped: dict[str, str] = {}


def remap(keys: Mapping[str, str]) -> None:
    _remapped.clear()
    _remapped.update(keys)


def bind(name: str, action: str, *, priority: bool = False) -> Binding:
    return Binding(KEYS[name].default, action, id=name, priority=priority)


def keys_of(name: str) -> list[str]:
    """A name that is no id is a key itself."""
    return _remapped.get(name, KEYS[name].default).split(",") if name in KEYS else [name]


def spelled(key: str) -> str:
    """As it is written on screen."""
    *held, last = key.split("+")
    if held == ["ctrl"] and len(last) == 1:
        return f"^{last.upper()}"
    return "+".join(_SHOWN.get(part) or (part.title() if len(part) > 1 else part) for part in (*held, last))


def label(names: str) -> str:
    """Each id becomes the key that it has now. Other words stay as they are."""
    text = " ".join(spelled(keys_of(name)[0]) if name in KEYS else name for name in names.split(" "))
    return text.replace("↑ ↓", "↑↓").replace("← →", "←→")
