"""The lines of source that are to be marked, and how each can be broken. Calls block."""

import re
from collections.abc import Collection, Mapping
from difflib import get_close_matches
from typing import NamedTuple

from tree_sitter import Node

from forge_tui.base.text import one_line
from forge_tui.ecosystems.languages import ecosystem_of, line_syntax
from forge_tui.ecosystems.mutants import Breakage, Mutant, mutants_by_line
from forge_tui.ecosystems.roles import Role, classify, is_code
from forge_tui.ecosystems.statements import Statement, statements_in
from forge_tui.ecosystems.syntax.nodes import decoded, encoded, parse
from forge_tui.gate.change import Change
from forge_tui.gate.tokens import lines_with_code

_HEADERS = re.compile(r"^(?:index (\w+)\.\.(\w+)|@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@)", re.MULTILINE)
_LARGEST_SOURCE = 500_000  # Anything larger was generated.
_MOST_COMPARED = 40


class Hunk(NamedTuple):
    lines: range  # In the new file, from 1.
    old: list[str]  # What they replaced.


class Variant(NamedTuple):
    """A file with some lines broken."""

    path: str
    text: str
    description: str


class SourceFile:
    """A file with the hunks that are of interest. Without a `syntax`, it can only be judged hunk by hunk."""

    def __init__(self, path: str, text: str, hunks: list[Hunk]) -> None:
        self.path, self.text, self.hunks = path, text, hunks
        self.syntax = line_syntax(path)
        self._changed = {line: hunk for hunk in hunks for line in hunk.lines}
        self._mutants: dict[Node, dict[int, list[Mutant]]] = {}
        root = parse(path, text) if self.syntax else None
        self.statements = statements_in(root, self.syntax, self._changed) if root and self.syntax else []

    @property
    def running_statements(self) -> list[Statement]:
        """Those of which coverage can tell whether they ran."""
        return [statement for statement in self.statements if not statement.is_declaration]

    def shares_language(self, other: str) -> bool:
        return ecosystem_of(other) in (None, ecosystem_of(self.path))

    def executable_lines(self) -> dict[int, Statement | None]:
        """Returns the changed lines that do something. In a declaration, that takes a value such as a default."""
        if not self.syntax:
            return dict.fromkeys(sorted(lines_with_code(self.path, self.text) & self._changed.keys()))
        found: dict[int, Statement | None] = {}
        for statement in self.statements:
            lines = self.mutants(statement) if statement.is_declaration else statement.lines
            found |= {line: statement for line in lines if line in self._changed}
        return dict(sorted(found.items()))

    def mutants(self, statement: Statement) -> dict[int, list[Mutant]]:
        if statement.node not in self._mutants:
            self._mutants[statement.node] = self._find_mutants(statement)
        return self._mutants[statement.node]

    def _find_mutants(self, statement: Statement) -> dict[int, list[Mutant]]:
        found = mutants_by_line(statement, self.syntax, self._changed) if self.syntax else {}
        if statement.is_declaration:  # To take it away would only leave a name undefined.
            found = {line: [one for one in found[line] if one.kind != Breakage.STATEMENT] for line in found}
        return {line: mutants for line, mutants in found.items() if mutants}

    def best_first(self, line: int, mutants: list[Mutant]) -> list[Mutant]:
        """Returns a line's mutants, starting with those that hit what the change did to it."""
        source, rows = encoded(self.text), self.text.split("\n")
        similar = get_close_matches(rows[line - 1], self._changed[line].old[:_MOST_COMPARED], n=1)
        if not similar:
            return mutants
        new, old = encoded(rows[line - 1]), encoded(similar[0])
        offset = source.rfind(b"\n", 0, mutants[0].start) + 1
        start = offset + _shared_length(new, old)
        end = offset + len(new) - _shared_length(new[::-1], old[::-1])
        return sorted(mutants, key=lambda mutant: mutant.end < start or mutant.start > max(start, end))

    def with_mutant(self, mutant: Mutant) -> Variant:
        source = encoded(self.text)
        text = decoded(source[: mutant.start] + encoded(mutant.new) + source[mutant.end :])
        start = source.rfind(b"\n", 0, mutant.start) + 1
        rest = source[mutant.end :].partition(b"\n")[0]
        return Variant(self.path, text, one_line(decoded(source[start : mutant.start] + encoded(mutant.new) + rest)))

    def without_hunk(self, hunk: Hunk) -> Variant:
        rows = self.text.split("\n")
        rows[hunk.lines.start - 1 : hunk.lines.stop - 1] = hunk.old
        return Variant(self.path, "\n".join(rows), "the hunk as it was")


def changed_source(change: Change) -> list[SourceFile]:
    """Returns the code outside the tests that has new lines. A renamed file has only those that were edited."""
    paths = [path for path in sorted(change.source) if is_code(path) and _is_markable(path, change.new(path))]
    hunks = _hunks_by_blob(change) if paths else {}
    entries = {path: change.edits[path].new for path in paths}
    return [
        SourceFile(path, change.new(path), hunks[entry.blob])
        for path, entry in entries.items()
        if entry and hunks.get(entry.blob)
    ]


def whole_files(change: Change, paths: Collection[str]) -> list[SourceFile]:
    """Returns files of the new tree as if every line were new."""
    texts = change.trees.read_all(change.tree, paths)
    return [SourceFile(path, text, [Hunk(range(1, text.count("\n") + 2), [])]) for path, text in texts.items()]


def _shared_length(first: bytes, second: bytes) -> int:
    differing = (index for index, (one, other) in enumerate(zip(first, second, strict=False)) if one != other)
    return next(differing, min(len(first), len(second)))


def _is_markable(path: str, text: str) -> bool:
    # Bytes that are not UTF-8 would be lost in a mutant, and a test could fail for that alone.
    is_whole = "\ufffd" not in text and path.isprintable()
    return is_whole and 0 < len(text) <= _LARGEST_SOURCE and classify(path) != Role.MANIFEST


def _hunks_by_blob(change: Change) -> Mapping[str, list[Hunk]]:
    options = ("-r", "-p", "-U0", "-M", "--full-index", "--no-ext-diff", "--no-textconv")
    patch = change.trees.git.raw("diff-tree", *options, change.base, change.tree).decode(errors="replace")
    entries = {edit.old.blob: edit.old for edit in change.edits.values() if edit.old}
    found: dict[str, list[Hunk]] = {}
    hunks: list[Hunk] = []
    old_rows: list[str] = []
    for old_blob, new_blob, old_start, old_count, start, count in _HEADERS.findall(patch):
        if new_blob:
            hunks = found[new_blob] = []
            old_rows = change.trees.text(entries.get(old_blob)).split("\n")
        elif count != "0":
            old = old_rows[int(old_start) - 1 :][: int(old_count or 1)]
            hunks.append(Hunk(range(int(start), int(start) + int(count or 1)), old))
    return found
