import subprocess
import sys
from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs

from forge_tui.base.display.styled_lines import plain_text
from forge_tui.base.errors import ForgeError
from forge_tui.commands.handlers.evals import report
from forge_tui.evals.reports import intervals
from forge_tui.evals.reports.html_page import render_page
from forge_tui.evals.reports.summary import summarise
from forge_tui.evals.store import EvalConfiguration, Evaluation, TrialOutcome
from forge_tui.prefs.schema import Prefs

MARKUP = '"><script>alert(1)</script>'


def evaluation_with(solves, repeats=1, model="m"):
    """`solves` says, for each route, how many of ten tasks it solves."""
    tasks = [f"task-{number}" for number in range(10)]
    evaluation = Evaluation.create(
        EvalConfiguration("1", tasks, list(solves), [model], repeats, 10, 1, Prefs(), {}, "", "bubblewrap"), []
    )
    zeros = {field.name: 0 for field in structs.fields(TrialOutcome)}
    for trial in evaluation.trials():
        solved = tasks.index(trial.task) < solves[trial.route]
        words = {"kind": "bug", "stop_reason": "completed", "verification": "verified", "detail": MARKUP}
        links = {"transcript": f"runs/{trial.number}/transcript.txt", "journal": MARKUP, "served_by": [model]}
        result = {"success": solved, "false_done": not solved, "failure": None if solved else "code"}
        amounts = {"tests_passed": int(solved), "tests_total": 1, "cost_usd": 0.25, "charged_usd": 0.25}
        evaluation.record(TrialOutcome(**zeros | trial._asdict() | words | links | result | amounts))
    return evaluation


def test_intervals_match_published_examples():
    assert structs.astuple(intervals.rate([1] * 81 + [0] * 182)) == pytest.approx((0.3080, 0.2553, 0.3662), abs=1e-4)
    gain = intervals.gain([1] * 56 + [0] * 14, [1] * 48 + [0] * 32)
    assert structs.astuple(gain) == pytest.approx((0.2, 0.0524, 0.3339), abs=1e-4)
    assert structs.astuple(intervals.mean([9, 10, 11])) == pytest.approx((10, 7.516, 12.484), abs=1e-3)
    assert intervals.mean([3]).low is None


@given(st.lists(st.floats(0, 1), min_size=1, max_size=40))
def test_a_rate_is_never_certain(shares):
    estimate = intervals.rate(shares)
    assert 0 <= estimate.low <= estimate.value <= estimate.high <= 1
    assert estimate.high - estimate.low > 0.05


def test_the_report_compares_routes_and_says_what_could_be_chance(tmp_path):
    evaluation_with({"eval-plain": 2, "eval-planning": 3, "eval-full": 9})
    lines = [" ".join(line.split()) for line in plain_text(report(tmp_path, None).lines).splitlines()]
    assert "30 of 30 runs · 10 tasks · 1 repeat · m · $7.50 of $10.00" in lines
    assert "planning 10 30% [11%, 60%] $0.833 +10 [-26, +44] could be chance" in lines
    assert "full 10 90% [60%, 98%] $0.278 +70 [+27, +87]" in lines
    assert "code 8 7 1" in lines
    assert any("runs/30/transcript.txt" in line for line in lines)


def test_repeats_of_the_same_tasks_do_not_narrow_the_interval():
    once, thrice = (summarise(evaluation_with({"small": 5}, repeats)).arms[0] for repeats in (1, 3))
    assert (thrice.runs, thrice.success) == (30, once.success)


def test_the_page_stands_alone_and_text_stays_text():
    tags, links = set(), []

    class Reader(HTMLParser):
        def handle_starttag(self, tag, attributes):
            tags.add(tag)
            links.extend(value for name, value in attributes if name in ("href", "src"))

    Reader().feed(render_page(summarise(evaluation_with({MARKUP: 5, "full": 9}, model=MARKUP))))
    assert "svg" in tags
    assert not tags & {"script", "link", "img"}
    assert "./runs/1/transcript.txt" in links
    assert all(link.startswith("./") for link in links)


def test_an_evaluation_is_found_by_its_id_and_a_damaged_one_is_named(tmp_path):
    with pytest.raises(ForgeError, match="no evaluations yet"):
        report(tmp_path, None)
    first, _ = evaluation_with({"small": 1}), evaluation_with({"small": 2})
    assert report(tmp_path, first.id[-8:]).data.id == first.id
    with pytest.raises(ForgeError, match="does not name one"):
        report(tmp_path, "2")
    (first.place_of(1) / "outcome.json").write_text("{")
    with pytest.raises(ForgeError, match=r"outcome\.json cannot be read"):
        report(tmp_path, first.id)


def test_the_report_needs_no_engine():
    code = "import sys, forge_tui.commands.handlers.evals; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"forge_tui.pipeline", "forge_tui.agent", "forge_tui.providers"} & set(loaded)
