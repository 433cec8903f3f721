"""Writes and reads the git trailers in which a shipped commit carries its evidence."""

import json
import re
from typing import NamedTuple

import msgspec

from forge_tui.base.errors import ForgeError
from forge_tui.base.text import count, one_line
from forge_tui.journal.events import Json
from forge_tui.journal.evidence import Check, CheckVerdict, GateReport
from forge_tui.journal.migration import upgrade_check

_RUN, _TASK, _TREE, _CHECK, _RESULT = (f"Forge-{word}" for word in ("Run", "Task", "Tree", "Check", "Result"))
_RULING = "Forge-Ruling"
_WIDTH = 72  # Linters of commit messages refuse long lines.
_LONE_SPACE = re.compile(r"(?<=\S) (?=\S)")  # Git unfolds a break to one space, so only such a place can take one.


class CommitEvidence(NamedTuple):
    """What a commit's trailers say of the run that made it and of the checks that it passed."""

    run_id: str
    task_id: str
    tree: str  # Without `.gsd/`.
    checks: list[Check]
    result: str


def evidence_trailers(run_id: str, task_id: str, report: GateReport) -> str:
    """Returns the commit message's last paragraph. Checks are ASCII JSON, so any command survives."""
    # An audit that nobody asked for depends on the day's advisories, so a later run says nothing of the commit.
    ran = [_as_it_ran(verdict) for verdict in report.checks if verdict.check.command]
    checks = [
        json.dumps(msgspec.to_builtins(check)) for check in ran if not (check.kind == "audit" and check.is_optional)
    ]
    trailers = [
        (_RUN, run_id),
        (_TASK, task_id),
        (_TREE, report.code_tree),
        *((_CHECK, check.replace("#", "\\u0023")) for check in checks),  # Hosts and linters read `#2` as an issue.
        (_RESULT, report.verification),
        *((_RULING, ruling) for ruling in _rulings(report)),
    ]
    return "\n".join(_folded(key, value) for key, value in trailers)


def _folded(key: str, value: str) -> str:
    """Returns a trailer, continued on indented lines if it is long."""
    first, *words = _LONE_SPACE.split(value)
    lines = [f"{key}: {first}"]
    for word in words:
        if len(lines[-1]) + 1 + len(word) > _WIDTH:
            lines.append("")
        lines[-1] += f" {word}"
    return "\n".join(lines)


def _as_it_ran(verdict: CheckVerdict) -> Check:
    """Returns the check, saying whether its program was missing in the gate."""
    return msgspec.structs.replace(verdict.check, is_missing=verdict.outcome == "not_found")


def _rulings(report: GateReport) -> list[str]:
    """Returns what a person decided in place of the gate."""
    rulings = [f"dropped the check {one_line(name)}" for name in report.dropped]
    if known := sum(len(verdict.known) for verdict in report.checks):
        rulings.append(f"accepted {count(known, 'old failure')} as known")
    if report.verification == "failed":
        rulings.append("shipped over a failed gate")
    return rulings


def read_evidence(message: str) -> CommitEvidence | None:
    """Returns the evidence in a message's last set of trailers, or None if it has none.

    They count wherever they stand, since hooks add paragraphs after them; git's and GitPython's readers see only the
    last paragraph.
    """
    found: dict[str, list[str]] = {}
    for line in re.sub(r"\n[ \t]+(?=\S)", " ", message).split("\n"):
        key, _, value = line.partition(":")
        if key == _RUN:
            found = {}
        found.setdefault(key, []).append(value.strip())
    if _RUN not in found:
        return None
    run_id, task_id, tree, result = (found.get(key, [""])[0] for key in (_RUN, _TASK, _TREE, _RESULT))
    return CommitEvidence(run_id, task_id, tree, [_read_check(value) for value in found.get(_CHECK, [])], result)


def _read_check(value: str) -> Check:
    try:
        fields = msgspec.json.decode(value, type=Json)
        upgrade_check(fields)
        check = msgspec.convert(fields, Check)
    except msgspec.DecodeError as error:
        problem = str(error)
    else:
        if check.folder.startswith("/") or ".." in check.folder.split("/"):
            problem = "its folder is outside the repository"
        elif not check.command.strip() or "\0" in check.command + check.folder:
            problem = "its command cannot be run"
        else:
            return check
    raise ForgeError(
        f"The trailer `{_CHECK}: {one_line(value)}` is damaged: {problem}.", "Verify the commit as it was shipped."
    )
