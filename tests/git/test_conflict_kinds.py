"""Every conflict that git reports has a kind, and can be settled for either side."""

from pathlib import PurePath

import pytest

from forge_tui.git.trees import replay_change, resolve_for_side

LONG = "".join(f"line {number}\n" for number in range(20))
LINK, PROGRAM, SUBMODULE = "120000", "100755", "160000"
START = {"f": LONG}
# The files at the start, in the newer code and in the task's change, and the conflicts. A pair is a mode and content.
UNMARKED = {
    "deleted meanwhile": (START, {}, {"f": "task\n"}, {"f": "deleted"}),
    "deleted by the task": (START, {"f": "user\n"}, {}, {"f": "deleted_by_change"}),
    "binary": ({"f": "\0old"}, {"f": "\0user"}, {"f": "\0task"}, {"f": "binary"}),
    "binary added twice": ({}, {"f": "\0user"}, {"f": "\0task"}, {"f": "binary"}),
    "merge=binary": ({"f.lock": "1\n"}, {"f.lock": "2\n"}, {"f.lock": "3\n"}, {"f.lock": "binary"}),
    "file and folder": ({}, {"f": "user\n"}, {"f/g": "task\n"}, {"f": "file_folder"}),
    "folder and file": ({}, {"f/g": "user\n"}, {"f": "task\n"}, {"f": "file_folder"}),
    "edited file became a folder": (START, {"f/g": "user\n"}, {"f": "task\n"}, {"f": "file_folder"}),
    "renamed twice": (START, {"a": LONG}, {"b": LONG}, dict.fromkeys("abf", "rename")),
    "renamed and deleted": (START, {}, {"b": LONG}, {"b": "deleted"}),
    "modes": ({}, {"f": LONG}, {"f": (PROGRAM, LONG)}, {"f": "mode"}),
    "links": ({"f": (LINK, "a")}, {"f": (LINK, "b")}, {"f": (LINK, "c")}, {"f": "symlink"}),
    "link and file": (START, {"f": (LINK, "b")}, {"f": "task\n"}, {"f": "symlink"}),
    "submodule": (*({"f": (SUBMODULE, digit * 40)} for digit in "123"), {"f": "submodule"}),
    "odd name": ({"a\t~\nb": LONG}, {}, {"a\t~\nb": "task\n"}, {"a\t~\nb": "deleted"}),
}


@pytest.fixture
def git(repo):
    repo.commit({".gitattributes": "*.lock merge=binary\n*.md conflict-marker-size=32\n*.rst conflict-marker-size=3\n"})
    return repo.handle.git


def commit_of(git, files):
    git.raw("read-tree", "--empty")
    for path, entry in files.items():
        mode, content = entry if isinstance(entry, tuple) else ("100644", entry)
        name = content if mode == SUBMODULE else git.text("hash-object", "-w", "--stdin", feed=content.encode())
        git.raw("update-index", "--add", "--cacheinfo", mode, name, path)
    return git.text("commit-tree", "-m", "Files", git.text("write-tree"))


def replayed(git, base, onto, change):
    base, onto, change = (commit_of(git, files) for files in (base, onto, change))
    return replay_change(git, base, change, onto), {"onto": onto, "change": change}


@pytest.mark.parametrize("case", UNMARKED)
def test_a_conflict_without_markers_is_named_and_either_side_can_be_kept(git, case):
    *sides, kinds = UNMARKED[case]
    merged, commits = replayed(git, *sides)

    assert {conflict.path: conflict.kind for conflict in merged.details} == kinds
    for side, commit in commits.items():
        assert resolve_for_side(git.folder, merged.tree, merged.details, side) == git.resolve(f"{commit}^{{tree}}"), (
            side
        )


@pytest.mark.parametrize("name", ["f.txt", "long.md", "short.rst"])
@pytest.mark.parametrize("is_new", [False, True])
def test_markers_of_any_length_make_a_text_conflict(git, name, is_new):
    merged, _ = replayed(git, {} if is_new else {name: "old\n"}, {name: "user\n"}, {name: "task\n"})

    assert [(conflict.path, conflict.kind) for conflict in merged.details] == [(name, "text")]


def test_a_conflict_that_git_gives_no_stages_for_is_still_one(git):
    start = {"old/a": LONG, "old/b": LONG.upper()}
    merged, _ = replayed(git, start, {"one/a": LONG, "two/b": LONG.upper()}, start | {"old/c": "new\n"})

    assert [(PurePath(conflict.path).parts[0], conflict.kind) for conflict in merged.details] == [("old", "rename")]
