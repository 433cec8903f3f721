import json
import shutil
import time

import msgspec
import pytest

from forge_tui.base.display.styled_lines import plain_text
from forge_tui.base.errors import ForgeError
from forge_tui.commands.handlers.history.prune import prune
from forge_tui.commands.handlers.history.runs import runs, search, show
from forge_tui.commands.handlers.history.stats import stats
from forge_tui.history import index
from forge_tui.history.cache_sync import cache_runs
from forge_tui.history.search import runs_mentioning
from forge_tui.journal import events as ev
from forge_tui.journal.questions import Answer
from forge_tui.journal.store import RunStore
from tests.support.past_runs import LONG_AGO, append, command, gate, reply, unit, write_run

PAUSE = ev.RunPaused("budget_exhausted", "Spent.", "Raise it.")


def listed(repo, **filters):
    return [run["request"] for run in json.loads(msgspec.json.encode(runs(repo.root, **filters).data))["runs"]]


def test_runs_are_filtered_by_status_verification_kind_and_words(repo):
    write_run(repo, "Fix the Pager", gate("verified"))
    write_run(repo, "Speed up the pager", gate("failed"), ending=PAUSE)
    write_run(repo, "Rename things", kind="chat")

    assert listed(repo, status="paused") == ["Speed up the pager"]
    assert listed(repo, verification="verified") == listed(repo, text="pager FIX") == ["Fix the Pager"]
    assert listed(repo, kind="chat") == ["Rename things"]
    assert plain_text(runs(repo.root, text="nothing like it").lines) == "No run matches."


def test_a_night_spent_paused_is_not_part_of_the_duration(repo):
    run_id = write_run(repo, "Fix it", ending=ev.RunPaused("environment", "", "", at=LONG_AGO + 61))
    append(repo, run_id, ev.RunResumed(at=LONG_AGO + 40_000), ev.RunCompleted(at=LONG_AGO + 40_030))

    assert "1m 30s" in plain_text(runs(repo.root).lines)


def test_only_a_journal_that_has_changed_is_read_again(repo, monkeypatch):
    write_run(repo, "Done")
    paused = write_run(repo, "Waiting", ending=PAUSE)
    index.run_summaries(RunStore(repo.handle))
    read, real = [], index.read_run
    monkeypatch.setattr(index, "read_run", lambda store, run_id: read.append(run_id) or real(store, run_id))
    append(repo, paused, ev.RunResumed(), ev.RunCompleted())

    assert index.run_summaries(RunStore(repo.handle))[paused].status == "completed"
    assert read == [paused]


def test_runs_that_were_noted_as_they_ended_are_not_read_again_even_after_a_prune(repo, monkeypatch):
    store = RunStore(repo.handle)
    old, recent = write_run(repo, "Old"), write_run(repo, "Recent", at=time.time(), ending=PAUSE)
    cache_runs(store, [old, recent])
    append(repo, recent, ev.RunResumed(), reply("A needle."), ev.RunCompleted(), at=time.time())
    cache_runs(store, [recent, "gone"])
    monkeypatch.delattr(index, "read_run")

    assert [run.status for run in index.cached_summaries(store).values()] == ["completed"] * 2
    assert prune(repo.root, apply=True).data["runs"] == [old]
    assert listed(repo, status="completed") == ["Recent"] and stats(repo.root).data.total.calls == 1
    assert runs_mentioning(store, "needle") == [recent]


def test_a_run_whose_engine_dies_is_no_longer_listed_as_running(repo):
    run_id = write_run(repo, "Going", ending=reply("Working."))
    with RunStore(repo.handle).hold(run_id, ""):
        assert listed(repo, status="running") == ["Going"]

    assert listed(repo, status="paused") == ["Going"]


def test_neither_a_damaged_index_nor_a_damaged_journal_hides_a_run(repo):
    run_id = write_run(repo, "Fix it", reply("Readable."))
    append(repo, write_run(repo, "Newer"), ev.RunStarted(ev.FORMAT + 1, "x", "task", "", ""))
    before = listed(repo)
    for file in (repo.handle.private_folder / "history").iterdir():
        file.write_bytes(file.read_bytes()[:20])
    assert listed(repo) == before
    shutil.rmtree(repo.handle.private_folder / "history")
    with (RunStore(repo.handle).folder / run_id / "journal.jsonl").open("a") as journal:
        journal.write('{"type":"ste')

    assert listed(repo) == before and "Fix it" in before and len(before) == 2
    assert "Damaged lines of the journal were skipped: 6" in plain_text(show(repo.root, run_id).lines)


def test_search_finds_words_as_they_are_read_and_keeps_up_with_a_journal(repo):
    first = write_run(repo, "One", *command("make", 'İİ error:\n  "ÉCHEC" [a.*'))
    second = write_run(repo, "Two", reply("All is well."))

    (match,) = search(repo.root, 'error: "échec" [a.*').data["matches"]
    assert (match["run_id"], match["hits"][0]["match"]) == (first, 'error: "ÉCHEC" [a.*')
    assert search(repo.root, "end_turn").data["total"] == 0
    append(repo, second, ev.Steered("and the échec?"))
    assert search(repo.root, "échec").data["total"] == 2
    with pytest.raises(ForgeError, match="nothing to look for"):
        search(repo.root, " ")


def test_prune_previews_and_then_removes_only_what_is_old_finished_and_shipped(repo):
    old = write_run(repo, "A private request")
    repo.git("update-ref", f"refs/forge-tui/runs/{old}", "HEAD")
    repo.git("branch", "forge/left", repo.git("commit-tree", "-p", "HEAD", "-m", "Work", "HEAD^{tree}"))
    live = write_run(repo, "Live", ending=reply("Working."))
    staying = {
        live,
        write_run(repo, "Recent", at=time.time()),
        write_run(repo, "Paused", ending=PAUSE),
        write_run(repo, "On a branch", place=ev.TaskLocation("/nowhere", "HEAD", "forge/left", "main")),
        write_run(repo, "Holds a .env", place=ev.TaskLocation(str(repo.root), "HEAD", "forge/gone", "main")),
    }
    store = RunStore(repo.handle)

    with store.hold(live, ""):
        assert prune(repo.root).data["runs"] == [old]
        assert old in store.ids()
        assert "forge/left is not merged" in plain_text(prune(repo.root, apply=True).lines)

    assert set(store.ids()) == staying
    assert repo.git("for-each-ref", "refs/forge-tui") == ""
    assert not any(b"private" in file.read_bytes() for file in repo.handle.private_folder.rglob("*.*"))


def test_stats_add_up_by_day_model_and_role(repo):
    write_run(repo, "Smooth", reply(cost=3, input=10, cache_read=90, output=5), gate("verified"))
    review = unit("r", "reviewer"), reply(unit="r", model="small", cost=1), reply(model="odd", cost=None, output=7)
    help_given = ev.Steered("Not so"), ev.Answered("q", Answer("reject"))
    write_run(repo, "Rough", gate("failed"), *review, *help_given, gate("verified"), at=LONG_AGO + 3 * 86400)
    write_run(repo, "Talk", ev.Steered("And now?"), kind="chat")

    report = stats(repo.root)

    found = report.data
    assert [day.cost_usd for day in found.by_day.values()] == [3, 1]
    assert {name: role.calls for name, role in found.by_role.items()} == {"executor": 2, "reviewer": 1}
    assert (found.total.unpriced_tokens, found.cache_hit_rate) == (7, 0.9)
    assert (found.first_time_passes, found.gated_tasks, found.review_rounds) == (1, 2, 1)
    assert found.interventions == {"steers": 1, "corrections": 1}
    bars = {line.split()[0]: line.count("█") for line in plain_text(report.lines).splitlines() if "█" in line}
    assert (bars["big"], bars["small"]) == (20, 6)


def test_a_repository_without_runs_says_so(repo):
    assert "No runs yet" in plain_text(stats(repo.root).lines) and "No runs yet" in plain_text(runs(repo.root).lines)
    assert prune(repo.root, apply=True).data["runs"] == []
