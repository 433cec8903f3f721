"""Help and the palette, made from the command table and from each pane's own hints."""

from forge_tui.base.lines import Line, Span, columns
from forge_tui.commands.spec import Command
from forge_tui.commands.table import COMMANDS
from forge_tui.ui.panes.changes import Changes
from forge_tui.ui.panes.plan import PlanTree
from forge_tui.ui.panes.transcript import Transcript
from forge_tui.ui.prompt import Prompt

_EVERYWHERE = (
    ("Tab", "go to the open question, or to the next pane"),
    ("Esc", "back out; at the prompt, stop the run"),
    ("^G", "bring back a question, resume a run, or raise its cap"),
    ("^O", "unfold or fold every tool call"),
    ("^T", "start from your uncommitted edits, or from HEAD"),
    ("PgUp PgDn", "scroll the transcript, or the open question"),
    ("^C", "clear the prompt"),
    ("^P", "commands"),
    ("^Q", "quit; a live run keeps going"),
)
_KEYS = {
    "Anywhere": _EVERYWHERE,
    "Prompt": Prompt.HINTS,
    "Transcript": Transcript.HINTS,
    "Diff": Changes.HINTS,
    "Plan": PlanTree.HINTS,
}


def offered() -> list[Command]:
    return [command for command in COMMANDS.values() if command.in_cockpit]


def palette_lines() -> list[Line]:
    return columns([Span(f"/{command.name}", "accent"), Span(command.help)] for command in offered())


def help_lines() -> list[Line]:
    keys = (
        [Span(place, "muted"), Span(key, "accent"), Span(does)] for place, hints in _KEYS.items() for key, does in hints
    )
    lines = [[Span("Keys", "title")], *columns(keys), [], [Span("Commands", "title")]]
    for command, line in zip(offered(), palette_lines(), strict=True):
        lines.append(line)
        if usage := " ".join(name if name.startswith("-") else name.upper() for name, *_ in command.params):
            lines.append([Span(" " * len(line[0].text)), Span(usage, "muted")])
    return lines
