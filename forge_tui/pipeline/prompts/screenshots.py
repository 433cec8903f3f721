"""What a unit is told so that a change to an interface is judged by how it really looks."""

import shlex
import shutil
from pathlib import Path

from msgspec import Struct

from forge_tui.base.text import one_line
from forge_tui.prefs.contracts import Contracts
from forge_tui.prefs.skills import Reader

_MOST_SHOWN = 6


class ScreenshotTerms(Struct, forbid_unknown_fields=True):
    browsers: list[str]
    for_reviewers: str


def screenshot_advice(contracts: Contracts, reader: Reader, scratch: Path) -> str:
    """Returns how to take screenshots, or for a reviewer, who runs nothing, which ones to look at. It blocks."""
    contract = contracts.load("screenshots", ScreenshotTerms)
    if reader == "reviewer":
        newest = sorted(scratch.glob("*.png"), key=lambda path: path.lstat().st_mtime)[-_MOST_SHOWN:]
        names = ", ".join(f"$SCRATCH/{one_line(path.name)}" for path in newest)
        return f"{contract.terms.for_reviewers} {names}" if names else ""
    browser = next(filter(shutil.which, contract.terms.browsers), "")
    return contract.prose.replace("{browser}", shlex.quote(browser)) if browser and reader == "executor" else ""
