import os
from datetime import date

import pytest

from forge_tui.base.errors import ForgeError
from forge_tui.commands.handlers.knowledge.sweep import restore, sweep
from forge_tui.gsd.stores.view import read_stores
from forge_tui.journal import events as ev
from forge_tui.journal.file import JOURNAL_FILE, encode_event
from forge_tui.journal.store import RunStore
from tests.support.gsd_stores import REGISTER, files_in, memory_text, shown


def past_run(repo, kind, *, old):
    store = RunStore(repo.handle)
    run_id = store.create()
    journal = store.folder / run_id / JOURNAL_FILE
    journal.write_bytes(encode_event(ev.RunStarted(ev.FORMAT, run_id, kind, "Hello", str(repo.root))) + b"\n")
    if old:
        os.utime(journal, (0, 0))
    return run_id


@pytest.fixture
def cluttered(repo):
    later = "| D004 | | ui | Theme | Dark | Supersedes D003. Partly supersedes D002. Replaces D002 for logs | | |\n"
    repo.commit(
        {
            ".gsd/DECISIONS.md": REGISTER + later,
            ".gsd/memory/M001.md": memory_text({"MEM001": "Long ago"}, created="2020-01-01"),
            ".gsd/memory/M002.md": memory_text({"MEM001": "Use TZ", "MEM002": "use `TZ`."}, created=str(date.today())),
            ".gsd/milestones/M001/M001-SUMMARY.md": "# M001: Tides\n",
            ".gsd/milestones/M002/M002-SUMMARY.md": "# M002: Ports\n",
            ".gsd/milestones/M003/M003-CONTEXT.md": "---\ndepends_on: [M002]\n---\n# M003: Routes\n",
        }
    )
    return repo


def test_a_dry_run_says_why_and_changes_nothing(cluttered):
    report = sweep(cluttered.root)

    assert [
        (row["id"], row["reason"]) for kind in ("memories", "decisions", "milestones") for row in report.data[kind]
    ] == [
        ("MEM002", "repeats MEM001"),
        ("MEM001", "not used since 2020-01-01"),
        ("D001", "decided again in D002"),
        ("D003", "superseded by D004"),
        ("M001", "finished"),
    ]
    assert cluttered.git("status", "--porcelain", "--ignored") == ""


def test_all_that_a_sweep_puts_away_comes_back(cluttered):
    root, runs = cluttered.root, RunStore(cluttered.handle)
    chat = past_run(cluttered, "chat", old=True)
    kept = {past_run(cluttered, "task", old=True), past_run(cluttered, "ask", old=False)}
    before = files_in(root / ".gsd")

    name = sweep(root, apply=True).data["sweep"]

    stores = read_stores(root)
    assert ([memory.text for memory in stores.memories], len(stores.decisions)) == (["Use TZ"], 4)
    assert [entry.title for entry in stores.ledger] == ["Tides"]
    assert (root / ".gsd/archive/M001/M001-SUMMARY.md").exists()
    assert set(runs.ids()) == kept
    assert shown(sweep(root)) == "There is nothing to sweep."

    restore(root, name)

    assert files_in(root / ".gsd") == before
    assert set(runs.ids()) == {chat, *kept}


def test_restoring_never_replaces_newer_work(cluttered):
    sweep(cluttered.root, apply=True)
    cluttered.write({".gsd/milestones/M001/M001-CONTEXT.md": "# New\n"})

    with pytest.raises(ForgeError, match="made again"):
        restore(cluttered.root)


def test_a_receipt_cannot_name_files_outside_the_stores(repo):
    repo.write({".gsd/archive/sweep-1.json": '{"milestones": [], "ledger_entries": ["../../README"]}'})

    with pytest.raises(ForgeError, match="damaged"):
        restore(repo.root)
    assert repo.read("README.md")


@pytest.mark.parametrize("kind", ["milestone", "discuss"])
def test_an_idle_run_that_may_hold_plans_is_no_conversation(repo, kind):
    run_id = past_run(repo, kind, old=True)

    sweep(repo.root, apply=True)

    assert RunStore(repo.handle).ids() == [run_id]
