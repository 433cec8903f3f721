import pytest

from forge_tui.base.errors import ForgeError
from forge_tui.commands.handlers.knowledge.decisions import decisions
from forge_tui.commands.handlers.knowledge.ledger import ledger
from forge_tui.commands.handlers.knowledge.memories import edit, forget, memories
from tests.support.gsd_stores import MONOLITHS, OLD_MEMORY, ledger_text, memory_text, shown


def test_a_filter_needs_every_word_in_any_case(repo):
    repo.write(MONOLITHS)

    assert shown(decisions(repo.root, "sqlite STORAGE")).splitlines()[:6] == [
        "1 of 5 decisions with “sqlite STORAGE”",
        "",
        "D002 Storage",
        "  → SQLite",
        "  Reads a | b faster",
        "  M002 · data · revisable: No · made by: agent",
    ]


def test_the_ledger_is_newest_first_and_says_what_only_the_monolith_holds(repo):
    repo.write({**MONOLITHS, ".gsd/ledger/A-1.md": ledger_text("A-1", "Later", "2026-09-01")})

    report = ledger(repo.root)

    assert [entry["id"] for entry in report.data["ledger"]] == ["A-1", "M001"]
    assert ".gsd/LEDGER.md is the only copy of 1 entry." in shown(report)


def test_finished_milestones_without_an_entry_are_shown_from_their_summaries_and_nothing_is_written(repo):
    assert "No milestone is finished yet" in shown(ledger(repo.root))
    summary = "---\ncompleted_at: 2026-0{0}-03T23:49:01Z\nkey_decisions:\n  - Choice {0}\n---\n# M00{0}: Goal {0}\n"
    plans = {f".gsd/milestones/M00{n}/M00{n}-SUMMARY.md": summary.format(n) for n in (1, 2, 3)}
    plans[".gsd/milestones/M004/M004-ROADMAP.md"] = "# M004: Unfinished\n"
    repo.commit(plans | {".gsd/ledger/M002.md": ledger_text("M002", "As recorded", "2026-02-03")})

    report = ledger(repo.root)

    assert [entry["title"] for entry in report.data["ledger"]] == ["Goal 3", "As recorded", "Goal 1"]
    assert "Decided  Choice 3" in shown(report) and "lack 2 finished milestones" in shown(report)
    assert repo.git("status", "--porcelain") == ""


def test_a_memory_in_a_monolith_is_edited_without_touching_that_file(repo):
    repo.write(MONOLITHS)

    edit(repo.root, "MEM001", "Ports use UTC")

    page = shown(memories(repo.root))
    assert "Ports use UTC\n  from execute-task/T01-M001" in page
    assert "local time" not in page
    assert repo.read(".gsd/AUTO-MEMORY.md") == OLD_MEMORY


def test_an_id_that_two_units_use_needs_its_unit(repo):
    repo.write({f".gsd/memory/{unit}.md": memory_text({"MEM001": f"Of {unit}"}) for unit in ("M001", "M002")})

    with pytest.raises(ForgeError, match="could be M001/MEM001, M002/MEM001"):
        forget(repo.root, "MEM001")
    forget(repo.root, "M002/MEM001")

    assert [memory["text"] for memory in memories(repo.root).data["memories"]] == ["Of M001"]
