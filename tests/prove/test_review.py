from forge_tui.base.display.styled_lines import plain_text
from forge_tui.cli.start_run import run_report
from forge_tui.commands.orders import order_for
from forge_tui.commands.table import COMMANDS
from tests.support.forge import BUGGY, CHECK, Forge, call


async def test_a_reviewer_reads_a_change_made_by_hand_and_a_blocking_finding_fails_it(repo):
    repo.commit(BUGGY)
    repo.write({"answer.txt": "42\n"})
    finding = {"text": "Nothing says why it is 42.", "path": "answer.txt", "line": 1, "severity": "blocking"}
    forge = Forge(repo, [[call("submit", verdict="reject", summary="Unexplained.", findings=[finding])]])

    state = await forge.until_rest(
        order_for(COMMANDS["review"], {"purpose": "", "base": None, "check": [CHECK]}, repo.root)
    )
    report = run_report(state)

    assert "-41\n+42" in state.unit.said[0].text
    assert (report.exit_code, report.data["verification"]) == (1, "verified")
    assert "blocking answer.txt:1\n  Nothing says why" in plain_text(report.lines)
    assert repo.git("status", "--porcelain") == " M answer.txt"
