"""The slash commands by topic, for the help of the cockpit and of the plain REPL."""

from collections.abc import Collection

from forge_tui.base.display.styled_lines import Line, Span
from forge_tui.commands.spec import Command
from forge_tui.commands.table import TOPICS


def slash_help(offered: Collection[Command], *, with_usage: bool = False) -> list[Line]:
    width = max(len(command.name) for command in offered) + 3
    lines: list[Line] = []
    for topic, commands in TOPICS.items():
        lines.append([Span(f"Commands: {topic.lower()}", "title")])
        for command in (command for command in commands if command in offered):
            lines.append([Span(f"/{command.name}".ljust(width), "accent"), Span(command.help)])
            usage = " ".join(name if name.startswith("-") else name.upper() for name, *_ in command.params)
            if usage and with_usage:
                lines.append([Span(" " * width), Span(usage, "muted")])
        lines.append([])
    return lines
