"""The `pre-push` hook, which judges the commits that are being pushed and not the working files."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from forge_tui.base.display.styled_lines import plain_text
from forge_tui.base.git import Repo, find_repo
from forge_tui.guard.agents import NAME, fault_text
from forge_tui.prove.progress import PrintedProgress
from forge_tui.prove.prover import prove
from forge_tui.prove.report import terminal_report
from forge_tui.prove.stopping import run_until_stopped
from forge_tui.prove.subject import Subject, committed_change
from forge_tui.prove.terms import current_terms


def run_push_hook(remote: str) -> int:
    """Returns 1 if a pushed branch fails the gate. A doubt, or a fault of ours, is shown and lets the push go."""
    try:
        repo = find_repo(Path.cwd())
        for subject in pushed_changes(repo, remote, sys.stdin):
            result = run_until_stopped(prove(repo, subject, current_terms(repo), progress=PrintedProgress()))
            _say(plain_text(terminal_report(result)))
            if result.verification == "failed":
                _say("The push is refused. To push anyway, use `git push --no-verify`.")
                return 1
    except KeyboardInterrupt:
        _say("Stopped, so nothing is pushed.")
        return 1
    except Exception as error:
        _say(f"THIS PUSH IS NOT CHECKED. {fault_text(error)}")
    return 0


def pushed_changes(repo: Repo, remote: str, lines: Iterable[str]) -> Iterator[Subject]:
    """Yields each pushed commit against the newest one of its history that the remote has."""
    git, seen = repo.git, set[str]()
    tracked = git.text("for-each-ref", "--format=%(objectname)", f"refs/remotes/{remote}/").split()
    for *_, local, remote_ref, remote_tip in [line.split() for line in lines if line.strip()]:
        commit = git.resolve(f"{local}^{{commit}}")  # A deletion has none.
        if not commit or commit in seen or not remote_ref.startswith(("refs/heads/", "refs/tags/", "refs/for/")):
            continue
        seen.add(commit)
        known = list(filter(None, [git.resolve(f"{remote_tip}^{{commit}}"), *dict.fromkeys(tracked)]))
        base = git.answer("merge-base", commit, *known) if known else ""
        if not base:
            _say(f"{remote_ref} IS NOT CHECKED: the remote has none of its history to compare it with.")
        elif base != commit:
            yield committed_change(repo, base, "what the remote has", commit)


def _say(text: str) -> None:
    print(f"{NAME}: {text}", file=sys.stderr)
