import pytest

from forge_tui.gsd.backlog import read_backlog
from forge_tui.journal import events as ev
from forge_tui.journal.questions import Answer, Query
from forge_tui.pipeline.prompts.diffs import diff_for_review
from forge_tui.pipeline.review.review_loop import LEAVE
from forge_tui.pipeline.review.terms import ReviewTerms
from forge_tui.present.result import exit_code
from tests.support.forge import Forge, call, say
from tests.support.reviews import APPROVE, does, medium, rejects, submit, told

pytestmark = pytest.mark.usefixtures("no_sandbox")

STEP = {"executor:Your task": [does("hello.txt", "hello")]}
LARGE_STEP = {"executor:Your task": [does("hello.txt", "hello\n" * 250)]}
MINOR = {"text": "Say | it <!-- twice\n## Or not", "path": "hello.txt", "severity": "minor"}


async def run(forge):
    return await forge.run("Greet", route="medium", ship="merge", approve="all")


def mends(old, new):
    """A fix is a new conversation, which may not overwrite a file that it has not read."""
    return [call("edit_file", path="hello.txt", old_text=old, new_text=new), *submit(outcome="done", summary="Mended.")]


def statuses(state):
    return {finding.text: finding.status for finding in state.task.findings}


async def test_only_a_blocking_finding_loops_and_its_fix_is_gated_before_it_is_seen(repo):
    repo.commit({".gsd/PROJECT.md": "# Greetings\n"})
    script = medium(
        **{
            "reviewer:(conceded) hello.txt:1: Too curt": [submit(verdict="approve", findings=[MINOR])],
            "reviewer": [rejects("Too curt")],
            "executor:Done already": [mends("hello", "hi"), mends("hi", "hello, friend")],
        },
        **STEP,
    )
    state = await run(Forge(repo, script))

    assert (exit_code(state), repo.read("hello.txt")) == (0, "hello, friend\n")
    first, second = told(state, "reviewer")
    assert all(part in first for part in ("+hello", "It says hello", "grep -q hello hello.txt"))
    assert "+hello, friend" in second
    assert list(statuses(state).values()) == ["fixed", "noted"]
    (item,), problems = read_backlog(repo.root)
    assert (item.title, item.status, problems) == ("Say | it <!-- twice ## Or not", "inbox", [])
    written = repo.git("show", f"HEAD:.gsd/tasks/{state.task.id}/{state.task.id}-REVIEW.md")
    assert [line for line in written.split("\n") if line[:2] == "##"] == [
        "## 1. Reviewer: reject",
        "## 2. Reviewer: approve",
    ]


async def test_a_rejection_blocks_without_a_finding_and_only_a_resume_grants_another_fix(repo):
    script = medium(
        **{
            "reviewer:+hello 3": APPROVE,
            "reviewer": [submit(verdict="reject")],
            "executor:Done already": [mends("hello", "hello 2"), mends("2", "3")],
        },
        **STEP,
    )
    forge = Forge(repo, script)
    state = await run(forge)

    assert (state.cause, len(told(state, "reviewer"))) == ("review_blocked", 2)
    assert not (repo.root / "hello.txt").exists()
    state = await forge.resume()
    assert (exit_code(state), len(told(state, "reviewer"))) == (0, 3)


@pytest.mark.parametrize("reply", [say("Not approved."), call("submit", verdict="not approved")], ids=["words", "junk"])
async def test_nothing_but_a_valid_verdict_approves(repo, reply):
    state = await run(Forge(repo, medium(reviewer=[[reply]] * 9, **STEP)))

    assert (state.cause, state.task.shipped) == ("agent_error", None)
    assert "script has no more" not in state.message


def debate(answer):
    defences = [{"finding": 2, "reason": "It was asked for."}, {"finding": 3, "reason": "It is short."}]
    return medium(
        **{
            "reviewer:Earlier findings": APPROVE,
            "reviewer": [rejects("Repeats", "English only", "Too long"), answer],
            "advocate": [submit(defences=[*defences, {"finding": 9, "reason": "There is no such finding."}])],
            "executor:Done already": [mends("hello\n" * 250, "hello")],
        },
        **LARGE_STEP,
    )


async def test_a_large_change_is_debated_and_a_person_settles_what_is_still_disputed(repo):
    forge = Forge(repo, debate(submit(verdict="reject", withdrawn=[3])), answers=[Answer("reply", LEAVE)])
    state = await run(forge)

    (asked,) = forge.seen(ev.Asked)
    assert isinstance(asked.question, Query)
    assert all(words in asked.question.text for words in ("English only", "It was asked for."))
    assert statuses(state) == {"Repeats": "fixed", "English only": "overruled", "Too long": "withdrawn"}
    fix = told(state, "executor")[-1]
    assert ("Repeats" in fix, "English only" in fix, exit_code(state)) == (True, False, 0)


async def test_with_nobody_there_a_disputed_finding_stands(repo):
    state = await run(Forge(repo, debate(submit(verdict="reject"))))

    assert all(words in told(state, "executor")[-1] for words in ("Repeats", "English only", "Too long"))


async def test_a_clean_replay_on_newer_code_is_not_reviewed_again(repo):
    def commit_meanwhile(event):
        if isinstance(event, ev.Reviewed):
            repo.commit({"other.txt": "newer\n"})

    state = await run(Forge(repo, medium(**STEP), watch=commit_meanwhile))

    assert (exit_code(state), state.task.counts["target"], len(told(state, "reviewer"))) == (0, 1, 1)


def test_a_huge_file_does_not_crowd_others_out_of_the_diff_and_secrets_stay_out(repo):
    base = repo.git("rev-parse", "HEAD")
    files = {"a.txt": "filler\n" * 50_000, "m.py": "needle = 1\n", "z.txt": "filler\n" * 50_000}
    tip = repo.commit(files | {".env": "API_KEY=hunter2\n", "uv.lock": "pinned\n", ".gsd/x.md": "record\n"})

    shown = diff_for_review(repo.handle.git, base, tip, ReviewTerms(5000, 0, 0))

    assert (len(shown) < 5500, "+needle = 1" in shown, "not shown: uv.lock" in shown) == (True, True, True)
    assert not any(word in shown for word in ("hunter2", "pinned", "record"))


async def test_a_new_reviewer_is_one_file_that_a_route_names(repo):
    role = "Mind the tone.\n~~~yaml\ntier: light\ntools: [submit]\nread_only: true\nresult: reviewer\n~~~\n"
    route = "~~~yaml\nstages: [execute, gate, tone_review, ship]\nreview_rounds: 0\n~~~\n"
    repo.commit({".gsd/contracts/roles/tone_reviewer.md": role, ".gsd/contracts/routes/small.md": route})
    script = {"executor": [does("hello.txt", "hello")], "tone_reviewer": [rejects("Too curt")]}

    state = await Forge(repo, script).run(checks=["test -f hello.txt"], trust=True)

    assert (state.cause, statuses(state)) == ("review_blocked", {"Too curt": "conceded"})
