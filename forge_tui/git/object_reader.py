"""Reads many objects of a repository through GitPython, without a git process for each. Calls block.

Only GitPython's `cat-file` layer is used. Its `Commit`, `Tree` and blame classes refuse a SHA-256 id, and its ref
classes read files that a reftable repository does not have, so those answers come from git.
"""

import re
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from forge_tui.base.git import Git

if TYPE_CHECKING:
    from forge_tui.git.cat_file import CatFile


class CommitDetails(NamedTuple):
    committed_at: int
    message: str

    @property
    def subject(self) -> str:
        """The message's first paragraph, on one line."""
        return " ".join(self.message.strip().partition("\n\n")[0].splitlines())


class ObjectReader:
    """A context manager that keeps git running between reads, and ends it on leaving. It serves one thread."""

    def __init__(self, git: Git) -> None:
        self._git = git
        self._started: CatFile | None = None

    def __enter__(self) -> "ObjectReader":
        return self

    def __exit__(self, *_error: object) -> None:
        if self._started:
            self._started.clear_cache()

    def resolve(self, name: str) -> str:
        """Returns the id of the object that `name` stands for, or nothing if there is none."""
        if not name.isprintable():  # `cat-file` takes one name to a line, and GitPython sends only UTF-8.
            return self._git.resolve(name)
        try:
            return self._cat_file().get_object_header(name)[0]
        except LookupError:
            return ""

    def text_at(self, tree: str, path: str) -> str:
        """Returns the text of a file in a tree or commit, or nothing if it has no such file."""
        content = self._content(f"{tree}:{path}", "blob") or b""
        return content.decode(errors="replace")

    def commit(self, name: str) -> CommitDetails | None:
        """Returns a commit's time and message, or None if git no longer has it."""
        content = self._content(f"{name}^{{commit}}", "commit")
        if content is None:
            return None
        from git.objects.util import parse_actor_and_date

        header, _, message = _decode_commit(content).partition("\n\n")
        committer = next((line for line in header.split("\n") if line.startswith("committer ")), "")
        _, committed_at, _ = parse_actor_and_date(committer)
        return CommitDetails(committed_at, message)

    def _content(self, name: str, kind: str) -> bytes | None:
        """Returns the object's bytes, or None if it is missing or of another kind."""
        sendable = name if name.isprintable() else self.resolve(name)
        try:
            _, found_kind, _, content = self._cat_file().get_object_data(sendable)
        except LookupError:
            return None
        return content if found_kind == kind else None

    def _cat_file(self) -> "CatFile":
        from forge_tui.git.cat_file import CatFile

        if not self._started:
            self._started = CatFile(self._git)
        return self._started


def _decode_commit(content: bytes) -> str:
    """Returns a commit object as text, in the encoding that its header names if Python knows that one."""
    declared = re.search(rb"^encoding (\S+)$", content.partition(b"\n\n")[0], re.MULTILINE)
    if declared:
        with suppress(LookupError, UnicodeError):
            return content.decode(declared[1].decode())
    return content.decode(errors="replace")
