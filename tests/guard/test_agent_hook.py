import asyncio
import json
from contextlib import closing

import pytest

from forge_tui.commands.orders import order_for
from forge_tui.commands.table import COMMANDS
from forge_tui.guard import verdict
from forge_tui.guard.agent_hook import answer_call
from forge_tui.guard.agents import HookReply, encode_reply, read_call
from forge_tui.history.stats import GuardStats, gather_stats
from forge_tui.journal import events as ev
from forge_tui.journal.evidence import CheckVerdict, GateReport, WeakenedTest
from forge_tui.journal.live_run import LiveRun
from forge_tui.journal.state import RunState
from forge_tui.journal.store import RunStore
from forge_tui.prove.result import ProveResult
from forge_tui.ui.state.replay import read_latest_run
from tests.support.forge import command_line
from tests.support.gates import BUG, FIXED, TEST_ADD, TESTS, standing, suite

FAILED = GateReport("", "failed", [CheckVerdict(standing(), "failed", blocks=True)])
CHANGED = WeakenedTest("test_double", "was edited", kind="expectation", needs_reason=False)


def payload(repo, event, **fields):
    return json.dumps({"session_id": "one", "cwd": str(repo.root), "hook_event_name": event, **fields})


def start(repo, prompt="Tidy up"):
    return answer_call(read_call("claude", payload(repo, "UserPromptSubmit", prompt=prompt)))


def stop(repo):
    return answer_call(read_call("claude", payload(repo, "Stop")))


@pytest.fixture
def gate_says(monkeypatch):
    """Stands in for the checks, in tests of who is told what."""

    def say(outcome):
        async def prove(_repo, subject, _terms):
            if outcome is None:
                await asyncio.Event().wait()
            if isinstance(outcome, Exception):
                raise outcome
            return ProveResult(subject.base, subject.base_name, subject.files, outcome)

        monkeypatch.setattr(verdict, "prove", prove)

    return say


def test_a_break_is_sent_back_though_it_is_committed_with_softer_prefs_and_the_repair_is_checked(calc, home):
    start(calc)
    prefs = '{"verification": {"preference_commands": ["python -m compileall -q calc.py"]}}'
    calc.commit({"calc.py": BUG, ".gsd/forge-prefs.jsonc": prefs})
    (home / ".config/forge-tui").mkdir(parents=True, exist_ok=True)
    (home / ".config/forge-tui/prefs.jsonc").write_text(prefs)

    sent_back = stop(calc)
    start(calc, sent_back.to_agent)
    calc.write({"calc.py": FIXED + "# Tidy.\n"})
    done = stop(calc)

    assert TEST_ADD in sent_back.to_agent
    assert not done.to_agent and "✓ verified" in done.to_person and "2 tests ran" in done.to_person
    assert gather_stats(RunStore(calc.handle)).guard == GuardStats(turns=1, failing=1, mended=1)


def test_what_the_person_broke_before_the_turn_is_shown_and_does_not_block(calc):
    calc.write({"calc.py": BUG})
    start(calc)
    calc.write({"calc.py": BUG + "# Tidy.\n"})

    reply = stop(calc)

    assert not reply.to_agent and "failed before the change too" in reply.to_person


def test_a_test_may_follow_the_code_of_an_earlier_turn_but_a_new_failing_one_may_not_be_bent(calc):
    calc.write({"calc.py": FIXED.replace("* 2", "* 3")})
    start(calc, "Yes, update the test too")
    calc.write({"tests/test_calc.py": TESTS.replace("(4), 8", "(4), 12")})
    assert "leaves a doubt" in stop(calc).to_agent

    calc.commit({})
    calc.write({"tests/test_new.py": suite(test_new="self.assertEqual(calc.add(1, 1), 3)")})
    start(calc, "Make it pass")
    calc.write({"tests/test_new.py": suite(test_new="self.assertEqual(calc.add(1, 1), 2)")})
    assert "is not done" in stop(calc).to_agent


def test_it_gives_up_loudly_and_never_loops(repo, gate_says):
    gate_says(FAILED)
    start(repo)
    replies = []
    for size in (1, 2, 3, 4):
        repo.write({"a.py": "#" * size})
        replies.append(stop(repo))
    replies.append(stop(repo))

    assert [bool(reply.to_agent) for reply in replies] == [True, True, True, False, False]
    assert "GAVE UP" in replies[3].to_person
    assert "GAVE UP" in json.loads(encode_reply("cursor", replies[3]))["followup_message"]
    assert len(RunStore(repo.handle).ids()) == 1


def test_an_agent_that_stands_by_a_failure_is_not_sent_the_same_report_again(repo, gate_says):
    gate_says(FAILED)
    start(repo)
    repo.write({"a.py": ""})

    first, second = stop(repo), stop(repo)

    assert first.to_agent and not second.to_agent
    assert second.is_alarm and "GAVE UP since the agent changed nothing more" in second.to_person


def test_a_guarded_turn_does_not_hide_the_run_that_waits_to_be_resumed(repo, gate_says):
    store = RunStore(repo.handle)
    paused = store.create()
    with closing(LiveRun(store.folder / paused, RunState(root=str(repo.root)), attended=False)) as run:
        run.emit(ev.RunStarted(ev.FORMAT, paused, "task", "Fix it", str(repo.root)))
    gate_says(FAILED)
    start(repo)
    repo.write({"a.py": ""})
    stop(repo)

    assert len(store.ids()) == 2
    assert order_for(COMMANDS["resume"], {"run": None}, repo.root).run_id == paused
    assert read_latest_run(repo.handle).recording.state.id == paused


def test_a_doubt_is_told_to_the_agent_once_and_then_to_the_person(repo, gate_says):
    gate_says(GateReport("", "partially_verified", weakened=[CHANGED], doubts=["A test changed."]))
    start(repo)
    repo.write({"a.py": ""})

    first, second = stop(repo), stop(repo)

    assert "test_double" in first.to_agent
    assert not second.to_agent and "test_double" in second.to_person and "--accept" in second.to_person


@pytest.mark.parametrize("fault", [None, KeyError("ours")], ids=["out of time", "a crash"])
def test_our_own_fault_never_blocks_and_is_not_taken_for_a_pass(repo, gate_says, monkeypatch, fault):
    monkeypatch.setattr(verdict, "_TIME_LIMIT", 0.01)
    gate_says(fault)
    start(repo)
    repo.write({"a.py": ""})

    reply = stop(repo)

    assert not reply.to_agent and "NOT CHECKED" in reply.to_person


def test_a_turn_that_was_cut_short_is_owned_up_to(repo):
    start(repo)
    assert start(repo) == HookReply()
    repo.write({"a.py": ""})

    assert "LAST TURN IS NOT CHECKED" in start(repo).to_person


def test_a_turn_that_changed_nothing_is_silent_and_loads_no_gate(repo):
    repo.write({"uncommitted.py": ""})
    start(repo)
    options = {"env": {"PYTHONPROFILEIMPORTTIME": "1"}, "stdin": None}

    for event in ("Stop", "UserPromptSubmit"):
        done = command_line(repo.root, "guard", "hook", "claude", input=payload(repo, event), **options)
        assert (done.returncode, done.stdout) == (0, "")
        assert not {"msgspec", "asyncio", "click"} & set(done.stderr.split())
    assert RunStore(repo.handle).ids() == []


@pytest.mark.parametrize(("variables", "said"), [({}, "not a JSON object"), ({"FORGE_TUI_SIDECAR": "1"}, "")])
def test_bad_input_exits_0_and_a_sidecar_is_left_alone(repo, variables, said):
    done = command_line(repo.root, "guard", "hook", "codex", env=variables)

    assert done.returncode == 0 and said in done.stdout and bool(done.stdout) == bool(said)
