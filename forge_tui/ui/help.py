"""Help and the key reference, made from the tables of keys and commands: `python -m forge_tui.ui.help docs`."""

import sys
from pathlib import Path

from forge_tui.base.display.styled_lines import Line, Span
from forge_tui.commands.spec import Command
from forge_tui.ui.keys import KEY_SCOPES, KEYS, key_label, keys_of

_MARKER = "<!-- The rest is generated: python -m forge_tui.ui.help docs -->\n"
_IN_THE_PROMPT = {
    "/": "A command, with the same options as on the command line",
    "@": "A file. The path of an image attaches it",
    "!": "A shell command, in your checkout, or at a ship dialog or a demo in the task's worktree",
    "M0 T- I-": "The start of an ID, which is completed",
    "↑ ↓": "History, from the first or the last line",
}


def cockpit_commands() -> list[Command]:
    from forge_tui.commands.table import COMMANDS  # Kept off the start-up path.

    return [command for command in COMMANDS.values() if command.in_cockpit]


def _ids_in(place: str) -> list[str]:
    return [name for name in KEYS if name.partition(".")[0] == place]


def help_lines() -> list[Line]:
    """Returns the lines of the help screen, with the keys as the person has mapped them."""
    from forge_tui.commands.slash_help import slash_help  # Kept off the start-up path.

    keys = {name: " ".join(map(key_label, keys_of(name)[:2])) for name in KEYS}
    width = max(map(len, keys.values())) + 2
    lines: list[Line] = []
    for place, title in KEY_SCOPES.items():
        rows = [(keys[name], KEYS[name].does) for name in _ids_in(place)]
        rows += _IN_THE_PROMPT.items() if place == "prompt" else ()
        lines += [[Span(title, "title")], *([Span(key.ljust(width), "warn"), Span(does)] for key, does in rows), []]
    return lines + slash_help(cockpit_commands(), with_usage=True)


def key_reference(page: str) -> str:
    """Returns the manual's page with its tables of keys rewritten. The text above the marker is kept."""
    lines = [page.partition(_MARKER)[0] + _MARKER]
    for place, title in KEY_SCOPES.items():
        lines += [f"## {title}", "", "| Keys | Id | Does |", "|---|---|---|"]
        for name in _ids_in(place):
            keys = " ".join(f"`{key_label(key).replace('^', 'Ctrl+')}`" for key in KEYS[name].default.split(","))
            lines.append(f"| {keys} | `{name}` | {KEYS[name].does} |")
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    path = Path(sys.argv[1]) / "keys.md"
    path.write_text(key_reference(path.read_text(encoding="utf-8")), encoding="utf-8")
