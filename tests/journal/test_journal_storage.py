import os
import signal
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from forge_tui.base.errors import ForgeError
from forge_tui.journal import events as ev
from forge_tui.journal.file import JOURNAL_FILE, encode_event, read_journal
from forge_tui.journal.live_run import LiveRun
from forge_tui.journal.state import ModelEntry, NoteEntry
from forge_tui.journal.store import RunStore
from tests.support.event_stories import Story
from tests.support.live_run import start_run


def notes(state):
    return [entry.text for entry in state.entries if isinstance(entry, NoteEntry)]


def test_the_journal_folds_to_what_was_seen_live_and_only_its_owner_can_read_it(repo):
    run = start_run(repo)
    run.emit(ev.UnitStarted("u", "T-1", "executor", "m", "system", []))
    run.emit(ev.MessageAdded("u", "Go"))
    run.emit(ev.Streamed("u", 0, "text", "Half a th"))
    run.emit(ev.RetryScheduled("u", 1, 3, 2, "Overloaded."))
    run.emit(ev.Streamed("u", 0, "text", "Hello"))
    run.emit(ev.ModelReplied("u", "m", [{"type": "text", "text": "Hello"}], "end_turn", ev.Usage(10, 5), 0.25))

    for state in (run.state, read_journal(run.folder)):
        assert [entry.text for entry in state.entries if isinstance(entry, ModelEntry)] == ["Hello"]
        assert (state.cost, [message["role"] for message in state.unit.messages]) == (0.25, ["user", "assistant"])
    assert (run.folder / JOURNAL_FILE).stat().st_mode & 0o077 == run.folder.stat().st_mode & 0o077 == 0


def test_half_a_line_and_a_block_of_nuls_cost_only_themselves(repo):
    run = start_run(repo)
    with (run.folder / JOURNAL_FILE).open("ab") as journal:
        journal.write(bytes(512) + encode_event(ev.Noticed("behind the NULs")) + b'\n{"type":"noticed","te')

    LiveRun(run.folder, read_journal(run.folder), attended=False).emit(ev.Noticed("after the crash"))

    state = read_journal(run.folder)
    assert (notes(state), state.damaged_lines) == (["behind the NULs", "after the crash"], [4, 5])


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.text(min_size=1) | st.binary(max_size=40), max_size=12))
def test_no_junk_between_records_loses_one(tmp_path, parts):
    lines = (encode_event(ev.Noticed(part)) if isinstance(part, str) else part for part in parts)
    (tmp_path / JOURNAL_FILE).write_bytes(b"\n".join(lines))

    assert notes(read_journal(tmp_path)) == [part for part in parts if isinstance(part, str)]


def test_a_journal_from_a_newer_version_is_not_misread(tmp_path):
    (tmp_path / JOURNAL_FILE).write_bytes(encode_event(ev.RunStarted(ev.FORMAT + 1, "r", "task", "Fix", "/")))

    with pytest.raises(ForgeError, match="newer forge-tui"):
        read_journal(tmp_path)


def test_the_lock_lasts_exactly_as_long_as_its_holder(repo):
    run_id, store = start_run(repo).state.id, RunStore(repo.handle)
    hold = (
        "from pathlib import Path; from forge_tui.base.git import find_repo\n"
        "from forge_tui.journal.store import RunStore\n"
        f"with RunStore(find_repo(Path.cwd())).hold({run_id!r}, ''): print(flush=True); input()"
    )
    with subprocess.Popen([sys.executable, "-c", hold], cwd=repo.root, stdin=-1, stdout=-1) as holder:
        holder.stdout.readline()
        holder.send_signal(signal.SIGSTOP)
        try:
            os.utime(store.folder / run_id / "lock", (0, 0))
            assert store.load(run_id).status == "running"
            with pytest.raises(ForgeError, match=f"in process {holder.pid}"), store.hold(run_id, ""):
                pass
        finally:
            holder.kill()

    (store.folder / run_id / "holder.json").write_text(f'{{"pid": {os.getpid()}}}')  # The PID is in use again.
    assert store.load(run_id).message == "The run was interrupted."
    with store.hold(run_id, "here"):
        assert store.holder(run_id).socket == "here"


def test_a_run_is_found_by_either_end_of_its_id(repo):
    first, second = (Story(repo, number=number).save().id for number in (1, 2))
    store = RunStore(repo.handle)

    assert (store.find(None), store.find(first[-5:]), store.find(first[:-1])) == (second, first, first)
    with pytest.raises(ForgeError, match="could be"):
        store.find(first[:4])
