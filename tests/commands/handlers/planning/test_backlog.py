import pytest

from forge_tui.base.errors import ForgeError
from forge_tui.commands.handlers.planning.backlog import add, backlog, drop, triage
from forge_tui.gsd.backlog import find_item, find_open_item, started_record
from tests.support.gsd_stores import shown

PATH = ".gsd/items/I-20260101000000-tides.md"


def test_an_item_goes_from_the_inbox_to_a_task(repo):
    repo.write({".gsd/milestones/M001/M001-CONTEXT.md": "# M001: Search\n"})
    name = add(repo.root, "Search: ignore [accents]\n\nSee the café case.").data["id"]

    triage(repo.root, name[:8].lower(), "m1")
    assert "triaged  Search: ignore [accents]\n  See the café case." in shown(backlog(repo.root))

    repo.write(started_record(repo.root, name, "T-1", done=True))
    assert backlog(repo.root).data["items"] == []
    [item] = backlog(repo.root, all=True).data["items"]
    assert (item["status"], item["milestone"], item["promoted_to"]) == ("done", "M001", "T-1")


def test_a_dropped_item_cannot_be_started_until_it_is_reopened(repo):
    name = add(repo.root, "Maybe").data["id"]
    drop(repo.root, name)

    with pytest.raises(ForgeError, match="is dropped"):
        find_open_item(repo.root, name)
    triage(repo.root, name)
    assert find_open_item(repo.root, name).status == "triaged"


def test_items_of_one_second_stay_apart_and_a_shared_prefix_lists_them(repo):
    names = [add(repo.root, text).data["id"] for text in ("你好", "你好", "word " * 99)]

    assert [find_item(repo.root, name).id for name in names] == names
    assert len(set(names)) == 3
    assert find_item(repo.root, names[2]).body.split() == ["word"] * 99
    with pytest.raises(ForgeError, match=f"could be .*{names[1]}"):
        find_item(repo.root, "I-")


def test_a_change_of_status_keeps_what_was_written_by_hand(repo):
    repo.write({PATH: "---\r\nTitle: Tides\r\nStatus: Inbox\r\nsource: me\r\nvotes: 3\r\n---\r\nNotes\r\n"})

    drop(repo.root, "2026")

    lines = (repo.root / PATH).read_bytes().split(b"\r\n")
    assert lines.pop(3).startswith(b"updated: ")
    assert lines == [b"---", b"Title: Tides", b"status: dropped", b"source: me", b"votes: 3", b"---", b"Notes", b""]


def test_a_damaged_item_is_listed_with_its_line_and_never_written(repo):
    repo.write({PATH: "---\ntitle: Tides\n<<<<<<< HEAD\nstatus: inbox\n---\n"})

    assert f"! {PATH}:3: " in shown(backlog(repo.root))
    assert started_record(repo.root, "I-2026", "T-1", done=False) == {}
    with pytest.raises(ForgeError, match="merge conflict"):
        drop(repo.root, "I-2026")


def test_a_link_in_a_clone_cannot_lead_a_write_out_of_the_project(repo, tmp_path):
    (tmp_path / "mine.md").write_text("Mine\n")
    (repo.root / PATH).parent.mkdir(parents=True)
    (repo.root / PATH).symlink_to(tmp_path / "mine.md")

    with pytest.raises(ForgeError, match="through a link"):
        drop(repo.root, "I-2026")
    assert (tmp_path / "mine.md").read_text() == "Mine\n"
