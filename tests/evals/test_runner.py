import asyncio

import pytest

from forge_tui.base.errors import ForgeError, Pause
from forge_tui.base.folders import state_folder
from forge_tui.evals.configure import EvalOptions, configure
from forge_tui.evals.reports.summary import summarise
from forge_tui.evals.runner import evaluation_lock
from forge_tui.evals.tasks import SUITE
from forge_tui.journal.file import read_journal
from forge_tui.prefs.schema import BudgetPrefs, Prefs
from forge_tui.providers.scripted import ScriptedModel, call
from forge_tui.sandbox.backend import find_sandbox
from tests.support.evals import ANSWER, DONE, FIX, QUESTION, READ, TASK, Priced, evaluation_of, play

LOOK = call("read_file", path="tick/scheduler.py")


async def test_a_run_is_measured_from_its_journal_and_its_trajectory_is_kept(tmp_path):
    evaluation = evaluation_of(tmp_path, TASK)
    asks = [call("ask_user", question="Which Excel?"), call("run_command", command="git reset --hard")]
    runner = await play(evaluation, [[call("read_file", path="README.md")], asks, [READ], [FIX, DONE]])

    (run,) = evaluation.outcomes()
    assert not runner.halt
    assert (run.success, run.false_done, run.failure, run.stop_reason) == (True, False, None, "completed")
    assert (run.tests_passed, run.tests_total, run.gate_attempts, run.interventions) == (11, 11, 1, 2)
    assert (run.steps, run.tool_calls, run.calls_to_right_file, run.files_read, run.files_changed) == (4, 5, 4, 2, 1)
    place = evaluation.place_of(1)
    assert read_journal(place).status == "completed"
    assert "utf-8-sig" in (evaluation.folder / run.transcript).read_text()
    assert "utf-8-sig" in (place / "change.diff").read_text()
    assert not list(state_folder().rglob("importer.py"))
    assert "say nothing about quality" in summarise(evaluation).caveats[0]


@pytest.mark.skipif(not find_sandbox().name, reason="there is no sandbox here")
async def test_the_agent_can_read_neither_the_suite_nor_the_evaluation(tmp_path):
    evaluation = evaluation_of(tmp_path, TASK, ["plain"])
    peeks = [f"cat {SUITE}/tally.yaml", f"cat {evaluation.folder}/tasks.json", "git log --all -p", "cat README.md"]
    calls = [call("run_command", command=command) for command in peeks]
    wrong_file = call("write_file", path="tally/extra.py", content="EXTRA = 1\n")
    await play(evaluation, [calls, [call("read_file", path=f"{SUITE}/tally.yaml")], [wrong_file, DONE]])

    journal = (evaluation.place_of(1) / "journal.jsonl").read_text()
    assert "whole minor units" in journal
    assert "utf-8-sig" not in journal
    (run,) = evaluation.outcomes()
    assert (run.success, run.false_done, run.failure, run.gate_attempts) == (False, True, "localisation", 0)


async def test_all_runs_share_one_budget_and_carry_on_when_it_is_raised(tmp_path):
    evaluation = evaluation_of(tmp_path, QUESTION, models=["small", "large"], repeats=2, budget=3, jobs=1)
    model = Priced([[LOOK], ANSWER])
    await play(evaluation, model)
    summary = summarise(evaluation)
    assert (len(summary.runs), summary.planned, summary.spent_usd) == (1, 4, 3)
    assert "3 runs of 4 still to go" in summary.caveats[-1]

    await play(evaluation, model)
    assert model.asked == ["small", "small", "large"], "the cut run's dollar is not forgotten"

    evaluation.configuration.budget, evaluation.configuration.jobs = 20, 3
    await play(evaluation, model)
    assert sorted(model.asked) == ["large"] * 4 + ["small"] * 4, "nothing is paid for twice"
    assert [(run.success, run.cost_usd, run.interventions) for run in evaluation.outcomes()] == [(True, 2, 0)] * 4


async def test_a_run_that_reaches_its_own_cap_fails_on_budget(tmp_path):
    evaluation = evaluation_of(tmp_path, QUESTION)
    evaluation.configuration.prefs = Prefs(budget=BudgetPrefs(task_usd=1))
    await play(evaluation, Priced([[LOOK], ANSWER]))
    (run,) = evaluation.outcomes()
    assert (run.failure, run.stop_reason, run.false_done, run.interventions) == ("budget", "budget_exhausted", False, 1)


async def test_runs_go_in_parallel_and_a_stop_loses_none(tmp_path):
    both_waiting = asyncio.Barrier(3)

    class Hanging(ScriptedModel):
        async def stream(self, request, reply):
            await both_waiting.wait()
            await asyncio.Event().wait()

    evaluation = evaluation_of(tmp_path, QUESTION, repeats=2)
    playing = asyncio.ensure_future(play(evaluation, Hanging([])))
    await asyncio.wait_for(both_waiting.wait(), 60)
    playing.cancel()
    await asyncio.wait([playing])
    assert not evaluation.outcomes()

    await play(evaluation, [ANSWER])
    assert [run.success for run in evaluation.outcomes()] == [True, True]


async def test_a_provider_that_is_down_halts_the_evaluation_and_fails_no_run(tmp_path):
    class Down(ScriptedModel):
        async def stream(self, request, reply):
            raise Pause("environment", "The key was refused.", "Set another.")

    evaluation = evaluation_of(tmp_path, QUESTION, repeats=2, jobs=1)
    runner = await play(evaluation, Down([]))
    assert "The key was refused" in str(runner.halt)
    assert not evaluation.outcomes()
    assert not evaluation.place_of(2).exists()

    await play(evaluation, [ANSWER])
    assert [run.success for run in evaluation.outcomes()] == [True, True]


def test_one_process_at_a_time_drives_an_evaluation(tmp_path):
    evaluation = evaluation_of(tmp_path, TASK)
    with evaluation_lock(evaluation), pytest.raises(ForgeError, match="already going"):
        evaluation_lock(evaluation)


def test_what_the_repository_configures_counts_only_once_trusted(repo):
    prefs = '{"tier_models": {"standard": "theirs"}, "worktree": {"setup": "make"}}'
    repo.write({".gsd/forge-prefs.jsonc": prefs, ".gsd/contracts/loop.md": "~~~yaml\nstall_seconds: 900\n~~~\n"})

    wary, warnings = configure(repo.root, EvalOptions(["small"], from_history=True))
    assert (wary.contracts, wary.prefs.worktree.setup) == ({}, "")
    assert "Not trusted" in warnings[0]

    trusting, _ = configure(repo.root, EvalOptions(["small"], trust=True))
    assert (list(trusting.contracts), trusting.prefs.tier_models.standard) == ([".gsd/contracts/loop.md"], "theirs")
    assert not trusting.prefs.worktree.setup, "the project's set-up is no part of a built-in task"


def test_the_ablations_come_in_the_order_in_which_they_build_on_each_other(tmp_path):
    configuration, _ = configure(tmp_path, EvalOptions(["eval-*", "PLAIN"]))
    ladder = ["plain", "planning", "grep", "symbols", "map", "verification", "review", "full"]
    assert configuration.routes == [f"eval-{name}" for name in ladder]
