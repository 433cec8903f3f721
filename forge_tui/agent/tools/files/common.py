"""Listing and reading files, and showing their lines, for all the file tools."""

import os
import re
from difflib import get_close_matches
from hashlib import sha256
from pathlib import Path, PurePosixPath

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


def read_text_bytes(tool_context: ToolContext, path: Path, given: str) -> bytes:
    """Returns a text file's content. Raises ForgeError if it is missing, binary or too large."""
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
    content = path.read_bytes()
    if b"\0" in content[:_BINARY_PROBE]:
        raise ForgeError(f"{given} is a binary file of {size:,} bytes.", "The file tools only handle text.")
    return content


def shown_line(line: str, limit: int) -> str:
    """Returns a line as the model sees it: cut at `limit`, with control characters escaped."""
    line = line.removesuffix("\r")
    return escape_controls(line if len(line) <= limit else f"{line[:limit]}[… {len(line) - limit:,} more characters]")
