"""Listing and reading files, and showing their lines, for all the file tools."""

import os
import re
from difflib import get_close_matches
from hashlib import sha256
from pathlib import Path, PurePosixPath

from forge_tui.agent.tools.files.encodings import ShownText, decode, marked_encoding
from forge_tui.agent.tools.files.notebook import NOTEBOOK_NOTE, open_notebook
from forge_tui.agent.tools.files.pdf import is_pdf, pdf_text
from forge_tui.agent.tools.tool import ToolContext
from forge_tui.base.errors import ForgeError
from forge_tui.base.redaction.secret_names import HIDDEN, HIDDEN_IN_RECORDS
from forge_tui.base.text import escape_controls

_BINARY_PROBE = 8000  # As far as git looks for a NUL.
# Whatever we put in place of text that the model is not shown.
PLACEHOLDER_PATTERN = re.compile(
    rf"\ufffd|{re.escape(HIDDEN)}|{re.escape(HIDDEN_IN_RECORDS)}"
    r"|\[(?:…|\.\.\.|\\u2026) [\d,]+ (?:more characters|(?:characters|bytes) left out (?:…|\.\.\.|\\u2026))\]"
    r"|\[Lines \d+-\d+ of \d+\.(?: Go on with start_line=\d+\.)?\]|\[The file is empty\.\]"
)


def content_digest(content: bytes) -> str:
    return sha256(content).hexdigest()[:20]


def project_files(tool_context: ToolContext, under: str = ".") -> list[str]:
    """Returns the files that are tracked or new, without those that are ignored or deleted."""
    return tool_context.git.present_files(f":(literal){under}")


def missing_file_error(tool_context: ToolContext, given: str) -> ForgeError:
    """Returns the error for a path that does not exist, with the nearest names that do."""
    files, name = project_files(tool_context), PurePosixPath(given).name.lower()
    by_name: dict[str, list[str]] = {}
    for file in files:
        by_name.setdefault(file.rpartition("/")[2].lower(), []).append(file)
    near = by_name.get(name) or [
        file for close in get_close_matches(name, by_name, cutoff=0.75) for file in by_name[close]
    ]
    advice = f"Did you mean {' or '.join(get_close_matches(given, near, cutoff=0))}?" if near else "Try list_files."
    return ForgeError(f"{given} does not exist.", advice)


def read_bytes(tool_context: ToolContext, path: Path, given: str) -> bytes:
    """Returns a file's content. Raises ForgeError if it is missing or too large."""
    if not os.path.lexists(path):
        raise missing_file_error(tool_context, given)
    if not path.is_file():
        raise ForgeError(f"{given} is not a regular file.", "For a folder, use list_files.")
    size, most = path.stat().st_size, tool_context.limits.file_megabytes
    if size > most << 20:
        raise ForgeError(
            f"{given} has {size:,} bytes, and the file tools stop at {most} MB.",
            "Use search_text, or head, tail or sed through run_command.",
        )
    return path.read_bytes()


def refuse_binary(given: str, content: bytes) -> None:
    if is_pdf(content) or (b"\0" in content[:_BINARY_PROBE] and not marked_encoding(content)):
        raise ForgeError(f"{given} is a binary file of {len(content):,} bytes.", "This tool only handles text.")


def shown_text(given: str, content: bytes, encoding: str = "") -> ShownText:
    """Returns what the model reads of a text file, a notebook or a PDF. Raises ForgeError for any other file."""
    if is_pdf(content):
        return pdf_text(content)
    if notebook := open_notebook(given, content):
        return ShownText(notebook.text, NOTEBOOK_NOTE)
    if not encoding:  # Which may be UTF-16 without its mark.
        refuse_binary(given, content)
    return decode(content, encoding)


def shown_line(line: str, limit: int, around: int = 0) -> str:
    """Returns a line as the model sees it: `limit` characters that include offset `around`, with controls escaped."""
    line = line.removesuffix("\r")
    start = max(0, min(around - limit // 3, len(line) - limit))
    rest = len(line) - start - limit
    before = f"[… {start:,} characters left out …]" if start else ""
    after = f"[… {rest:,} more characters]" if rest > 0 else ""
    return escape_controls(before + line[start : start + limit] + after)
