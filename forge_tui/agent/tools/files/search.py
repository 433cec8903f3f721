"""The `search_text` tool. It uses `git grep`, which is there wherever forge-tui runs."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from forge_tui.agent.tools.files.common import missing_file_error, read_text_bytes, shown_line
from forge_tui.agent.tools.files.reading import ReadOnlyTool
from forge_tui.agent.tools.files.source_redaction import redacted_source
from forge_tui.agent.tools.tool import ToolContext, ToolResult
from forge_tui.base.errors import ForgeError
from forge_tui.base.git import Git
from forge_tui.base.globs import glob_matcher
from forge_tui.base.redaction.credential_patterns import find_credentials
from forge_tui.base.redaction.secret_names import is_secret_path
from forge_tui.base.text import count

_SECONDS = 30
_MOST_CONTEXT = 20
_LINE_CHARACTERS = 300
_COUNT = re.compile(r"([^\0]+)\0(\d+)\n")
_LINE = re.compile(r"^(?:--\n)?([^\0]+)\0(\d+)\0(.*)\n", re.MULTILINE)
_MAYBE_IN_A_KEY = re.compile(r"[A-Za-z0-9+/]{60}")
# Git can be built without Perl's syntax, and a model often means `call(` as it stands.
_SYNTAXES = ("--perl-regexp", "--extended-regexp", "--fixed-strings")


class SearchText(ReadOnlyTool):
    """Shows the lines that match a pattern, grouped by file."""

    name = "search_text"
    pattern: str
    path: str = ""
    glob: str = ""
    ignore_case: bool = False
    context: int = 0

    def read(self, tool_context: ToolContext) -> ToolResult:
        path = tool_context.boundary.readable(self.path)
        if not path.exists():
            raise missing_file_error(tool_context, self.path)
        if not self.pattern:
            raise ForgeError("The pattern is empty.", "To see files, use list_files.")
        start = path if path.is_dir() else path.parent
        # What git ignores is searched only when it is asked for by name.
        is_ignored = (
            path != tool_context.folder
            and tool_context.git.run("check-ignore", "-q", "--no-index", str(path)).returncode != 1
        )
        scope = ["--no-index", "--no-exclude-standard"] if is_ignored else ["--untracked"]
        git = Git(start)
        grep = ["grep", *scope, "-I", "-z", "--no-color", "--no-full-name", "--no-column", "--no-recurse-submodules"]
        grep += ["-e", self.pattern]
        if self.ignore_case:
            grep.append("-i")

        # Counting first keeps the second pass small, however much matches.
        syntax, counted = _count(git, grep, [] if path.is_dir() else [f":(literal){path.name}"])
        prefix = Path(tool_context.boundary.name(start))
        fits_glob = glob_matcher(self.glob if self.glob and path.is_dir() else "*", anywhere=True)
        counts = {
            name: int(number)
            for name, number in _COUNT.findall(counted)
            if fits_glob(str(prefix / name)) and not tool_context.boundary.is_closed(start / name)
        }
        notes = []
        if syntax == _SYNTAXES[-1]:
            notes.append("[That is not a valid regular expression, so it was searched as text.]")
        if not counts:
            return ToolResult("\n".join(["No matches.", *notes]), "no matches")
        total, limit = sum(counts.values()), tool_context.limits.search_matches
        each = limit if total <= limit else max(3, limit // len(counts))
        chosen = [f":(literal){name}" for name in list(counts)[: limit if total <= limit else limit // each]]
        context = min(max(self.context, 0), _MOST_CONTEXT)
        found = git.run(*grep, syntax, "-n", f"-m{each}", f"-C{context}", "--", *chosen, timeout=_SECONDS).stdout
        summary = f"{count(total, 'match', 'matches')} in {count(len(counts), 'file')}"
        if total > limit:
            notes.append(f"[{summary}; only some are shown. Narrow the pattern, or give a path or a glob.]")
        return ToolResult("\n".join([*_by_file(tool_context, os.fsdecode(found), prefix), *notes]), summary)


def _count(git: Git, grep: list[str], pathspecs: list[str]) -> tuple[str, str]:
    for syntax in _SYNTAXES:
        done = git.run(*grep, syntax, "--count", "--", *pathspecs, timeout=_SECONDS)
        if done.returncode in (0, 1):
            return syntax, os.fsdecode(done.stdout)
    raise ForgeError(f"The search failed: {done.stderr.decode(errors='replace').strip()}")


def _by_file(tool_context: ToolContext, found: str, prefix: Path) -> Iterator[str]:
    for file, matches in groupby(_LINE.findall(found), key=itemgetter(0)):
        name, lines = str(prefix / file), {int(number): line for _, number, line in matches}
        yield name
        for number, line in _redacted(tool_context, name, lines).items():
            yield f"{number}\t{shown_line(line, _LINE_CHARACTERS)}"


def _redacted(tool_context: ToolContext, name: str, lines: dict[int, str]) -> dict[int, str]:
    """Returns the matched lines without secrets.

    Where a line may hold a secret, the whole file decides, as it does for read_file.
    """
    text = "\n".join(lines.values())
    if is_secret_path(name) or any(find_credentials(text)) or _MAYBE_IN_A_KEY.search(text):
        with suppress(ForgeError, IndexError):  # It is too large, or has changed since.
            content = read_text_bytes(tool_context, tool_context.folder / name, name)
            whole = redacted_source(tool_context, name, content.decode(errors="replace")).split("\n")
            return {number: whole[number - 1] for number in lines}
    return {number: tool_context.redactor.hide(line) for number, line in lines.items()}
