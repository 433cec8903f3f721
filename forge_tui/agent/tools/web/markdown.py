"""A web page as Markdown. Importing this imports the HTML parser."""

import re
import time
import warnings
from urllib.parse import urljoin

from bs4 import BeautifulSoup, Tag, UnusualUsageWarning
from markdownify import MarkdownConverter

_UNREAD = "script, style, noscript, template, svg, iframe, nav, title, [hidden=''], [hidden=hidden], [aria-hidden=true]"

warnings.filterwarnings("ignore", category=UnusualUsageWarning)  # Such as XML that is served as HTML.


class _TimedConverter(MarkdownConverter):
    """Gives up after some seconds. Nothing can stop its thread, and a long numbered list would take it an hour."""

    def __init__(self, seconds: float) -> None:
        super().__init__(heading_style="ATX", bullets="-", escape_underscores=False, escape_asterisks=False)
        self._deadline = time.monotonic() + seconds

    def process_tag(self, node: Tag, parent_tags: set[str] | None = None) -> str:
        if time.monotonic() >= self._deadline:
            raise TimeoutError
        return str(super().process_tag(node, parent_tags))  # type: ignore[misc]  # Its stubs leave this out.


def html_to_markdown(content: bytes, charset: str, url: str, seconds: float = 3) -> str:
    """Returns the page's title and main text, with whole addresses in its links. Blocks.

    The text is plain if turning it into Markdown takes longer than `seconds`.
    """
    page = BeautifulSoup(content, "html.parser", from_encoding=charset or None)
    title = page.title.get_text(" ", strip=True) if page.title else ""
    body = page.select_one("main, [role=main]") or page.body or page
    for element in body.select(_UNREAD):
        element.extract()
    for element in body.select("a[href], img[src]"):
        attribute = "href" if element.name == "a" else "src"
        element[attribute] = _whole_address(url, str(element[attribute]))
    try:
        text = _TimedConverter(seconds).convert_soup(body)
    except (RecursionError, TimeoutError):  # Tags that are never closed nest without end.
        text = body.get_text("\n")
    heading = f"Title: {title}\n\n" if title else ""
    return heading + re.sub(r"\n{3,}", "\n\n", text).strip()


def _whole_address(base: str, link: str) -> str:
    """Returns where a link leads, or "" if it is not to the web, as an embedded picture is not."""
    try:
        address = urljoin(base, link)
    except ValueError:
        return ""
    return address if address.startswith(("http://", "https://")) else ""
