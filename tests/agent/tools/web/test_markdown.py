"""Web pages as Markdown."""

from forge_tui.agent.tools.web.markdown import html_to_markdown


def test_a_page_that_takes_too_long_to_convert_is_given_as_plain_text():
    page = (b"<ol><li>First</li><li><b>Last</b></li></ol>", "utf-8", "https://example.com/")

    assert html_to_markdown(*page, seconds=600) == "1. First\n2. **Last**"
    assert html_to_markdown(*page, seconds=0) == "First\nLast"
