"""The text of a PDF."""

import logging
from io import BytesIO

from forge_tui.agent.tools.files.encodings import ShownText
from forge_tui.base.errors import ForgeError
from forge_tui.base.text import count, one_line

_MOST_PAGES = 100


def is_pdf(content: bytes) -> bool:
    return content.startswith(b"%PDF-")


def pdf_text(content: bytes) -> ShownText:
    """Returns the text of the first pages. Raises ForgeError if there is none to be had. Blocks."""
    from pypdf import PdfReader  # Few files need it.

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # It would print each flaw that it mends.
    try:
        pages = PdfReader(BytesIO(content)).pages
        texts = [page.extract_text().strip() for page in pages[:_MOST_PAGES]]
    except Exception as error:  # A damaged file raises errors of every kind.
        raise ForgeError(f"This PDF is damaged or encrypted: {one_line(str(error))}") from error
    if not any(texts):
        raise ForgeError("This PDF has no text. It may be a scan.", "Turn a page into a PNG, and read that.")
    extent = f"the first {_MOST_PAGES} of " if len(pages) > _MOST_PAGES else ""
    text = "\n".join(f"[Page {number}]\n{page}" for number, page in enumerate(texts, 1))
    return ShownText(text, f"This is the text of {extent}a PDF's {count(len(pages), 'page')}, without the pictures.")
