"""Which checks a task must pass: those asked for by name, those in prefs, or those the project evidently uses."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from forge_tui.base.errors import ForgeError
from forge_tui.base.redaction.secret_names import is_redacted
from forge_tui.base.text import one_line
from forge_tui.ecosystems.languages import ECOSYSTEMS
from forge_tui.ecosystems.languages.node.detect import scripts_called_by
from forge_tui.ecosystems.project import ProjectFiles
from forge_tui.ecosystems.project_commands import automation_text
from forge_tui.ecosystems.runners.command import can_fail, describe, is_prose, is_well_formed
from forge_tui.ecosystems.runners.detect.task_runners import with_own_tasks
from forge_tui.journal.evidence import Check, CheckOrigin
from forge_tui.prefs.schema import Prefs

MAX_COMMAND = 4000
_CHEAPEST_FIRST = ("lint", "types", "build", "tests", "audit")
_RUNS_SOME_LINTER = re.compile(
    r"lint|typing|type-?check|\b(?:run|yarn|pnpm) (?:check|validate|verify|ci)\b", re.IGNORECASE
)


def detect_checks(folder: Path, checkout: Path | None = None) -> list[Check]:
    """Blocks. Runs none of the project's code. `checkout` is the user's, where the installed tools are."""
    project = ProjectFiles(folder, checkout or folder)
    native = [check for ecosystem in ECOSYSTEMS for check in ecosystem.checks(project)]
    checks = _without_unused_linters(project, with_own_tasks(project, native))
    checks = sorted(checks, key=lambda check: _CHEAPEST_FIRST.index(check.kind))
    return _uniquely_named([replace(check, origin="detected") for check in checks])


def choose_checks(folder: Path, checkout: Path, named: Sequence[str], prefs: Prefs) -> list[Check]:
    settings = prefs.verification
    commands = dict.fromkeys(command.strip() for command in named or settings.preference_commands)
    origin: CheckOrigin = "user" if named else "prefs"
    checks = [_named_check(command, origin) for command in commands] or detect_checks(folder, checkout)
    if (audit := settings.audit_command.strip()) and audit not in commands:
        checks = [check for check in checks if not (check.origin == "detected" and check.kind == "audit")]
        checks.append(replace(_named_check(audit, "prefs"), kind="audit"))
    return _uniquely_named(checks)


def _without_unused_linters(project: ProjectFiles, checks: list[Check]) -> list[Check]:
    """Leaves out a linter that the project's CI and hooks never mention. Its accepted commits need not pass that."""
    linters = [check for check in checks if check.kind == "lint" or check.name.startswith(("mypy", "pyright"))]
    if not linters or not any(command.source == "ci" for command in project.commands):
        return checks
    text = automation_text(project.root, project.files)
    text += f"\n{scripts_called_by(project, text)}"
    if _RUNS_SOME_LINTER.search(text):
        return checks
    unused = [check for check in linters if check.name.partition(" (")[0].split()[-1] not in text]
    return [check for check in checks if check not in unused]


def _named_check(command: str, origin: CheckOrigin) -> Check:
    subject = f"The check `{one_line(command, 80)}`"
    if len(command) > MAX_COMMAND:
        raise ForgeError(f"{subject} is longer than {MAX_COMMAND:,} characters.", "Put it in a script and name that.")
    if is_redacted(command):
        raise ForgeError(
            f"{subject} has had a secret taken out, so it cannot run.",
            "Give one that reads it from a file or a variable.",
        )
    if is_prose(command):
        raise ForgeError(
            f"{subject} is a sentence, not a command.", "Give the command that checks it, such as `pytest`."
        )
    if not is_well_formed(command):
        raise ForgeError(f"{subject} is not valid shell.", "Look for an unclosed quote or bracket.")
    if not can_fail(command):
        raise ForgeError(
            f"{subject} cannot fail, so it would prove nothing.",
            "Give a command that exits with an error when something is wrong, with no fallback such as `|| true`.",
        )
    name, kind = describe(command)
    return Check(name, command, kind, required=origin == "user", origin=origin)


def _uniquely_named(checks: list[Check]) -> list[Check]:
    seen: Counter[str] = Counter()
    named = []
    for check in checks:
        seen[check.name] += 1
        named.append(replace(check, name=f"{check.name} #{seen[check.name]}") if seen[check.name] > 1 else check)
    return named
