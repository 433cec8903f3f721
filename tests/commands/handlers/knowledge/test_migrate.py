import itertools
from pathlib import Path

import pytest

from forge_tui.base.errors import ForgeError
from forge_tui.commands.handlers.knowledge.memories import forget
from forge_tui.commands.handlers.knowledge.migrate import migrate
from forge_tui.gsd.stores import migration
from forge_tui.gsd.stores.view import read_stores
from tests.support.gsd_stores import MONOLITHS, REGISTER, decision_text, files_in, shown
from tests.support.repos import SampleRepo

COUNTS = {"ledger": 1, "decisions": 5, "memories": 2}


def test_every_entry_moves_and_the_monoliths_become_projections(repo):
    repo.commit(MONOLITHS)

    assert [store["moved"] for store in migrate(repo.root).data["migrated"]] == [1, 5, 2]

    assert {name: repo.read(f"{name}.bak") for name in MONOLITHS} == MONOLITHS
    assert "Clocks use UTC" in repo.read(".gsd/decisions/M002.md")
    assert "made_by: human" in repo.read(".gsd/decisions/M001.md")
    repo.commit({})
    assert read_stores(repo.root).counts == COUNTS
    assert "Clocks use UTC" in repo.read(".gsd/DECISIONS.md")
    assert shown(migrate(repo.root)) == "There is nothing to migrate."
    assert repo.git("status", "--porcelain") == ""


def test_stopped_at_any_write_it_loses_nothing_and_ends_the_same(repo, tmp_path, monkeypatch):
    repo.write(MONOLITHS)
    migrate(repo.root)
    replace = Path.replace
    for stop_at in itertools.count():
        other, writes = SampleRepo(tmp_path / str(stop_at)), itertools.count()
        other.write(MONOLITHS)

        def stopping(draft, target, writes=writes, stop_at=stop_at):
            if next(writes) == stop_at:
                raise KeyboardInterrupt
            return replace(draft, target)

        monkeypatch.setattr(Path, "replace", stopping)
        try:
            migrate(other.root)
            break
        except KeyboardInterrupt:
            assert read_stores(other.root).counts == COUNTS
        migrate(other.root)
        assert files_in(other.root / ".gsd") == files_in(repo.root / ".gsd")
    assert stop_at > 10


def test_a_monolith_stays_if_the_fragments_do_not_hold_all_of_it(repo, monkeypatch):
    repo.write({".gsd/DECISIONS.md": REGISTER})
    write = migration.write_moved_records
    monkeypatch.setattr(
        migration, "write_moved_records", lambda root, records: write(root, dict(list(records.items())[1:]))
    )

    with pytest.raises(ForgeError, match="do not hold all"):
        migrate(repo.root)
    assert repo.read(".gsd/DECISIONS.md") == REGISTER


def test_an_older_backup_is_kept_and_its_dropped_bullets_come_back(repo):
    repo.write({".gsd/DECISIONS.md.bak": "- Dropped once\n", ".gsd/DECISIONS.md": "- Newer\n"})
    repo.write({".gsd/decisions/M001.md": decision_text("Moved")})

    migrate(repo.root)

    assert {entry.decision for entry in read_stores(repo.root).decisions} == {"Dropped once", "Newer", "Moved"}
    assert (repo.read(".gsd/DECISIONS.md.bak"), repo.read(".gsd/DECISIONS.md.2.bak")) == (
        "- Dropped once\n",
        "- Newer\n",
    )


def test_what_was_forgotten_before_stays_forgotten(repo):
    repo.write(MONOLITHS)
    forget(repo.root, "MEM001")

    migrate(repo.root)

    assert [memory.id for memory in read_stores(repo.root).memories] == ["MEM002"]


def test_a_memory_that_cannot_be_read_stops_it_before_any_change(repo):
    repo.commit({**MONOLITHS, ".gsd/AUTO-MEMORY.md": "# Memory\n### [MEM009] in a form of its own\n"})

    with pytest.raises(ForgeError, match=r"AUTO-MEMORY\.md:2: MEM009"):
        migrate(repo.root)
    assert repo.git("status", "--porcelain") == ""
