"""Examines git, the credentials, the checks and the sandbox. Nothing is sent anywhere, and no secret is shown."""

from collections.abc import Iterator
from pathlib import Path

from forge_tui.base.git import find_repo
from forge_tui.base.provider_credentials import credential_findings
from forge_tui.base.text import one_line
from forge_tui.commands.handlers.project.doctor.diagnosis import Diagnosis
from forge_tui.ecosystems.runners.detect import choose_checks
from forge_tui.git.commit import is_git_too_old
from forge_tui.git.user_checkout import unfinished_operation
from forge_tui.git.worktree import head_commit
from forge_tui.journal.engine_log import engine_log_file
from forge_tui.prefs.load import load_prefs
from forge_tui.present.wording import missing_checks_warning
from forge_tui.providers.selection import readiness_problems
from forge_tui.sandbox.backend import find_sandbox


def diagnose_git(root: Path) -> Iterator[Diagnosis]:
    repo = find_repo(root)
    version = repo.git.text("version")
    if is_git_too_old(version):
        yield Diagnosis("error", f"This is {version}. Install 2.38 or later.")
    head_commit(repo)
    if branch := repo.git.current_branch():
        yield Diagnosis("ok", f"{version}, on {branch}.")
    else:
        yield Diagnosis("warning", "HEAD is detached, so a task can only leave a branch. Check one out to merge.")
    if not repo.git.succeeds("var", "GIT_AUTHOR_IDENT"):
        yield Diagnosis("warning", "git does not know who you are. Set user.name and user.email with `git config`.")
    git_folder = Path(repo.git.text("rev-parse", "--absolute-git-dir"))
    if operation := unfinished_operation(repo.root):
        yield Diagnosis("warning", f"A {operation} is under way. Nothing is merged until you finish or abort it.")
    if (git_folder / "index.lock").exists():
        yield Diagnosis("warning", f"{git_folder / 'index.lock'} exists. If no git is running, delete it.")


def diagnose_credentials(root: Path) -> Iterator[Diagnosis]:
    prefs = load_prefs(root, trusted=True).prefs
    yield from (Diagnosis(*finding) for finding in credential_findings(prefs.chosen_worker))
    yield from (Diagnosis("warning", problem) for problem in readiness_problems(prefs))


def diagnose_checks(root: Path) -> Iterator[Diagnosis]:
    found = choose_checks(root, root, (), load_prefs(root, trusted=True).prefs)
    if missing := missing_checks_warning(found):
        yield Diagnosis("warning", missing)
    elif found:
        yield Diagnosis("ok", one_line(" · ".join(check.command for check in found), 200))
    else:
        yield Diagnosis("warning", "None were found, so work will be unverified. Name one with --check.")


def diagnose_sandbox(_: Path) -> Iterator[Diagnosis]:
    found = find_sandbox()
    if found.name:
        yield Diagnosis("ok", f"{found.name} passed its self-test.")
    else:
        reason = found.problem or "FORGE_TUI_SANDBOX turns it off."
        yield Diagnosis("warning", f"There is none, so more commands ask first. {reason}")


def diagnose_engine_log(_: Path) -> Iterator[Diagnosis]:
    yield Diagnosis("ok", f"The engine's errors go to {engine_log_file()}")
