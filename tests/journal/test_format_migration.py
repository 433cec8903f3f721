"""Each spelling of format 1, as it is read today."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from forge_tui.journal import events as ev
from forge_tui.journal.evidence import GateReport
from forge_tui.journal.file import JOURNAL_FILE, decode_event, encode_event, has_old_format
from forge_tui.journal.migration import upgrade_event


def upgraded(kind, /, **fields):
    record = upgrade_event(json.dumps({"type": kind, **fields}, separators=(",", ":")).encode())
    assert upgrade_event(record) == record
    return decode_event(record)


@pytest.mark.parametrize(
    ("spelled", "purpose", "key"),
    [
        ("repair", ev.Purpose.REPAIR, ""),
        ("changed tests", ev.Purpose.CHANGED_TESTS, ""),
        ("conflict 2", ev.Purpose.CONFLICT, "2"),
        ("invalid plan 0", ev.Purpose.INVALID_RESULT, "plan 0"),
        ("undo 1", ev.Purpose.UNDO, "1"),
        ("reviewer 3 defended", ev.Purpose.BRIEF, "reviewer 3 defended"),
    ],
)
def test_a_purpose_is_parted_from_its_key(spelled, purpose, key):
    message = upgraded("message_added", unit="U", text="Go on.", purpose=spelled)

    assert (message.purpose, message.key) == (purpose, key)


def test_a_reports_doubts_notes_and_risks_are_told_apart_and_shown_as_before():
    notes = ["No tests ran.", "No test depends on this change: none fails without it.", "Open risk: t was changed."]

    report = upgraded(
        "gate_finished", task="T", report={"tree": "t", "verification": "partially_verified", "notes": notes}
    ).report

    assert (report.doubts, report.notes, report.open_risks) == (notes[:1], notes[1:2], ["t was changed."])
    assert report.remarks == notes


def test_what_was_told_by_its_words_gets_a_type():
    assert upgraded("noticed", text="Open risk: It is casual.", tone="warn") == ev.RiskNoted("It is casual.")
    assert upgraded("noticed", text="All is well.") == ev.Noticed("All is well.")
    assert upgraded("tool_finished", unit="U", call="c", output="", summary="outcome unknown").interrupted
    assert upgraded("unit_started", unit="U", task="T", role="spec_reviewer", model="m", system="", tools=[]).reviews
    options = {"draft": {"notes": ["It builds on 4.", "Open risk: the branch is ahead."]}}
    draft = upgraded(
        "run_started", format=1, run_id="r", kind="task", request="Go", root="/", options=options
    ).options.draft
    assert (draft.notes, draft.risks) == (["It builds on 4."], ["the branch is ahead."])


@pytest.mark.parametrize(
    "event",
    [
        ev.MessageAdded("U", "Go on.", key="conflict 2"),
        ev.GateFinished("T", GateReport("t", "partially_verified", notes=["A note."], doubts=["A doubt."])),
        ev.GateFinished("T", GateReport("t", "verified", notes=["A note."])),
    ],
)
def test_what_a_resumed_run_adds_to_an_old_journal_is_left_as_it_is(event):
    assert upgrade_event(encode_event(event)) == encode_event(event)


@given(st.sampled_from(["gate_finished", "message_added", "noticed", "planned"]), st.binary(max_size=40))
def test_a_damaged_record_is_passed_on_untouched(kind, rest):
    record = b'{"type":"%s","checks":%s' % (kind.encode(), rest)

    assert upgrade_event(record) == record


@pytest.mark.parametrize(("number", "is_old"), [(1, True), (ev.FORMAT, False)])
def test_only_an_old_journal_is_upgraded(tmp_path, number, is_old):
    (tmp_path / JOURNAL_FILE).write_bytes(encode_event(ev.RunStarted(number, "r", "task", "Fix", "/", at=1.0)))

    assert has_old_format(tmp_path) == is_old
