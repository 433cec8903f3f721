"""Each run owns one marked block of a pull request's description. The marks hold all that a later run needs."""

import hashlib
import re
from collections.abc import Iterable

from forge_tui.hosts.host import PullRequest

_RUN_SECTION = re.compile(r"<!-- forge-tui run=(\S+) about=(\S*) heard=(\S*) -->(.*?)<!-- /forge-tui -->", re.DOTALL)
_LONGEST_DESCRIPTION = 65_000  # GitHub's limit, which is the lowest, is 65,536.


def subject_key(*words: str) -> str:
    """Returns a digest that is the same for any two runs about the same thing."""
    return hashlib.sha256(" ".join(" ".join(words).split()).encode(errors="replace")).hexdigest()[:16]


def is_ours(pull: PullRequest) -> bool:
    """Whether forge-tui opened this pull request, and it is still open.

    Anyone can copy the marks, but only those who can write have a branch in the repository.
    """
    return pull.is_open and pull.head.startswith(("forge/", "forge-")) and bool(_RUN_SECTION.search(pull.body))


def subjects_of(pull: PullRequest) -> set[str]:
    return {name for block in _RUN_SECTION.finditer(pull.body) for name in block[2].split(",")}


def handled_comments(pull: PullRequest) -> set[str]:
    """Returns the ids of the comments that earlier runs have taken up."""
    return {name for block in _RUN_SECTION.finditer(pull.body) for name in block[3].split(",")}


def with_run_section(description: str, run_id: str, about: Iterable[str], heard: Iterable[str], text: str) -> str:
    """Returns the description with this run's section added or replaced.

    The newest comes first, and what people wrote stays. To make room, the oldest runs keep only their marks.
    """
    marks = f"run={run_id} about={','.join(sorted(set(about)))} heard={','.join(heard)}"
    block = f"<!-- forge-tui {marks} -->\n{text}\n<!-- /forge-tui -->"
    if own := next((found for found in _RUN_SECTION.finditer(description) if found[1] == run_id), None):
        description = description[: own.start()] + block + description[own.end() :]
    else:
        description = "\n\n".join(filter(None, [block, description]))
    for old in reversed(list(_RUN_SECTION.finditer(description))):
        if len(description) > _LONGEST_DESCRIPTION and old[1] != run_id:
            description = description[: old.start(4)] + description[old.end(4) :]
    return description
