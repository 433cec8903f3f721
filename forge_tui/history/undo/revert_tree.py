"""Taking a change back out of a tree, three-way, with no working file touched."""

from collections.abc import Collection, Mapping
from difflib import SequenceMatcher

from forge_tui.base.errors import ForgeError
from forge_tui.base.git import Repo, nul_separated
from forge_tui.git.object_reader import ObjectReader
from forge_tui.git.trees import MergedTree, internal_commit, replay_change, temporary_index, tree_with_files
from forge_tui.journal.pending_records import GSD_FOLDER

UNDO_BY_HAND = "Take those edits out and try again, or undo it by hand."


def revert_in_tree(repo: Repo, before: str, after: str, current: str) -> MergedTree:
    """Returns `current` without the step from `before` to `after`. Records never stand in the way."""
    base = internal_commit(repo.git, f"{after}^{{tree}}", "", "Undo")
    merged = replay_change(repo.git, base, before, current)
    records, conflicts = {}, []
    with ObjectReader(repo.git) as reader:
        for path in merged.conflicts:
            if path.startswith(f"{GSD_FOLDER}/"):
                versions = [reader.text_at(tree, path) for tree in (before, after, current)]
                records[path] = _line_by_line(*versions)
            else:
                conflicts.append(path)
    return MergedTree(with_texts(repo, merged.tree, records), conflicts)


def _line_by_line(before: str, after: str, current: str) -> str:
    """Returns `current` with the lines that nobody has touched as they were `before`.

    To git, ticks on neighbouring lines of a plan are a conflict.
    """
    old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    earlier: dict[str, str] = {}
    for _, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if old_end - old_start == new_end - new_start:
            earlier |= zip(new[new_start:new_end], old[old_start:old_end], strict=True)
    return "".join(earlier.get(line, line) for line in current.splitlines(keepends=True))


def overlap_error(paths: Collection[str], what: str, next_step: str) -> ForgeError:
    return ForgeError(f"The undo overlaps {what}: {', '.join(sorted(paths)[:20])}. Nothing was changed.", next_step)


def with_texts(repo: Repo, tree: str, texts: Mapping[str, str]) -> str:
    """Returns `tree` with these texts at these paths. An empty text stands for no file."""
    written = tree_with_files(repo.root, tree, {path: text for path, text in texts.items() if text})
    return _updated(repo, written, [path for path, text in texts.items() if not text], "--force-remove")


def with_working_files(repo: Repo, tree: str, paths: Collection[str]) -> str:
    """Returns `tree`, with these paths as the checkout has them now, be they ignored or not."""
    folders = {path for path in paths if (repo.root / path).is_dir() and not (repo.root / path).is_symlink()}
    tree = _updated(repo, tree, list(folders), "--force-remove")
    return _updated(repo, tree, [path for path in paths if path not in folders], "--add", "--remove", "--replace")


def _updated(repo: Repo, tree: str, paths: list[str], *how: str) -> str:
    if not paths:
        return repo.git.text("rev-parse", f"{tree}^{{tree}}")
    with temporary_index(repo.root, tree) as git:
        git.raw("update-index", *how, "-z", "--stdin", feed=nul_separated(paths))
        return git.write_tree()
