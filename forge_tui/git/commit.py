"""Commits in the user's name, signed if they sign theirs."""

import re
import textwrap
from pathlib import Path

from forge_tui.base.errors import ForgeError
from forge_tui.base.git import Git, GitError, Repo
from forge_tui.base.redaction.redactor import redactor_of
from forge_tui.base.text import one_line, printable
from forge_tui.git.worktree import head_commit

_OLDEST_GIT = (2, 38)
_SIGNING_SECONDS = 30
_CONVENTIONAL = re.compile(r"(feat|fix|docs|style|refactor|perf|test|build|ci|chore|revert)(\([^()]+\))?!?: \S")
_TRAILER = re.compile(r"[\w-]+: \S")
_RESERVED = re.compile(
    r"(?<=\n)(?=forge-\w+\s*:|---)", re.IGNORECASE
)  # It would pass for evidence, or end the message.
_KIND_BY_WORDS = {
    "fix": r"fix|bug|broken|crash|wrong|fails?|off-by-one",
    "test": r"^(add|write) (\w+ )?tests?",
    "docs": r"docs?|document|readme|docstrings?",
    "refactor": r"refactor|rename|extract|simplify",
}


def check_can_commit(repo: Repo) -> None:
    """Raises a ForgeError if git is too old or cannot commit.

    It is called before the first paid request, so that nothing is spent on work that could not be committed.
    """
    version = repo.git.version()
    if is_git_too_old(version):
        raise ForgeError(f"This is {version}, which cannot merge away from a checkout.", "Install git 2.38 or later.")
    try:
        make_commit(repo.root, "HEAD^{tree}", "HEAD", "A trial")
    except ForgeError as error:
        head_commit(repo)
        if all(repo.git.succeeds("var", f"GIT_{who}_IDENT") for who in ("AUTHOR", "COMMITTER")):
            raise
        raise ForgeError(
            "git does not know your name and email, so it cannot commit.",
            'Set them: git config --global user.name "Your Name" && git config --global user.email you@example.com',
        ) from error


def is_git_too_old(git_version: str) -> bool:
    return tuple(map(int, re.findall(r"\d+", git_version)[:2])) < _OLDEST_GIT


def make_commit(folder: Path, tree: str, parent: str, message: str, merged: str = "") -> str:
    """Makes a commit object with its message redacted, and returns its id. No branch moves."""
    message = redactor_of(folder).hide(printable(message))
    # With no terminal named, a signer that wants a passphrase fails instead of drawing over the screen.
    git = Git(folder, {"GPG_TTY": ""})
    parents = ["-p", parent, *(["-p", merged] if merged else [])]
    if git.answer("config", "--type=bool", "commit.gpgsign") != "true":
        return git.text("commit-tree", *parents, tree, feed=message.encode())
    try:
        return git.text("commit-tree", "-S", *parents, tree, feed=message.encode(), timeout=_SIGNING_SECONDS)
    except GitError as error:
        raise ForgeError(
            f"commit.gpgsign is on, and signing did not work. {error}",
            "Unlock your key by making one signed commit in a terminal, then try again.",
        ) from error


def subject_line(proposed: str, request: str) -> str:
    """Returns a conventional subject: the executor's if it gave one, otherwise one made from the request."""
    title = one_line(proposed or request.strip().partition("\n")[0], 200)
    if not _CONVENTIONAL.match(title):
        kinds = (kind for kind, words in _KIND_BY_WORDS.items() if re.search(rf"\b({words})\b", title, re.IGNORECASE))
        title = f"{next(kinds, 'feat')}: {re.sub(r'(?i)^fix:? ', '', title)}"
    return one_line(title, 72)


def edited_message(text: str, trailers: str) -> str:
    """Returns a person's message as they wrote it, with the evidence added to their own trailers, if it has any."""
    message = _RESERVED.sub(" ", printable(text).strip())
    rest, _, last = message.rpartition("\n\n")
    has_trailers = rest and all(map(_TRAILER.match, re.split(r"\n(?![ \t])", last)))
    gap = "\n" if has_trailers else "\n\n"
    return message + gap + trailers.strip() + "\n"


def commit_message(subject: str, body: str, trailers: str) -> str:
    """Returns the whole message, with its body wrapped.

    The body is a model's, so no line of it may pass for a trailer or end the message early.
    """
    lines = printable(body).strip().split("\n")
    wrapped = "\n".join(textwrap.fill(line, 72, break_long_words=False, break_on_hyphens=False) for line in lines)
    text = re.sub(r"(?m)^(?=[\w-]+\s*:|---|#)", " ", wrapped)
    return "\n\n".join(filter(None, [subject, text, trailers.strip()])) + "\n"
