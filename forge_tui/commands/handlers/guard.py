"""`guard install` and `guard remove`: put the gate into another tool's hooks, and take it out."""

import os
from pathlib import Path

from forge_tui.base.display.styled_lines import paragraph
from forge_tui.base.git import find_repo
from forge_tui.commands.spec import CommandReport
from forge_tui.guard.install import NEXT_STEPS, edits_for


def install(folder: Path, host: str) -> CommandReport:
    repo = find_repo(folder)
    changed = [os.path.relpath(edit.path, repo.root) for edit in edits_for(repo, host) if edit.install()]
    done = f"Installed the guard in {' and '.join(changed)}." if changed else "The guard is installed already."
    lines = paragraph(done, "good") + paragraph("\n".join(NEXT_STEPS[host]))
    return CommandReport(lines, {"host": host, "changed_files": changed})


def remove(folder: Path, host: str) -> CommandReport:
    repo = find_repo(folder)
    changed = [os.path.relpath(edit.path, repo.root) for edit in edits_for(repo, host) if edit.remove()]
    done = f"Removed the guard from {' and '.join(changed)}." if changed else f"No guard for {host} is installed here."
    return CommandReport(paragraph(done), {"host": host, "changed_files": changed})
