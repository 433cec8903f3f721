"""Commands that change how the cockpit looks, and that get text out of it."""

from forge_tui.commands.spec import Command, Param

COMMANDS = (
    Command("config", "Edit the settings in a form.", action="edit_settings", needs_terminal=True),
    Command("theme", "Try the themes, and keep one.", params=(Param("name"),), action="choose_theme"),
    Command("copy", "Copy the agent's latest reply.", action="copy_reply"),
    Command(
        "save",
        "Write what you last copied, or else the latest reply, to a file.",
        params=(Param("file", "Default: a new temporary file."),),
        action="save_copied",
    ),
    Command("mouse", "Leave the mouse to the terminal, or take it back.", action="switch_mouse"),
)
