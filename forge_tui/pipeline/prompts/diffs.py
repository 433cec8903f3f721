"""A task's diff as a model is shown it."""

import re

from forge_tui.base.git import Git
from forge_tui.base.redaction.redactor import redactor_of
from forge_tui.base.redaction.secret_names import is_secret_path
from forge_tui.base.text import head_and_tail
from forge_tui.pipeline.review.plan_audit import is_generated
from forge_tui.pipeline.review.terms import ReviewTerms
from forge_tui.prefs.contracts import Contracts

_FILE_START = re.compile(r"^(?=diff --git )", re.MULTILINE)
_SECTION_CHARACTERS = 8000
_SMALLEST_SHARE = 300


def review_terms(contracts: Contracts) -> ReviewTerms:
    return contracts.load("review", ReviewTerms).terms


def diff_for_review(git: Git, base: str, tree: str, terms: ReviewTerms) -> str:
    """Returns the redacted diff, cut to size.

    It runs git. The largest files are cut first, so that none can crowd out the others.
    """
    paths = git.fields("diff-tree", "-r", "-z", "--name-only", base, tree, "--", ":(exclude).gsd")
    hidden = [path for path in paths if is_generated(path)]
    excluded = [f":(exclude,literal){path}" for path in (".gsd", *hidden)]
    diff, redactor = git.text("diff-tree", "-p", "-M", base, tree, "--", *excluded), redactor_of(git.folder)
    files = _FILE_START.split(redactor.hide_contents(diff) if any(map(is_secret_path, paths)) else redactor.hide(diff))
    share = _largest_share(list(map(len, files)), terms.diff_characters)
    shown = "".join(head_and_tail(file, max(share, _SMALLEST_SHARE)) for file in files)
    notes = [f"Changed but not shown: {', '.join(hidden)}"] if hidden else []
    if max(map(len, files)) > share:
        notes.append("Parts are left out. `git_diff` with a path shows one file.")
    whole = head_and_tail(shown, terms.diff_characters + _SECTION_CHARACTERS)
    return "\n".join([f"<diff>\n{whole}\n</diff>", *(head_and_tail(note, _SECTION_CHARACTERS) for note in notes)])


def _largest_share(sizes: list[int], room: int) -> int:
    """Returns the size to which the largest files must be cut, so that all of them fit in `room`."""
    share = room
    for taken, size in enumerate(sorted(sizes)):
        share = room // (len(sizes) - taken)
        if size > share:
            break
        room -= size
    return share
