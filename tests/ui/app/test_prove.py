from forge_tui.journal.evidence import GateReport, WeakenedTest
from forge_tui.prove.acceptance import accepted_tests
from forge_tui.prove.result import ProveResult
from forge_tui.ui.app import prove_screen
from tests.support.cockpit import cockpit
from tests.support.forge import BUGGY, CHECK


async def test_the_report_is_beside_the_diff_and_one_key_hands_the_failure_to_a_task(repo):
    repo.commit(BUGGY | {"answer.txt": "42\n"})
    repo.write({"answer.txt": "forty\n"})
    async with cockpit(repo) as screen:
        await screen.send(f'/prove --check "{CHECK}"')
        await screen.sees("✗ failed", "+ forty", "r repair in a task")
        await screen.press("r")
        order = await screen.order()

    assert (order.kind, order.options.from_edits, order.options.checks) == ("task", True, [CHECK])
    assert CHECK in order.request


async def test_a_chat_is_proved_from_where_it_began_and_a_changed_test_can_be_accepted(repo, monkeypatch):
    head, given = repo.git("rev-parse", "HEAD"), []

    async def prove(_root, options, _on_progress):
        given.append(options)
        test = WeakenedTest("test_a", "was edited", old="was 1", new="is 2", fingerprint="f", needs_reason=False)
        test.accepted = bool(accepted_tests(repo.handle))
        return ProveResult(head, head, [], GateReport(head, "partially_verified", weakened=[test]))

    monkeypatch.setattr(prove_screen, "prove_in_subprocess", prove)
    async with cockpit(repo) as screen:
        await screen.begin(kind="chat")
        await screen.sees("chat")
        await screen.send("/prove")
        await screen.sees("a accept")
        await screen.press("a")
        await screen.dialog("Accept this?", "was 1")
        await screen.press("y")
        await screen.sees("accepted test_a")

    assert given[0] == [f"--base={head}"]
