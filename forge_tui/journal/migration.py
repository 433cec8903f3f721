"""Reads the journals of earlier releases. No other module knows their spellings.

A journal is never rewritten: each record is upgraded as it is read. A resumed run adds today's records to its old
journal, so an upgrade leaves those as they are.
"""

import re
from collections.abc import Callable

import msgspec

from forge_tui.journal.events import Json, Purpose

_ORIGIN_BY_FLAGS = {(True, False): "user", (False, True): "detected", (True, True): "plan"}
_PURPOSES_WITH_A_KEY = (Purpose.CONFLICT, Purpose.INVALID_RESULT, Purpose.UNDO)
_RISK = "Open risk: "
_NOTE_WITHOUT_DOUBT = re.compile(
    r".* is no proof: it |No test depends on this change|The task did not fix what already|New, but skipped or"
)


def upgrade_event(record: bytes) -> bytes:
    """Returns a record of format 1 in today's format. One that is damaged is returned as it is."""
    upgrade = next((step for start, step in _UPGRADES if record.startswith(start)), None)
    if upgrade is None:
        return record
    try:
        event = msgspec.json.decode(record)
        upgrade(event)
    except (ValueError, LookupError, TypeError, AttributeError):
        return record
    return record if event == msgspec.json.decode(record) else msgspec.json.encode(event)


def upgrade_check(check: Json) -> None:
    """Gives a check its `origin`, which format 1 told by two flags. Commits' trailers hold such checks too."""
    flags = bool(check.get("required")), bool(check.get("detected"))
    if "origin" not in check and flags in _ORIGIN_BY_FLAGS:
        check["origin"] = _ORIGIN_BY_FLAGS[flags]


def _upgrade_checks(event: Json) -> None:
    for check in event.get("checks", []):
        upgrade_check(check)


def _upgrade_check_result(event: Json) -> None:
    upgrade_check(event["result"]["check"])


def _upgrade_report(event: Json) -> None:
    """Format 1 had doubts, notes and open risks in one list."""
    report = event["report"]
    for verdict in report.get("checks", []):
        upgrade_check(verdict["check"])
    if "doubts" in report or "open_risks" in report:
        return
    remarks = report.pop("notes", [])
    for remark in remarks:
        if remark.startswith(_RISK):
            report.setdefault("open_risks", []).append(remark.removeprefix(_RISK))
        elif report["verification"] == "verified" or _NOTE_WITHOUT_DOUBT.match(remark):
            report.setdefault("notes", []).append(remark)
        else:
            report.setdefault("doubts", []).append(remark)


def _upgrade_message(event: Json) -> None:
    """Format 1 had a purpose and its key in one string, and for a brief only the key."""
    spelled = event.get("purpose", "")
    if spelled in list(Purpose):
        return
    first_word, _, rest = spelled.partition(" ")
    if first_word in _PURPOSES_WITH_A_KEY:
        event.update(purpose=first_word, key=rest)
    else:
        event.update(purpose=Purpose.BRIEF, key=spelled)


def _upgrade_notice(event: Json) -> None:
    if event["text"].startswith(_RISK):
        event.update(type="risk_noted", text=event["text"].removeprefix(_RISK))


def _upgrade_options(event: Json) -> None:
    draft = event.get("options", {}).get("draft", {})
    notes = draft.get("notes", [])
    if risks := [note.removeprefix(_RISK) for note in notes if note.startswith(_RISK)]:
        draft.update(risks=risks, notes=[note for note in notes if not note.startswith(_RISK)])


def _upgrade_tool_result(event: Json) -> None:
    if event.get("summary") == "outcome unknown":
        event["interrupted"] = True


def _upgrade_unit(event: Json) -> None:
    """Format 1 knew a reviewer by its name."""
    if event["role"].endswith("reviewer"):
        event["reviews"] = True


_UPGRADE_BY_TYPE: dict[str, Callable[[Json], None]] = {
    "run_started": _upgrade_options,
    "task_started": _upgrade_checks,
    "planned": _upgrade_checks,
    "check_finished": _upgrade_check_result,
    "gate_finished": _upgrade_report,
    "unit_started": _upgrade_unit,
    "message_added": _upgrade_message,
    "tool_finished": _upgrade_tool_result,
    "noticed": _upgrade_notice,
}
_UPGRADES = [(b'{"type":"%s"' % kind.encode(), step) for kind, step in _UPGRADE_BY_TYPE.items()]
