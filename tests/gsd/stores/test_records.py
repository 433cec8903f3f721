from forge_tui.commands.handlers.knowledge import memories
from forge_tui.commands.handlers.knowledge.memories import forget
from forge_tui.gsd.stores.memory import read_memory
from forge_tui.gsd.stores.prompt_selection import memories_for_prompt
from forge_tui.gsd.stores.records import Lesson, ledger_record, memory_record
from forge_tui.gsd.stores.view import read_stores
from tests.support.gsd_stores import IGNORE, memory_text


def finish(repo, unit, *lessons):
    records = ledger_record(repo.root, unit, title=f"Fix: {unit}", summary="Done.", files=["a.py", ".gsd/x"])
    repo.commit(records | memory_record(repo.root, unit, [Lesson(text) for text in lessons]))
    read_stores(repo.root)


def test_two_branches_that_each_finish_a_task_merge_without_a_conflict(repo):
    repo.commit(IGNORE)
    finish(repo, "T-0", "Tests need TZ")
    repo.git("switch", "-qc", "other")
    finish(repo, "T-1", "tests need TZ.", "Ports use local time")
    repo.git("switch", "-q", "main")
    finish(repo, "T-2", "Tests need `TZ`", "Depths are in metres")

    repo.git("merge", "other")

    stores = read_stores(repo.root)
    assert {entry.id: entry.key_files for entry in stores.ledger} == {f"T-{n}": ["a.py"] for n in range(3)}
    assert {memory.text: memory.hits for memory in stores.memories} == {
        "Tests need TZ": 2,
        "Ports use local time": 0,
        "Depths are in metres": 0,
    }
    assert repo.read(".gsd/LEDGER.md").count("\n## T-") == 3
    assert repo.git("status", "--porcelain") == ""


def test_appending_keeps_every_line_of_a_fragment_that_was_edited(repo):
    before = (
        "---\n# Checked\nfacts:\n- mem_id: MEM007\n  text: 'Old'\n  owner: me\nstats: []\nmood: good\n---\n\nNotes\n"
    )
    repo.write({".gsd/memory/T-1.md": before})

    repo.write(memory_record(repo.root, "T-1", [Lesson("New")]))

    after = iter(repo.read(".gsd/memory/T-1.md").splitlines())
    assert all(line in after for line in before.splitlines() if line != "stats: []")
    assert {memory.id: memory.text for memory in read_memory(repo.root).entries} == {"MEM007": "Old", "MEM008": "New"}
    assert memory_record(repo.root, "T-1", [Lesson("New")]) == {}


def test_a_prompt_gets_each_fact_once_with_its_source_and_within_budget(repo):
    facts = {f"MEM{number:03}": f"Fact number {number % 150}." for number in range(300)}
    repo.write({".gsd/memory/M001.md": memory_text({"MEM": "long " * 900} | facts)})

    text = memories_for_prompt(repo.root, 3000)

    assert text.count("- Fact number") == 150
    assert "- Fact number 7. (MEM007, M001, 2026-04-01)" in text
    assert 300 < len(memories_for_prompt(repo.root, 100)) <= 400
    assert memories_for_prompt(repo.root, 0) == ""


def test_a_forgotten_fact_is_not_learned_again(repo):
    finish(repo, "T-1", "The API is v1")
    forget(repo.root, "mem001")

    finish(repo, "T-2", "The API is v1")

    assert memories_for_prompt(repo.root, 2000) == ""


def test_stores_of_a_newer_version_are_not_written(repo):
    repo.write({".gsd/SCHEMA-VERSION": "fragment-store@4.0.0\n"})

    finish(repo, "T-1", "A fact")

    assert repo.git("ls-files", ".gsd") == ".gsd/SCHEMA-VERSION"


def test_a_memory_that_a_person_added_is_recalled_by_its_subject(repo):
    for text in ("Invoices hold whole cents", "The logo is drawn by a script", "invoices hold whole cents."):
        memories.add(repo.root, text)

    assert len(read_memory(repo.root).entries) == 2
    room_for_one = 45
    assert "cents" in memories_for_prompt(repo.root, room_for_one, "Round each invoice")
    assert "cents" not in memories_for_prompt(repo.root, room_for_one, "Make the logo blue")
