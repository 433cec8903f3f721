"""Reading trees and making variants of them. Calls block."""

import os
import tempfile
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from forge_tui.base.git import Git, Repo, nul_separated
from forge_tui.git.shared_clone import CloneSource

_LARGEST_TEXT = 4 * 1024 * 1024
_SUBMODULE = "160000"


class TreeEntry(NamedTuple):
    mode: str
    blob: str


class Edit(NamedTuple):
    """One path in two trees. None where it is absent."""

    old: TreeEntry | None
    new: TreeEntry | None


Overlay = Mapping[str, TreeEntry | str | None]  # For each path: an entry, new text, or None to take it away.


class Trees:
    """A store of our own that borrows the repository's objects, so nothing is ever written to the user's."""

    def __init__(self, repo: Repo, folder: Path) -> None:
        self.folder = folder
        self._repo = repo
        self._code: dict[str, str] = {}
        self._texts: dict[str, str] = {}
        self._has_records = (repo.root / ".gsd").exists()  # A guess, which only saves a process.

    @cached_property
    def git(self) -> Git:
        """The store is made at its first use, which for a task is while the model works."""
        self.lender.share_objects(self.folder)
        return self.lender.git(self.folder, {"GIT_DIR": str(self.folder)})

    @cached_property
    def lender(self) -> CloneSource:
        return CloneSource(self._repo)

    def code_of(self, name: str) -> str:
        """The tree of a commit or tree id, without `.gsd/`."""
        if name not in self._code:
            self._code[name] = self._without_records(name)
        return self._code[name]

    def _without_records(self, name: str) -> str:
        if not self._has_records:
            tree, records = self.git.resolve_all(f"{name}^{{tree}}", f"{name}:.gsd")
            if tree and not records:
                return tree
            self._has_records = True
        entries = [entry for entry in self.git.fields("ls-tree", "-z", name) if not entry.endswith("\t.gsd")]
        return self.git.text("mktree", "-z", "--missing", feed=nul_separated(entries))

    def edits(self, old: str, new: str) -> dict[str, Edit]:
        fields = self.git.fields("diff-tree", "-r", "-z", "--no-renames", old, new)
        edits = {}
        for header, path in zip(fields[::2], fields[1::2], strict=True):
            old_mode, new_mode, old_blob, new_blob, _ = header[1:].split()
            edits[path] = Edit(_entry(old_mode, old_blob), _entry(new_mode, new_blob))
        return edits

    def paths(self, tree: str) -> list[str]:
        return self.git.paths_in(tree)

    def load(self, entries: Iterable[TreeEntry | None]) -> None:
        """Reads many files with one process, so that `text` finds them ready."""
        blobs = {entry.blob for entry in entries if entry and entry.mode != _SUBMODULE} - self._texts.keys()
        for blob, content in self.git.contents(blobs).items():
            is_text = len(content) <= _LARGEST_TEXT and b"\0" not in content
            self._texts[blob] = content.decode("utf-8-sig", "replace") if is_text else ""

    def text(self, entry: TreeEntry | None) -> str:
        """Nothing for a file that is absent, binary or huge."""
        self.load([entry])
        return self._texts.get(entry.blob, "") if entry else ""

    def read(self, tree: str, path: str) -> str:
        name = f"{tree}:{path}"
        if name not in self._texts:
            self._texts[name] = self.git.file_at(tree, path).decode("utf-8-sig", "replace")
        return self._texts[name]

    def read_all(self, tree: str, paths: Collection[str]) -> dict[str, str]:
        """Reads many files of a tree with one process."""
        names = {f"{tree}:{path}": path for path in paths if "\n" not in path}
        for name, content in self.git.contents(names.keys() - self._texts.keys()).items():
            self._texts[name] = content.decode("utf-8-sig", "replace")
        return {path: self._texts[name] for name, path in names.items()}

    def mentioning(self, tree: str, words: Iterable[str]) -> set[str]:
        """The text files that hold one of these as a whole word."""
        patterns = os.fsencode("\n".join(filter(None, words)))
        if not patterns:
            return set()
        # Without the lender's settings it cannot fetch, so it passes over what a partial clone has left out.
        local = Git(self.git.folder, {"GIT_DIR": str(self.folder)})
        found = local.run("grep", "-lzwIF", "-f", "-", tree, feed=patterns).stdout
        return {name.partition(":")[2] for name in os.fsdecode(found).split("\0")[:-1]}

    def overlay(self, tree: str, files: Overlay) -> str:
        if not files:
            return tree
        records = []
        for path, content in sorted(files.items(), key=lambda item: item[1] is not None):
            entry = self._store(content) if isinstance(content, str) else content or TreeEntry("0", "0" * len(tree))
            records.append(f"{entry.mode} {entry.blob}\t{path}")
        with tempfile.TemporaryDirectory(dir=self.git.folder) as scratch:
            places = {"GIT_DIR": str(self.folder), "GIT_INDEX_FILE": f"{scratch}/index"}
            git = self.lender.git(self.folder.parent, places)
            git.raw("read-tree", tree)
            git.raw("update-index", "--replace", "-z", "--index-info", feed=nul_separated(records))
            return git.write_tree()

    def with_texts(self, tree: str, texts: Mapping[str, str]) -> str:
        """Returns the tree with other text in some of its files. A script stays executable."""
        listing = self.git.fields("--literal-pathspecs", "ls-tree", "-z", tree, "--", *texts) if texts else []
        modes = {record.partition("\t")[2]: record.partition(" ")[0] for record in listing}
        return self.overlay(tree, {path: self._store(texts[path])._replace(mode=mode) for path, mode in modes.items()})

    def _store(self, text: str) -> TreeEntry:
        return TreeEntry("100644", self.git.text("hash-object", "-w", "--stdin", feed=text.encode()))


def _entry(mode: str, blob: str) -> TreeEntry | None:
    return TreeEntry(mode, blob) if int(mode) else None
