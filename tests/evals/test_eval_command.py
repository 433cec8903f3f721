import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from forge_tui.cli.click_group import group
from tests.support.evals import ANSWER, QUESTION
from tests.support.forge import command_line
from tests.support.mock_anthropic import MockApi


def test_an_evaluation_runs_anywhere_stops_at_its_budget_and_leaves_its_reports(tmp_path):
    options = ["--task", QUESTION, "--jobs", "1", "--budget", "0.000001", "--model", "claude-haiku-5-5"]
    with MockApi([ANSWER]) as api:
        done = command_line(tmp_path, "eval", *options, "--json", env=api.env)

    assert done.returncode == 3
    assert "1/2 tick-retry-times · plain ✓ passed" in done.stderr
    assert f"forge-tui eval resume {done.result['id']} --budget" in done.stderr
    assert [request["model"] for request in api.requests] == ["claude-haiku-5-5"]
    assert done.result["runs"][0]["tokens"] == 1050
    assert "127.0.0.1, not from Anthropic's API" in done.result["caveats"][0]
    folder = Path(done.result["folder"])
    assert json.loads((folder / "report.json").read_text()) == done.result
    assert "not from Anthropic" in (folder / "report.html").read_text()


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("--jobs 0", "from 1 to 32"),
        ("--repeats many", "--repeats cannot be `many`"),
        ("--task nothing", "No task matches"),
        ("--route nothing", "No route matches"),
        ("--from-history", "not in a git repository"),
        ("--from-history --task bug", "cannot go with"),
        ("resume", "no evaluations yet"),
    ],
)
def test_bad_input_is_refused_before_anything_is_saved(arguments, complaint, tmp_path, monkeypatch, home):
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(group, ["eval", *arguments.split()])
    assert result.exit_code == 2
    assert complaint in result.output
    assert not list(home.rglob("evals"))
