"""The reference pages of commands and events: `python -m forge_tui.commands.reference docs`."""

import sys
from pathlib import Path
from typing import get_args

from forge_tui.commands.spec import Command, Param
from forge_tui.commands.table import COMMANDS
from forge_tui.journal.events import FORMAT, Event

_GENERATED = "<!-- Generated: python -m forge_tui.commands.reference docs -->"


def generated_files(docs: Path) -> dict[Path, str]:
    return {docs / "commands.md": _commands_page(), docs / "events.md": _events_page()}


def _commands_page() -> str:
    intro = (
        "Each is `forge-tui NAME` on the command line and `/NAME` in the cockpit and the plain REPL, unless it says so."
    )
    return "\n\n".join(["# Commands", _GENERATED, intro, *map(_section, COMMANDS.values())]) + "\n"


def _section(command: Command) -> str:
    usage = [command.name, *map(_usage, command.params), *(["[--json]"] if command.json else [])]
    where = ""
    if not command.in_cockpit:
        where = " Not a slash command."
    elif not command.on_command_line:
        where = " Only a slash command."
    about = [f"- `{param.name}`: {param.help}" for param in command.params if param.help]
    return "\n\n".join(
        filter(None, [f"## {command.name}", f"`{' '.join(usage)}`", command.help + where, "\n".join(about)])
    )


def _usage(param: Param) -> str:
    text = "|".join(param.choices) or param.metavar or param.name.lstrip("-").upper()
    if param.kind == "flag":
        text = param.name
    elif param.name.startswith("-"):
        text = f"{param.short or param.name} {text}"
    if not param.required:
        text = f"[{text}]"
    return f"{text}..." if param.kind == "many" else text


def _events_page() -> str:
    intro = (
        f"A journal of format {FORMAT} has one of these on each line, as JSON. All have `type`, and `at` in seconds "
        "since the epoch. A field with its default value is left out. Those marked *live* are never written."
    )
    rows = ["| Type | Fields | Meaning |", "|---|---|---|"]
    for event in get_args(Event):
        fields = ", ".join(f"`{name}`" for name in event.__struct_fields__ if name != "at")
        meaning = " ".join((event.__doc__ or "").split())
        rows.append(f"| `{event.__struct_config__.tag}`{' *live*' if event.transient else ''} | {fields} | {meaning} |")
    return "\n\n".join(["# Events", _GENERATED, intro, "\n".join(rows)]) + "\n"


if __name__ == "__main__":
    for path, page in generated_files(Path(sys.argv[1])).items():
        path.write_text(page, encoding="utf-8")
