"""What recent commits say: the files that change often, and those that changed for a similar reason."""

import os
from collections import defaultdict
from collections.abc import Mapping
from math import log

from msgspec import Struct, msgpack

from forge_tui.base.git import Git, GitError
from forge_tui.context.index.code_index import CodeIndex
from forge_tui.context.parsing.terms import count_terms

_COMMITS = 1000
_SWEEPING = 20  # A commit of more files than this says nothing about any one of them.
_SECONDS = 2


class IndexedCommit(Struct, array_like=True, gc=False):
    terms: list[str]
    paths: list[str]


def recent_commits(index: CodeIndex) -> list[IndexedCommit]:
    git = Git(index.folder, {"GIT_NO_LAZY_FETCH": "1"})
    head = git.resolve("HEAD")
    if not head:
        return []
    return msgpack.decode(index.store.history(head, lambda: msgpack.encode(_read(git, head))), type=list[IndexedCommit])


def change_rates(commits: list[IndexedCommit]) -> dict[str, float]:
    changes: dict[str, float] = defaultdict(float)
    for commit in commits:
        for path in commit.paths:
            changes[path] += 1
    return {path: log(1 + times) for path, times in changes.items()}


def similar_changes(commits: list[IndexedCommit], terms: Mapping[str, float]) -> dict[str, float]:
    having = defaultdict(list)
    for number, commit in enumerate(commits):
        for term in terms.keys() & commit.terms:
            having[term].append(number)
    likeness: dict[int, float] = defaultdict(float)
    for term, numbers in sorted(having.items()):
        for number in numbers:
            likeness[number] += terms[term] * log(len(commits) / len(numbers))
    scores: dict[str, float] = defaultdict(float)
    for number, score in likeness.items():
        for path in commits[number].paths:
            scores[path] += score**3 / len(commits[number].paths)  # One close match counts for more than many loose.
    return {path: score ** (1 / 3) for path, score in scores.items()}


def _read(git: Git, head: str) -> list[IndexedCommit]:
    options = "--no-merges", "--no-renames", "--no-show-signature", "--name-only", "--format=%x00%s"
    try:
        output = os.fsdecode(git.run("log", f"-{_COMMITS}", *options, head, "--", timeout=_SECONDS).stdout)
    except GitError:
        return []
    entries = (entry.split("\n") for entry in output.split("\0")[1:])
    commits = (
        IndexedCommit(list(count_terms(subject)), [path for path in paths if path and path.isprintable()])
        for subject, *paths in entries
    )
    return [commit for commit in commits if len(commit.paths) <= _SWEEPING]
