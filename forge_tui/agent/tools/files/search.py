"""The `search_text` tool. It uses `git grep`, which is there wherever forge-tui runs."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from forge_tui.agent.tools.files.common import missing_file_error, read_bytes, shown_line, shown_text
from forge_tui.agent.tools.files.encodings import ShownText, is_utf8, marked_encoding
from forge_tui.agent.tools.files.reading import ReadOnlyTool
from forge_tui.agent.tools.files.source_redaction import redacted_source
from forge_tui.agent.tools.tool import ToolContext, ToolResult
from forge_tui.base.errors import ForgeError
from forge_tui.base.file_names import escape_stray_bytes
from forge_tui.base.git import Git
from forge_tui.base.globs import glob_matcher, pathspecs_for
from forge_tui.base.redaction.credential_patterns import find_credentials
from forge_tui.base.redaction.secret_names import is_secret_path
from forge_tui.base.text import count, first_few

_SECONDS = 30
_MOST_CONTEXT = 20
_LINE_CHARACTERS = 300
_COUNT = re.compile(r"([^\0]+)\0(\d+)\n")
_LINE = re.compile(r"^(?:--\n)?([^\0]+)\0(\d+)\0(?:(\d+)\0)?(.*)\n", re.MULTILINE)
_MAYBE_IN_A_KEY = re.compile(r"[A-Za-z0-9+/]{60}")
# Git can be built without Perl's syntax, and a model often means `call(` as it stands.
_SYNTAXES = ("--perl-regexp", "--extended-regexp", "--fixed-strings")
_AS_TEXT = "[That is not a valid regular expression, so it was searched as text.]"
_ALL_FILES = ("--no-index", "--no-exclude-standard")
_CONVERTED = (".ipynb", ".pdf")


class _Line(NamedTuple):
    text: str
    match_at: int  # The offset of its first match, or 0 in a line of context.


class SearchText(ReadOnlyTool):
    """Shows the lines that match a pattern, grouped by file and numbered as `read_file` numbers them."""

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
        if not path.is_dir() and (converted := _converted_text(tool_context, path)):
            return self._search_one(tool_context, path, converted)
        start = path if path.is_dir() else path.parent
        # What git ignores is searched only when it is asked for by name.
        is_ignored = path != tool_context.folder and (
            not tool_context.boundary.holds(path)
            or tool_context.git.run("check-ignore", "-q", "--no-index", str(path)).returncode != 1
        )
        git, scope = Git(start), _ALL_FILES if is_ignored else ("--untracked",)

        prefix = Path(tool_context.boundary.name(start))
        fits_glob = glob_matcher(self.glob if self.glob and path.is_dir() else "*", anywhere=True)
        pathspecs = [] if path.is_dir() else [f":(literal){path.name}"]
        if path.is_dir() and self.glob and not (prefix.parts and fits_glob(str(prefix))):
            pathspecs = pathspecs_for(self.glob)

        # Counting first keeps the second pass small, however much matches.
        syntax, counts = self._count(git, scope, pathspecs)
        counts = {
            name: number
            for name, number in counts.items()
            if fits_glob(str(prefix / name)) and not tool_context.boundary.is_closed(start / name)
        }
        notes = [_AS_TEXT] if syntax == _SYNTAXES[-1] else []
        if not counts:
            unsearched = [] if is_ignored or not path.is_dir() else _wide_text_files(git, start)
            if names := [str(prefix / name) for name in unsearched if fits_glob(str(prefix / name))]:
                notes.append(f"[A UTF-16 file is searched only if path names it: {first_few(names, 5)}.]")
            if not self.pattern.isascii():
                notes.append("[In a file that is not UTF-8, this pattern can match only if path names the file.]")
            return ToolResult("\n".join(["No matches.", *notes]), "no matches")
        total, limit = sum(counts.values()), tool_context.limits.search_matches
        each = limit if total <= limit else max(3, limit // len(counts))
        chosen = list(counts)[: limit if total <= limit else limit // each]
        output = []
        for file, lines in self._find(git, scope, syntax, each, chosen).items():
            output += self._file_section(tool_context, start / file, lines, each)
        summary = f"{count(total, 'match', 'matches')} in {count(len(counts), 'file')}"
        if total > limit:
            notes.append(f"[{summary}; only some are shown. Narrow the pattern, or give a path or a glob.]")
        return ToolResult("\n".join([*output, *notes]), summary)

    def _file_section(self, tool_context: ToolContext, path: Path, lines: dict[int, _Line], most: int) -> list[str]:
        name = tool_context.boundary.name(path)
        is_plain = path.suffix.lower() not in _CONVERTED and all(
            is_utf8(os.fsencode(one.text)) for one in lines.values()
        )
        converted = None if is_plain else _converted_text(tool_context, path)
        if not converted:
            return [name, *_numbered(_redacted(tool_context, name, lines))]
        _, lines = self._search_text(converted.text, most)
        return [name, *_numbered(lines), f"[{converted.note}]" if lines else "[Only its raw bytes match.]"]

    def _search_one(self, tool_context: ToolContext, path: Path, converted: ShownText) -> ToolResult:
        limit = tool_context.limits.search_matches
        total, lines = self._search_text(converted.text, limit)
        output = [tool_context.boundary.name(path), *_numbered(lines)] if lines else ["No matches."]
        if total > limit:
            output.append(f"[Only the first {limit} of {total:,} matches are shown.]")
        return ToolResult("\n".join([*output, f"[{converted.note}]"]), count(total, "match", "matches"))

    def _search_text(self, text: str, most: int) -> tuple[int, dict[int, _Line]]:
        """Returns the number of lines that match in a text, and the first of them."""
        with TemporaryDirectory() as folder:
            Path(folder, "text").write_text(escape_stray_bytes(text), encoding="utf-8")
            git = Git(Path(folder))
            syntax, counts = self._count(git, _ALL_FILES, [])
            return sum(counts.values()), self._find(git, _ALL_FILES, syntax, most, ["text"]).get("text", {})

    def _grep(self, scope: Sequence[str]) -> list[str]:
        words = ["grep", *scope, "-I", "-z", "--no-color", "--no-full-name", "--no-recurse-submodules"]
        return [*words, "-e", self.pattern, *(["-i"] if self.ignore_case else [])]

    def _count(self, git: Git, scope: Sequence[str], pathspecs: list[str]) -> tuple[str, dict[str, int]]:
        """Returns the first syntax in which the pattern is valid, and the number of matching lines in each file."""
        for syntax in _SYNTAXES:
            done = git.run(*self._grep(scope), syntax, "--count", "--", *pathspecs, timeout=_SECONDS)
            if done.returncode in (0, 1):
                return syntax, {name: int(number) for name, number in _COUNT.findall(os.fsdecode(done.stdout))}
        raise ForgeError(f"The search failed: {done.stderr.decode(errors='replace').strip()}")

    def _find(
        self, git: Git, scope: Sequence[str], syntax: str, most: int, files: list[str]
    ) -> dict[str, dict[int, _Line]]:
        options = [syntax, "-n", "--column", f"-m{most}", f"-C{min(max(self.context, 0), _MOST_CONTEXT)}"]
        pathspecs = [f":(literal){name}" for name in files]
        output = git.run(*self._grep(scope), *options, "--", *pathspecs, timeout=_SECONDS).stdout
        found: dict[str, dict[int, _Line]] = {}
        for file, number, column, text in _LINE.findall(os.fsdecode(output)):
            before = os.fsdecode(os.fsencode(text)[: int(column or 1) - 1])  # Git counts bytes.
            found.setdefault(file, {})[int(number)] = _Line(text, len(before))
        return found


def _converted_text(tool_context: ToolContext, path: Path) -> ShownText | None:
    """Returns what `read_file` shows of a file, redacted, if that is not what git reads in it."""
    name = tool_context.boundary.name(path)
    with suppress(ForgeError):  # It is binary or too large, and is left to git.
        text, note = shown_text(name, read_bytes(tool_context, path, name))
        if note:
            return ShownText(redacted_source(tool_context, name, text), note)
    return None


def _wide_text_files(git: Git, folder: Path) -> list[str]:
    """Returns the UTF-16 and UTF-32 files, which git takes for binary."""
    found = []
    for entry in git.fields("ls-files", "-z", "--eol", "--cached", "--others", "--exclude-standard"):
        kinds, _, name = entry.partition("\t")
        if "w/-text" in kinds:
            with suppress(OSError), (folder / name).open("rb") as file:
                if marked_encoding(file.read(4)):
                    found.append(name)
    return found


def _numbered(lines: dict[int, _Line]) -> list[str]:
    return [f"{number}\t{shown_line(text, _LINE_CHARACTERS, at)}" for number, (text, at) in lines.items()]


def _redacted(tool_context: ToolContext, name: str, lines: dict[int, _Line]) -> dict[int, _Line]:
    """Returns the matched lines without secrets.

    Where a line may hold a secret, the whole file decides, as it does for read_file.
    """
    hide, text = tool_context.redactor.hide, "\n".join(line.text for line in lines.values())
    shown = {number: hide(line.text) for number, line in lines.items()}
    if is_secret_path(name) or any(find_credentials(text)) or _MAYBE_IN_A_KEY.search(text):
        with suppress(ForgeError, IndexError):  # It is too large, or has changed since.
            content = read_bytes(tool_context, tool_context.folder / name, name)
            whole = redacted_source(tool_context, name, content.decode(errors="replace")).split("\n")
            shown = {number: whole[number - 1] for number in lines}
    # A secret before the match moves it.
    return {number: _Line(shown[number], len(hide(line.text[: line.match_at]))) for number, line in lines.items()}
