"""A web page as Markdown. Importing this imports the HTML parser."""

import re
import warnings
from urllib.parse import urljoin

from bs4 import BeautifulSoup, UnusualUsageWarning
from markdownify import MarkdownConverter

_UNREAD = "script, style, noscript, template, svg, iframe, nav, title, [hidden=''], [hidden=hidden], [aria-hidden=true]"

warnings.filterwarnings("ignore", category=UnusualUsageWarning)  # Such as XML that is served as HTML.


def html_to_markdown(content: bytes, charset: str, url: str) -> str:
    """Returns the page's title and main text, with whole addresses in its links. Blocks."""
    page = BeautifulSoup(content, "html.parser", from_encoding=charset or None)
    title = page.title.get_text(" ", strip=True) if page.title else ""
    body = page.select_one("main, [role=main]") or page.body or page
    for element in body.select(_UNREAD):
        element.extract()
    for element in body.select("a[href], img[src]"):
        attribute = "href" if element.name == "a" else "src"
        element[attribute] = _whole_address(url, str(element[attribute]))
    converter = MarkdownConverter(heading_style="ATX", bullets="-", escape_underscores=False, escape_asterisks=False)
    try:
        text = converter.convert_soup(body)
    except RecursionError:  # Tags that are never closed nest without end.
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
