"""Every key, under an id that never changes. Bindings, hints, help, the palette and the manual are made from this."""

from collections.abc import Mapping
from typing import NamedTuple

from textual.binding import Binding


class KeySpec(NamedTuple):
    default: str  # Textual's names, separated by commas. Hints show the first.
    does: str


KEY_SCOPES = {
    "app": "Anywhere",
    "prompt": "Prompt",
    "pane": "Any pane",
    "answer": "Questions",
    "diff": "Diff",
    "prove": "The report of /prove",
    "plan": "Plan",
    "runs": "Past runs",
    "timeline": "Timeline",
}
KEYS = {
    "app.next": KeySpec("tab", "Go to the next pane, or open the question that waits"),
    "app.previous": KeySpec("shift+tab", "Go to the previous pane"),
    "app.back": KeySpec("escape", "Back out; at the prompt, stop the run"),
    "app.go_on": KeySpec("ctrl+g", "Bring back a question, resume a run, or raise its cap"),
    "app.discard": KeySpec("f8", "Give up the paused run, after a preview"),
    "app.unfold": KeySpec("ctrl+o", "Unfold or fold every tool call"),
    "app.start": KeySpec("ctrl+t", "Start from your uncommitted edits, or from HEAD"),
    "app.runs": KeySpec("ctrl+r", "Browse and search past runs"),
    "app.timeline": KeySpec("ctrl+l", "Step through this run, play it back or rewind it"),
    "app.switch": KeySpec("ctrl+n", "Go to the next live run; those that need you come first"),
    "app.route": KeySpec("f2", "Change the run's route"),
    "app.page_up": KeySpec("pageup", "Scroll up the question, or the pane that is being read"),
    "app.page_down": KeySpec("pagedown", "Scroll down the question, or the pane that is being read"),
    "app.find": KeySpec("ctrl+f", "Search the transcript, or the pane that has the keys"),
    "app.clear": KeySpec("ctrl+c", "Clear the prompt"),
    "app.palette": KeySpec("ctrl+p", "Open the palette of commands and keys"),
    "app.help": KeySpec("f1", "Show help"),
    "app.quit": KeySpec("ctrl+q", "Quit; a live run keeps going"),
    "prompt.send": KeySpec("enter", "Send"),
    "prompt.new_line": KeySpec("ctrl+j,shift+enter,alt+enter", "Add a line"),
    "prompt.complete": KeySpec("tab", "Take the highlighted completion"),
    "prompt.history": KeySpec("ctrl+s", "Search what you typed before"),
    "pane.up": KeySpec("up,k", "Move up"),
    "pane.down": KeySpec("down,j", "Move down"),
    "pane.page_up": KeySpec("b", "Go up a page"),
    "pane.page_down": KeySpec("f", "Go down a page"),
    "pane.first": KeySpec("home,g", "Go to the start"),
    "pane.last": KeySpec("end,G", "Go to the end, and follow a live run"),
    "pane.next": KeySpec("n", "Go to the next match, call or hunk"),
    "pane.previous": KeySpec("p,N", "Go to the previous match, call or hunk"),
    "pane.choose": KeySpec("enter,space", "Open or fold what is selected"),
    "pane.find": KeySpec("slash", "Search; in the plan, filter"),
    "pane.copy": KeySpec("ctrl+y", "Copy the rows in view; in the diff, the hunk"),
    "pane.help": KeySpec("question_mark", "Show help"),
    "answer.approve": KeySpec("y", "Approve, trust or confirm"),
    "answer.always": KeySpec("a", "Approve, and always allow the like"),
    "answer.edit": KeySpec("e", "Edit the command, the proposal or the commit message"),
    "answer.reject": KeySpec("r", "Reject, revise or reply, in your own words"),
    "answer.merge": KeySpec("m", "Merge the change"),
    "answer.apply": KeySpec("a", "Apply the change to your files"),
    "answer.branch": KeySpec("l", "Leave the change on a branch"),
    "answer.known": KeySpec("k", "Accept old failures as known"),
    "answer.try": KeySpec("t", "Start the project's dev server in the task's worktree"),
    "answer.cancel": KeySpec("n", "Cancel what was previewed"),
    "diff.next_file": KeySpec("right_square_bracket,l,right", "Go to the next file"),
    "diff.previous_file": KeySpec("left_square_bracket,h,left", "Go to the previous file"),
    "diff.files": KeySpec("o", "Pick a file by name"),
    "diff.comment": KeySpec("c", "Comment on the line, or change its comment"),
    "diff.review": KeySpec("s", "Put all comments in the prompt, as one review"),
    "diff.next_remark": KeySpec("m", "Go to the next finding or comment"),
    "diff.next_unproved": KeySpec("u", "Go to the next line that is not proved"),
    "diff.fold_proved": KeySpec("z", "Fold the proved lines away, or bring them back"),
    "diff.layout": KeySpec("v", "Switch between unified and side by side"),
    "diff.scope": KeySpec("w", "Switch between the task and its whole slice"),
    "diff.edit": KeySpec("e", "Open the line in your editor"),
    "prove.repair": KeySpec("r", "Hand the failures to a task"),
    "prove.accept": KeySpec("a", "Accept changed tests and old failures, one by one"),
    "plan.fold": KeySpec("left,h", "Fold, or go to the parent"),
    "plan.unfold": KeySpec("right,l", "Unfold"),
    "plan.text_down": KeySpec("J", "Scroll the item's text down"),
    "plan.text_up": KeySpec("K", "Scroll the item's text up"),
    "plan.text": KeySpec("t", "Switch between the item's work and its text"),
    "plan.open": KeySpec("o", "Open the run behind the item"),
    "plan.undo": KeySpec("u", "Undo the item, after a preview"),
    "runs.next_filter": KeySpec("right,l", "Show the next kind of run"),
    "runs.previous_filter": KeySpec("left,h", "Show the previous kind of run"),
    "runs.timeline": KeySpec("t", "Open the run's timeline"),
    "runs.resume": KeySpec("r", "Resume the run"),
    "runs.export": KeySpec("e", "Export the run"),
    "runs.undo": KeySpec("u", "Undo the run, after a preview"),
    "runs.discard": KeySpec("x", "Give up the run, after a preview"),
    "runs.remove": KeySpec("d", "Remove the run, after a preview"),
    "runs.prune": KeySpec("D", "Remove old runs, after a preview"),
    "timeline.back": KeySpec("left,h", "Go back a step"),
    "timeline.forward": KeySpec("right,l", "Go on a step"),
    "timeline.earlier": KeySpec("left_square_bracket,shift+left", "Go to the previous task, gate or pause"),
    "timeline.later": KeySpec("right_square_bracket,shift+right", "Go to the next task, gate or pause"),
    "timeline.play": KeySpec("space", "Play or pause"),
    "timeline.pace": KeySpec("f", "Change the speed"),
    "timeline.rewind": KeySpec("r", "Rewind to here with new words"),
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
    """Returns the keys bound to an id. A name that is not an id is returned as a key itself."""
    return _remapped.get(name, KEYS[name].default).split(",") if name in KEYS else [name]


def key_label(key: str) -> str:
    """Returns a key as it is written on screen, such as `^R`."""
    *held, last = key.split("+")
    if held == ["ctrl"] and len(last) == 1:
        return f"^{last.upper()}"
    return "+".join(_SHOWN.get(part) or (part.title() if len(part) > 1 else part) for part in (*held, last))


def label(names: str) -> str:
    """Replaces each id in `names` with the label of its key. Other words stay as they are."""
    text = " ".join(key_label(keys_of(name)[0]) if name in KEYS else name for name in names.split(" "))
    return text.replace("↑ ↓", "↑↓").replace("← →", "←→")
