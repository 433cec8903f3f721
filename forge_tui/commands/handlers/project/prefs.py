"""`prefs`: shows each preference with the file that it comes from, and sets one."""

import json
from pathlib import Path

from forge_tui.base.display.styled_lines import Line, Span, columns, paragraph, warning_lines
from forge_tui.base.errors import ForgeError
from forge_tui.base.git import find_repo_or_none
from forge_tui.base.text import escape_controls, one_line
from forge_tui.commands.handlers.listing import contains_all_words
from forge_tui.commands.spec import CommandReport
from forge_tui.gsd.tree.folder_index import find_root
from forge_tui.prefs.files.editing import parse_value, resolve_key, set_pref
from forge_tui.prefs.grants import rules_file, saved_rules
from forge_tui.prefs.keys import ADDED_UP, suggestion, validate_value
from forge_tui.prefs.load import LOCAL_FILE, PROJECT_FILE, PrefSetting, load_prefs, user_file
from forge_tui.prefs.trust import untrusted_claims

_ALIGNED_UP_TO = 48


def prefs(folder: Path, matching: str = "") -> CommandReport:
    root = prefs_root(folder)
    trusted = untrusted_claims(root) is None
    loaded = load_prefs(root, trusted=trusted)
    groups = {
        ("prefs", "In force"): list(loaded.settings.values()),
        ("untrusted", "Waiting for your trust, which the next run asks for"): [] if trusted else loaded.claimed,
        ("allowed", "Always allowed here"): [
            PrefSetting("rule", rule, str(rules_file(root))) for rule in saved_rules(root)
        ],
        ("unused", "Accepted from Forge Agent, and unused"): loaded.unused,
    }
    lines: list[Line] = []
    data: dict[str, object] = {"warnings": loaded.warnings}
    for (name, title), settings in groups.items():
        shown = [setting for setting in settings if contains_all_words(f"{setting.key} {setting.source}", matching)]
        data[name] = [setting._asdict() for setting in shown]
        lines += [[], [Span(title, "title")], *_table(shown)] if shown else []
    if not lines and " " in matching:
        raise ForgeError(f"No preference has “{matching}” in its name.", f"To set one: forge-tui prefs set {matching}")
    lines = lines[1:] or paragraph(f"No preference has “{matching}” in its name. {suggestion(matching.lower())}")
    warnings = warning_lines(loaded.warnings)
    return CommandReport([*lines, [], *warnings] if warnings else lines, data)


def _table(settings: list[PrefSetting]) -> list[Line]:
    """Returns the settings in columns. A long value is never cut, and only gives up its place in them."""
    values = [_shown(setting.value) for setting in settings]
    rows = columns(
        [
            Span(f"  {one_line(key)}"),
            Span(value[:_ALIGNED_UP_TO], "plain" if source == "default" else "accent"),
            Span(source, "muted"),
        ]
        for (key, _, source), value in zip(settings, values, strict=True)
    )
    for row, value in zip(rows, values, strict=True):
        row[1] = row[1]._replace(text=f"{value}  ") if len(value) > _ALIGNED_UP_TO else row[1]
    return rows


def set_value(folder: Path, key: str, value: str, scope: str | None = None) -> CommandReport:
    root, name = prefs_root(folder), resolve_key(key)
    file = {"project": PROJECT_FILE, "local": LOCAL_FILE, "user": user_file()}[scope or "project"]
    typed = parse_value(name, value)
    set_pref(root, file, name, typed)
    lines = [[Span(f"{name} is {_shown(typed)}", "good"), Span(f" in {file}", "muted")]]
    winner = load_prefs(root, trusted=True).settings[name]
    if name not in ADDED_UP and winner.value != validate_value(name, typed):
        lines += paragraph(f"{winner.source} sets it to {_shown(winner.value)}, and is read later.", "warn")
    elif not file.is_absolute() and untrusted_claims(root):
        lines += paragraph("Other settings of this repository still need your trust; the next run asks.", "warn")
    return CommandReport(lines)


def _shown(value: object) -> str:
    return escape_controls(json.dumps(value, ensure_ascii=False))


def prefs_root(folder: Path) -> Path:
    """Returns the folder whose preferences a run reads: the top of the checkout."""
    repo = find_repo_or_none(folder)
    return repo.root if repo else find_root(folder)
