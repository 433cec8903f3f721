"""`init`: the few files that start a project. One that is already there is never touched."""

import os
import shlex
from pathlib import Path

from forge_tui.base.display.styled_lines import Line, Span, columns
from forge_tui.base.errors import ForgeError
from forge_tui.base.text import one_line, printable
from forge_tui.commands.handlers.project.ci_workflows import NEXT_STEPS, workflow_files
from forge_tui.commands.spec import CommandReport
from forge_tui.ecosystems.runners.detect import detect_checks
from forge_tui.gsd.stores.files import STORES
from forge_tui.gsd.stores.records import write_records
from forge_tui.gsd.tree.folder_index import GSD, find_root
from forge_tui.gsd.tree.loading import read_project
from forge_tui.journal.evidence import Check
from forge_tui.prefs.files.editing import set_pref
from forge_tui.prefs.load import LOCAL_FILE, PROJECT_FILE, load_prefs

IGNORE_FILE = f"{GSD}/.gitignore"
_CHECKS = "verification.preference_commands"
_PREFS = "// This project's preferences. `forge-tui prefs` lists every key and what is in force.\n{\n}\n"


def init(folder: Path, description: str = "", ci: str | None = None) -> CommandReport:
    root = find_root(folder)
    if os.path.lexists(root / GSD) and not (root / GSD).is_dir():
        raise ForgeError(f"{root / GSD} is neither a folder nor a link to one.", "Move it away, then run init again.")
    chosen: list[str] = load_prefs(root, trusted=True).settings[_CHECKS].value
    commands = chosen or [_from_root(check) for check in detect_checks(root) if check.kind != "audit"]
    about = printable(description).strip() or "Say here what this project is, and who it is for."
    files = {
        f"{GSD}/PROJECT.md": f"# {one_line(root.name)}\n\n## What This Is\n\n{about}\n",
        str(PROJECT_FILE): _PREFS,
        IGNORE_FILE: "" if _is_taken(root / IGNORE_FILE) else _ignore_text(root),
        "AGENTS.md": _agents_text(commands),
        **(workflow_files(ci) if ci else {}),
    }
    created = [path for path in files if not _is_taken(root / path)]
    write_records(root, {path: files[path] for path in created})
    saved = commands if str(PROJECT_FILE) in created and not chosen else []
    if saved:
        set_pref(root, PROJECT_FILE, _CHECKS, saved)

    lines = columns(
        [Span("created", "good") if path in created else Span("kept", "muted"), Span(path)] for path in files
    )
    if description and f"{GSD}/PROJECT.md" not in created:
        lines.append([Span("PROJECT.md was already there, so your description is not in it.", "warn")])
    if ci:
        lines += [[], *([Span(step)] for step in NEXT_STEPS[ci])]
    kept = [path for path in files if path not in created]
    return CommandReport(
        [*lines, *_check_lines(commands, saved)], {"created": created, "kept": kept, "checks": commands}
    )


def _ignore_text(root: Path) -> str:
    """Returns the ignore rules for `.gsd/`. A file that may be the only copy of its entries stays in git."""
    is_forge = read_project(root).dialect == "forge"
    projections = [store.monolith for store in STORES if is_forge and not (root / store.monolith).exists()]
    return "".join(f"{path.removeprefix(GSD)}\n" for path in (*projections, str(LOCAL_FILE)))


def _is_taken(path: Path) -> bool:
    """Whether a file has that name in any case of letters, since on a Mac those are one file."""
    return any(other.name.lower() == path.name.lower() for other in path.parent.glob("*"))


def _from_root(check: Check) -> str:
    return f"cd {shlex.quote(check.folder)} && {check.command}" if check.folder else check.command


def _agents_text(commands: list[str]) -> str:
    listed = "".join(f"    {one_line(command, 500)}\n" for command in commands)
    checks = f"\nA change is finished when these pass:\n\n{listed}" if commands else ""
    return f"# Notes for coding agents\n\n`{GSD}/PROJECT.md` says what this project is.\n{checks}"


def _check_lines(commands: list[str], saved: list[str]) -> list[Line]:
    if not commands:
        return [
            [],
            [Span(f'No checks were detected. Name one with: forge-tui prefs set {_CHECKS} "make test"', "warn")],
        ]
    heading = [Span("These checks were detected, and are now trusted on this machine:")]
    return [[], heading, *([Span(f"  {command}", "accent")] for command in saved)] if saved else []
