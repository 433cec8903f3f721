import json
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt

from forge_tui.base.display.styled_lines import plain_text
from forge_tui.base.errors import ForgeError
from forge_tui.commands.handlers.history.export import export
from forge_tui.journal import events as ev
from forge_tui.journal.evidence import Check, CheckResult
from tests.support.event_stories import milestone
from tests.support.past_runs import command, gate, reply, write_run

MARKUP = '</pre></title><script>x()</script> <img src="//a.invalid/x"> ![i](//a.invalid/y)\x1b[2J\n```\n'


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ""
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes |= dict(attrs).keys()

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize(("format", "render"), [("html", str), ("md", MarkdownIt().render)])
def test_whatever_was_said_stays_text_and_nothing_is_fetched(repo, format, render):
    said = reply(MARKUP), *command(MARKUP, MARKUP), ev.Noticed(MARKUP), reply("It is *fixed*."), gate("verified")
    write_run(repo, MARKUP, *said)

    export(repo.root, None, format, "out")

    page = Page(render(repo.read("out")))
    assert {"script", "img"}.isdisjoint(page.tags) and {"src", "href"}.isdisjoint(page.attributes)
    assert page.text.count("<script>x()</script>") >= 5 and "\x1b" not in page.text
    assert "em" in page.tags and "✓ verified" in page.text


def test_the_page_gives_the_ending_first_and_then_each_task_under_its_title(repo):
    milestone(repo).save(ev.RunPaused("environment", "The disk is full.", "Free some space."))
    export(repo.root, None, "html", "out")

    ending, _, transcript = Page(repo.read("out")).text.partition("Transcript")

    assert "The disk is full. Free some space." in ending
    story = ("S01/T01 Read the CSV", "Rows become seeds.", "✓ verified", "S02/T02 Rank the results", "Prefix matches")
    assert sorted(story, key=transcript.index) == list(story)


def test_a_trace_gives_steps_that_overlap_a_lane_each(repo):
    checks = [
        ev.CheckFinished("T-1", name, "gate", CheckResult(Check(name, name), "passed", seconds=3)) for name in "ab"
    ]
    run_id = write_run(repo, "Fix it", *command("make", "ok"), *checks)

    trace = json.loads(plain_text(export(repo.root, run_id, "trace").lines))

    steps = {step["name"]: step for step in trace["traceEvents"] if step["ph"] == "X"}
    assert (steps["big"]["dur"], steps["run make"]["dur"]) == (500_000, 1_000_000)
    assert steps["a"]["tid"] != steps["b"]["tid"]
    assert trace["otherData"]["run_id"] == run_id


def test_the_file_name_picks_the_format_and_no_file_is_overwritten(repo):
    write_run(repo, "Fix it")
    export(repo.root, None, output="run.HTML")

    with pytest.raises(ForgeError, match="exists"):
        export(repo.root, None, output="README.md")

    assert repo.read("run.HTML").startswith("<!doctype html>") and repo.read("README.md") == "# Sample\n"
