"""The check on a pull request. Its checks and settings are the base's, never the change's."""

import os
from pathlib import Path

from forge_tui.base.display.styled_lines import plain_text
from forge_tui.base.git import find_repo
from forge_tui.ecosystems.environment.manifests import InstallPlan
from forge_tui.gate import Consent
from forge_tui.prove.annotations import github_annotations
from forge_tui.prove.markdown import markdown_report
from forge_tui.prove.progress import PrintedProgress
from forge_tui.prove.prover import prove
from forge_tui.prove.report import report_lines
from forge_tui.prove.result import EXIT_CODES
from forge_tui.prove.stopping import run_until_stopped
from forge_tui.prove.subject import committed_change, fork_point
from forge_tui.prove.terms import terms_of_base

_GITLAB_REPORT = "forge-tui-report.md"
_WIDTH = 140


class _JobConsent(Consent):
    async def for_install(self, install: InstallPlan, tree: str) -> bool:
        """The job has no secret, and has run the change's installers already."""
        return True


def run_pull_request_hook(host: str, target: str) -> int:
    """Judges HEAD against where it left `target`, and returns the job's exit code.

    A doubt passes, since the pull request's reviewers are the people who accept it. No check having run does not.
    """
    repo = find_repo(Path.cwd())
    base = fork_point(repo.git, target)
    subject, terms = committed_change(repo, base, target, "HEAD"), terms_of_base(repo, base)
    proving = prove(repo, subject, terms, consent=_JobConsent(), progress=PrintedProgress(), with_marks=True)
    result = run_until_stopped(proving)
    text = plain_text(report_lines(result, _WIDTH))
    if host == "github":
        token = os.urandom(16).hex()  # Between the two, the runner obeys nothing that a test has printed.
        print(f"::stop-commands::{token}\n{text}\n::{token}::\n{github_annotations(repo, result)}")
        summary = os.environ.get("GITHUB_STEP_SUMMARY")
    else:
        print(text)
        summary = _GITLAB_REPORT
    if summary:
        Path(summary).write_text(markdown_report(result), encoding="utf-8")
    return 0 if result.verification == "partially_verified" else EXIT_CODES[result.verification]
