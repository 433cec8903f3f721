"""The palette, which finds a command or an available key by name."""

from forge_tui.base.display.styled_lines import Span, columns
from forge_tui.commands.table import COMMANDS
from forge_tui.ui.app.cockpit_base import CockpitBase
from forge_tui.ui.dialogs.filtered_list import Picker
from forge_tui.ui.help import cockpit_commands
from forge_tui.ui.keys import KEYS, keys_of, label


def open_command_palette(app: CockpitBase) -> None:
    main = app.main
    active = {binding.id for _, binding, *_ in app.screen.active_bindings.values()} - {"app.palette"}
    keys = {name: [Span(label(name), "warn"), Span(key.does)] for name, key in KEYS.items() if name in active}
    commands = {one.name: [Span(f"/{one.name}", "accent"), Span(one.help)] for one in cockpit_commands()}
    local = {name: line for name, line in keys.items() if not name.startswith(("app.", "pane.", "prompt."))}
    entries = local | commands | keys

    def picked(name: str | None) -> None:
        if name in keys:
            app.simulate_key(keys_of(name)[0])
        elif name and any(param.required for param in COMMANDS[name].params):
            main.prompt.put(f"/{name} {main.prompt.text}")
            main.prompt.focus()
        elif name:
            main.action_command(f"/{name}")

    app.push_screen(Picker("Commands and keys", dict(zip(entries, columns(entries.values()), strict=True))), picked)
