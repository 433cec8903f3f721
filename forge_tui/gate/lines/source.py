"""The lines of source that are to be marked, and how each can be broken. Calls block."""

import re
from collections.abc import Collection, Mapping
from itertools import islice
from typing import NamedTuple

from tree_sitter import Node

from forge_tui.base.text import one_line
from forge_tui.ecosystems.languages import ecosystem_of, line_syntax
from forge_tui.ecosystems.mutants import Breakage, Mutant, guards_on, mutants_by_line
from forge_tui.ecosystems.reverts import earlier_form, reverts
from forge_tui.ecosystems.roles import Role, classify, is_code
from forge_tui.ecosystems.statements import Statement, statements_in
from forge_tui.ecosystems.syntax import normalised
from forge_tui.ecosystems.syntax.decisions import ancestors, is_function
from forge_tui.ecosystems.syntax.nodes import decoded, encoded, parse
from forge_tui.gate.change import Change
from forge_tui.gate.tokens import lines_with_code

_HEADERS = re.compile(r"^(?:index (\w+)\.\.(\w+)|@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@)", re.MULTILINE)
_LARGEST_SOURCE = 500_000  # Anything larger was generated.
_MOST_DEMANDS = 4
_MOST_ATTEMPTS = 3


class Hunk(NamedTuple):
    lines: range  # In the new file, from 1. Empty where lines were only removed.
    old: list[str]  # What they replaced.


class Variant(NamedTuple):
    """A file with some lines broken."""

    path: str
    text: str
    description: str


class Breaks(NamedTuple):
    """How to settle one line."""

    demands: list[Variant]  # Each takes away something that the change did there, and tests must notice every one.
    fallbacks: list[Variant]  # If none of those is valid code, the first of these that is decides.


class SourceFile:
    """A file with the hunks that are of interest. Without a `syntax`, it can only be judged hunk by hunk."""

    def __init__(self, path: str, text: str, hunks: list[Hunk]) -> None:
        self.path, self.text, self.hunks = path, text, hunks
        self.syntax = line_syntax(path)
        self._changed = {line: hunk for hunk in hunks for line in hunk.lines}
        self._mutants: dict[Node, dict[int, list[Mutant]]] = {}
        self._root = root = parse(path, text)
        self.statements = statements_in(root, self.syntax, self._changed) if root and self.syntax else []

    @property
    def running_statements(self) -> list[Statement]:
        """Those of which coverage can tell whether they ran."""
        return [statement for statement in self.statements if not statement.is_declaration]

    def hunk_at(self, line: int) -> Hunk:
        return self._changed[line]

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
            taking = (Breakage.REMOVAL, Breakage.VALUE)
            found = {line: [one for one in found[line] if one.kind not in taking] for line in found}
        return {line: mutants for line, mutants in found.items() if mutants}

    def breaks(self, line: int, statement: Statement | None) -> Breaks:
        """Returns the mutants of a line. Those of an edited line are about the edit, and not about what it had."""
        hunk, rows = self._changed[line], self.text.split("\n")
        mutants = self.mutants(statement).get(line, []) if statement else []
        if not self.syntax and self._root:
            mutants = guards_on(self._root, line)
        demands = [mutant for mutant in mutants if mutant.kind.asks_if_needed]
        old_row = earlier_form(rows[line - 1], hunk.old)
        if old_row is not None:
            offset = sum(len(encoded(row)) + 1 for row in rows[: line - 1])
            edits = [one for one in reverts(rows[line - 1], old_row, offset) if self._is_code(one)]
            if edits and normalised(self.path, old_row) != normalised(self.path, rows[line - 1]):
                # An added clause has clauses and edges of its own. An added operator is settled by its revert.
                demands = edits + [one for one in demands if any(_is_within(one, edit) for edit in edits)]
                mutants = sorted(mutants, key=lambda one: not any(_is_within(one, edit) for edit in edits))
                if statement and statement.is_declaration and is_function(statement.node):
                    # Without a new parameter, its callers only fail to pass it. That shows nothing of its default.
                    demands = [edit for edit in edits if "," not in edit.old + edit.new]
                    mutants = [one for one in mutants if any(_is_within(one, edit) for edit in edits)]
        valid = filter(self._parses, map(self.with_mutant, demands))
        others = [mutant for mutant in mutants if mutant not in demands][:_MOST_ATTEMPTS]
        return Breaks(list(islice(valid, _MOST_DEMANDS)), list(map(self.with_mutant, others)))

    def _is_code(self, edit: Mutant) -> bool:
        """Returns whether it is outside comments and types, on which no test can depend."""
        start = edit.end - len(encoded(edit.old.lstrip()))
        node = self._root.descendant_for_byte_range(start, edit.end) if self._root else None
        around = [node, *ancestors(node)] if node else []
        return not any("comment" in part.type or (self.syntax and self.syntax.is_ignored(part)) for part in around)

    def _parses(self, variant: Variant) -> bool:
        root = parse(self.path, variant.text)
        return root is None or not root.has_error or bool(self._root and self._root.has_error)

    def with_mutant(self, mutant: Mutant) -> Variant:
        source = encoded(self.text)
        text = decoded(source[: mutant.start] + encoded(mutant.new) + source[mutant.end :])
        start = source.rfind(b"\n", 0, mutant.start) + 1
        rest = source[mutant.end :].partition(b"\n")[0]
        around = decoded(source[start : mutant.start] + rest).strip(" \t,;")
        broken = decoded(source[start : mutant.start] + encoded(mutant.new) + rest)
        return Variant(self.path, text, one_line(broken if around else _in_words(mutant)))

    def is_worth_putting_back(self, hunk: Hunk) -> bool:
        """Returns whether the old form of a hunk can show more than the mutants of its lines do."""
        rows = self.text.split("\n")[hunk.lines.start - 1 : hunk.lines.stop - 1]
        old, new = "\n".join(hunk.old), "\n".join(rows)
        if normalised(self.path, old) == normalised(self.path, new):
            return False
        own = [statement for statement in self.statements if statement.lines[0] in hunk.lines]
        defines = any(is_function(statement.node) for statement in own)
        return bool(hunk.old) or not defines  # Without a new function, its callers only fail to find it.

    def without_hunk(self, hunk: Hunk) -> Variant:
        rows = self.text.split("\n")
        rows[hunk.lines.start - 1 : hunk.lines.stop - 1] = hunk.old
        return Variant(self.path, "\n".join(rows), "the hunk as it was")


def changed_source(change: Change) -> list[SourceFile]:
    """Returns the code outside the tests that was edited. A renamed file has only the hunks that differ."""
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


def _in_words(mutant: Mutant) -> str:
    """Describes a mutant of a whole line, which by itself would read only `None` or `pass`."""
    if mutant.kind == Breakage.REMOVAL:
        return "the line taken out"
    return mutant.new if mutant.kind == Breakage.REVERT else f"{mutant.new} in place of the line"


def _is_within(mutant: Mutant, edit: Mutant) -> bool:
    """Returns whether it breaks a part of what the edit added, and not all of it."""
    is_all = len(re.findall(r"\w+", edit.old)) <= 1 or re.sub(r"^\s*(?:and|or|&&|\|\|)\s*", "", edit.old) == mutant.old
    return edit.start <= mutant.start and mutant.end <= edit.end and not is_all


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
        else:
            old = old_rows[int(old_start) - 1 :][: int(old_count or 1)]
            first = int(start) + 1 if count == "0" else int(start)  # Git names the line before a removal.
            hunks.append(Hunk(range(first, first + int(count or 1)), old))
    return found
