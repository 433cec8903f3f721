import re

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from forge_tui.hosts.escaping import markdown_code, markdown_text
from forge_tui.hosts.host import PullRequest
from forge_tui.pipeline.shipping.pull_requests.run_sections import handled_comments, with_run_section

PIECES = [
    "@all",
    "fixes #1",
    "GH-2",
    "!3",
    "\n/merge",
    "https://a.test/x",
    "<!--",
    "<b>",
    "[a](b)",
    "`",
    "*",
    "\\",
    "&#64;",
    " ",
]
ACTS = re.compile(r"@\w|[#!]\d|\bGH-\d|://|<!--|^\s*/", re.MULTILINE)


@given(st.lists(st.sampled_from(PIECES), min_size=1).map("".join).filter(str.strip))
def test_text_reads_the_same_and_does_nothing(text):
    for written, kinds in ((markdown_text(text, 10_000), {"text"}), (markdown_code(text, 10_000), {"code_inline"})):
        parts = MarkdownIt().parseInline(written)[0].children
        assert {part.type for part in parts} == kinds
        assert "".join(part.content for part in parts).replace("\u2060", "") == " ".join(text.split())
        assert not ACTS.search(written)


def test_a_description_keeps_what_people_wrote_and_stays_within_the_limit():
    body = "A person's words"
    for run in range(5):
        body = with_run_section(body, f"run-{run}", ["about"], [f"c{run}"], f"{run}" * 30_000)
    body = with_run_section(body, "run-4", ["about"], ["c4"], "Again")

    assert len(body) < 65_536 and body.endswith("A person's words")
    assert body.count("run=run-4") == 1 and "Again" in body and "3333" in body
    assert handled_comments(PullRequest(1, "", "", body, "", "", True)) == {f"c{run}" for run in range(5)}
