import json
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from forge_tui.gsd.markdown.frontmatter import render
from forge_tui.gsd.stores import store_summary
from forge_tui.gsd.stores.decisions import Decision, parse_decisions, read_decisions, render_decisions
from forge_tui.gsd.stores.ledger import read_ledger, render_ledger
from forge_tui.gsd.stores.memory import read_memory, render_memory
from forge_tui.gsd.stores.view import read_stores
from tests.support.gsd_stores import IGNORE, MONOLITHS, REGISTER, decision_text, ledger_text, memory_text
from tests.support.repos import SHARED, needs_shared

MAY = datetime(2026, 5, 1, tzinfo=UTC)


@needs_shared
def test_counts_agree_with_the_corpus():
    answers = list(SHARED.glob("corpus/*/expected.json"))
    assert answers
    for path in answers:
        expected = {name: n for name, n in json.loads(path.read_text())["counts"].items() if n is not None}
        readers = {"ledger": read_ledger, "decisions": read_decisions, "memories": read_memory}
        assert {name: len(readers[name](path.parent).entries) for name in expected} == expected, path


@needs_shared
def test_projections_are_forges_byte_for_byte():
    root = SHARED / "corpus/forge-writers"

    assert render_ledger(read_ledger(root).entries) == (root / ".gsd/LEDGER.md").read_text()
    assert render_decisions(read_decisions(root).entries) == (root / ".gsd/DECISIONS.md").read_text()
    assert render_memory(read_memory(root, MAY).entries) == (root / ".gsd/AUTO-MEMORY.md").read_text()


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n").replace("—", "–")])
def test_monoliths_are_read_in_all_their_forms(repo, saved):
    repo.write({name: saved(text) for name, text in MONOLITHS.items()})

    ledger, decisions, memories, problems = read_stores(repo.root)

    assert [(entry.title, entry.completed_at, len(entry.slices)) for entry in ledger] == [
        ("Tide tables", "2026-02-01", 2)
    ]
    assert [(entry.decision, entry.choice, entry.rationale) for entry in decisions] == [
        ("Storage", "CSV", "Simple"),
        ("Storage", "SQLite", "Reads a | b faster"),
        ("Colours", "Green | grey", "Calm"),
        ("Tides are in metres", "", "because the charts are"),
        ("Clocks use UTC", "", ""),
    ]
    assert (memories[0].text, memories[0].hits) == ("Ports use local time: convert first", 3)
    assert problems == []


def test_a_headed_decision_owns_the_bullets_under_it():
    found = parse_decisions("## D001: Storage\n- SQLite\n### Why\n- small\n## D002 — Units\nMetres\n", "")

    assert [(entry.label, entry.decision) for entry in found] == [("D001", "Storage"), ("D002", "Units")]


cell = st.text("ab |-:#`*", max_size=8).map(lambda text: " ".join(f"x{text}".split()))


@given(st.lists(st.builds(Decision, cell, cell, cell, cell, cell, cell), max_size=4))
def test_a_projected_table_reads_back(decisions):
    assert parse_decisions(render_decisions(decisions), "") == decisions


def test_rollups_and_their_precedence(repo):
    def member(unit, title, error=0):
        text = ledger_text(unit, title)
        size = len(text.encode()) + error
        return f"<!-- forge:unit id={unit} bytes={size} proof=x -->\n{text}\n<!-- forge:endunit id={unit} -->\n"

    head = "---\ngrouped_format: forge-group@1\ngrouped_units: 3\n---\n\n"
    bucket = f"<!-- forge-bucket v1 type:m -->\n\n<!-- unit:M004 -->\n## M004 — x\n\n{ledger_text('M004', 'bucket')}"
    repo.write(
        {
            ".gsd/ledger/sweep-project-01.md": head
            + member("M001", "marée")
            + member("M002", "cut", 9)
            + member("M003", "old"),
            ".gsd/ledger/M003.md": ledger_text("M003", "loose"),
            ".gsd/ledger/M004.md": ledger_text("M004", "loose"),
            ".gsd/archive/milestones-rollup.md": bucket,
        }
    )

    stores = read_stores(repo.root)

    assert [entry.title for entry in stores.ledger] == ["marée", "cut", "loose", "bucket"]
    assert [(problem.line, problem.message[:4]) for problem in stores.problems] == [(14, "M002")]


def test_stats_stay_with_their_own_file_and_a_fragment_hides_its_orphan(repo):
    orphans = "## [MEM001] gotcha\n\n- text: hidden\n\n## [MEM009] pattern\n\n- hits: 2\n- text: orphan\n"
    repo.write(
        {
            ".gsd/memory/M001.md": memory_text({"MEM001": "pruned"}, {"kind": "prune", "mem_id": "MEM001"}),
            ".gsd/memory/M002.md": memory_text(
                {"MEM001": "kept"}, {"kind": "decay", "mem_id": "MEM001", "new_confidence": 0.4}
            ),
            ".gsd/memory/legacy-orphan.md": orphans + "- updated: 2026-04-01\n",
        }
    )

    assert [(memory.text, memory.strength) for memory in read_memory(repo.root, MAY).entries] == [
        ("orphan", 0.25),
        ("kept", 0.2),
    ]


def test_one_broken_file_hides_nothing_else(repo):
    repo.write(
        {
            ".gsd/ledger/M001.md": ledger_text("M001", "Fine"),
            ".gsd/ledger/M002.md": "---\nid: M002\n",
            ".gsd/ledger/M003.md": b"---\nid: M003\ntitle: \xff\n---\n",
            ".gsd/memory/M001.md": render({"facts": "nonsense", "stats": [{"kind": "hit"}]}),
            ".gsd/SCHEMA-VERSION": "fragment-store@9.0.0\n",
        }
    )

    summary = store_summary(repo.root)

    assert summary.counts == {"ledger": 1, "decisions": 0, "memories": 0}
    assert [(problem.path[5:], problem.line) for problem in summary.problems] == [
        ("SCHEMA-VERSION", 1),
        ("ledger/M002.md", 1),
        ("ledger/M003.md", 3),
    ]


def test_a_projection_follows_the_fragments_and_never_shows_in_git_status(repo):
    repo.commit({".gsd/decisions/M001.md": decision_text("First")})
    read_stores(repo.root)
    assert not (repo.root / ".gsd/DECISIONS.md").exists()

    repo.commit(IGNORE)
    store_summary(repo.root)
    assert "| First |" in repo.read(".gsd/DECISIONS.md")

    repo.commit({".gsd/decisions/M001.md": None, ".gsd/decisions/M002.md": decision_text("Second")})
    assert store_summary(repo.root).counts["decisions"] == 1
    assert "First" not in repo.read(".gsd/DECISIONS.md")
    assert repo.git("status", "--porcelain") == ""


@pytest.mark.parametrize(("added", "entries"), [("| 2 | | | By hand | | | |\n", 2), ("A note of mine.\n", 1)])
def test_a_projection_that_was_edited_is_not_written_over(repo, added, entries):
    repo.write({**IGNORE, ".gsd/decisions/M001.md": decision_text("First")})
    read_stores(repo.root)
    edited = repo.read(".gsd/DECISIONS.md") + added
    repo.write({".gsd/DECISIONS.md": edited})

    assert len(read_stores(repo.root).decisions) == entries
    assert repo.read(".gsd/DECISIONS.md") == edited


def test_a_monolith_stays_when_the_first_fragment_arrives(repo):
    repo.write({**IGNORE, ".gsd/DECISIONS.md": REGISTER, ".gsd/decisions/M009.md": decision_text("New")})

    assert len(read_stores(repo.root).decisions) == 6
    assert repo.read(".gsd/DECISIONS.md") == REGISTER
