"""A step's tree and diff, set against its plan. All of it blocks."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import PurePosixPath

from forge_tui.base.errors import ForgeError
from forge_tui.base.git import Git, GitError
from forge_tui.base.globs import glob_matcher
from forge_tui.base.lock_files import LOCK_FILES
from forge_tui.base.text import count
from forge_tui.ecosystems.roles import is_test_material
from forge_tui.gsd.plans.model import Artifact, KeyLink, PlannedTask
from forge_tui.journal.events import FileChange

_HOUSEKEEPING = ("__init__.py", ".gitignore", ".gitkeep")
_NAMED_BY_FOLDER = ("__init__", "index", "mod", "lib", "main")
_LOOKS_LIKE_A_REGEX = re.compile(r"[\\|^$]|\.[*+]")
_CODE_NAME = re.compile(r"`([^`]+)`|(\w*(?:_|[a-z][A-Z])\w*|\w+(?=\()|[A-Z]\w+)")
_PATTERN_SECONDS = 3


def is_generated(path: str) -> bool:
    return path.rpartition("/")[2] in LOCK_FILES


def unplanned_files(planned: PlannedTask, files: Sequence[FileChange]) -> list[str]:
    """Changed files that the plan does not allow. More tests are always welcome."""
    if not planned.writes:
        return []
    allowed = [*planned.writes, *(artifact.path for artifact in planned.must_haves.artifacts)]
    return [
        file.path
        for file in files
        if not (is_generated(file.path) or PurePosixPath(file.path).name in _HOUSEKEEPING)
        and not (file.status == "added" and is_test_material(file.path))
        and not any(_covers(_from_root(pattern), file.path) for pattern in allowed)
    ]


def unmet_must_haves(git: Git, base: str, tree: str, planned: PlannedTask) -> list[str]:
    """It goes by the tree, so a file that would not be committed does not count."""
    needs = planned.must_haves
    return [
        *(fault for artifact in needs.artifacts for fault in _artifact_faults(git, base, tree, artifact)),
        *(fault for link in needs.key_links for fault in _link_faults(git, tree, link)),
    ]


def _from_root(path: str) -> str:
    return PurePosixPath(path.strip().replace("\\", "/")).as_posix()


def _covers(pattern: str, path: str) -> bool:
    """Whether a file, a folder or a glob covers the path. A planner means `*.py` in any folder."""
    glob = re.sub(r", +(?=[^{]*\})", ",", pattern)
    with suppress(ForgeError):  # A glob with too many choices covers only a path of that very name.
        if glob_matcher(glob, anywhere=glob.startswith("*"))(path):
            return True
    return PurePosixPath(path).is_relative_to(pattern)


def _text(git: Git, tree: str, path: str) -> str | None:
    done = git.run("cat-file", "blob", f"{tree}:{_from_root(path)}")
    return None if done.returncode else done.stdout.decode(errors="replace")


def _artifact_faults(git: Git, base: str, tree: str, artifact: Artifact) -> Iterator[str]:
    path = _from_root(artifact.path)
    text = _text(git, tree, path)
    if text is None:
        if not any(_covers(path, name) for name in git.paths_in(tree)):
            yield f"{path} is missing."
        return
    if (lines := len(text.splitlines())) < artifact.min_lines and PurePosixPath(path).name not in _HOUSEKEEPING:
        yield f"{path} has {count(lines, 'line')}, and the plan expects at least {artifact.min_lines}."
    inherited = set(map(str.strip, (_text(git, base, path) or "").split("\n")))
    for pattern in filter(str.strip, artifact.stub_patterns):
        if any(line.strip() not in inherited for line in _lines_with(git, tree, path, text, pattern)):
            yield f"{path} still has a stub: `{pattern}`."


def _lines_with(git: Git, tree: str, path: str, text: str, pattern: str) -> list[str]:
    """A model's regex may never end, so git runs it, under a time limit. One that fails matches nothing."""
    start, end = (r"\b" if edge.isalnum() else "" for edge in (pattern[0], pattern[-1]))
    words = re.compile(start + re.escape(pattern) + end)
    lines = [line for line in text.split("\n") if words.search(line)]
    if _LOOKS_LIKE_A_REGEX.search(pattern):
        with suppress(GitError):
            search = ("grep", "-hIE", "--no-line-number", "--no-column", "--no-color", "-f", "-", tree)
            found = git.text(*search, "--", f":(literal){path}", feed=pattern.encode(), timeout=_PATTERN_SECONDS)
            lines += found.split("\n")
    return lines


def _link_faults(git: Git, tree: str, link: KeyLink) -> Iterator[str]:
    """A link holds if its source names the other file, or a name from `via` that both have."""
    source, target = _text(git, tree, link.source), _text(git, tree, link.to)
    if source is None or target is None:  # Such as a URL or a table. A missing file is an artifact's fault.
        return
    path = PurePosixPath(_from_root(link.to))
    names = [path.name.partition(".")[0] or path.name, *([path.parent.name] if path.stem in _NAMED_BY_FOLDER else [])]
    names += [name for found in _CODE_NAME.findall(link.via[:500]) if (name := "".join(found)) in target]
    is_one_package = path.suffix == ".go" and path.parent == PurePosixPath(_from_root(link.source)).parent
    if not is_one_package and not any(name and name in source for name in names):
        yield f"{link.source} does not use {link.to}{f' ({link.via})' if link.via else ''}."
