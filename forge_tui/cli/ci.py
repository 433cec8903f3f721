"""`ci ready`, `ci take` and `ci release`: lists, claims and frees work for jobs in CI."""

import asyncio
import json
from contextlib import suppress
from pathlib import Path

from forge_tui.base.display.styled_lines import paragraph
from forge_tui.base.errors import ForgeError
from forge_tui.base.git import find_repo
from forge_tui.batch.ci_matrix import CiMatrix
from forge_tui.cli.foreground import run_in_foreground
from forge_tui.cli.start_run import run_report
from forge_tui.commands.spec import CommandReport
from forge_tui.journal.events import Options
from forge_tui.plain.output import print_lines


def ready(folder: Path, trust: bool) -> CommandReport:
    names, warnings = asyncio.run(CiMatrix(find_repo(folder), Options(trust=trust)).ready())
    print_lines(paragraph("\n".join(warnings), "warn"), to_stderr=True)
    return CommandReport(paragraph(json.dumps(names)))


def take(folder: Path, work: str, budget: float | None, trust: bool, events: bool) -> CommandReport:
    matrix = CiMatrix(find_repo(folder), Options(budget=budget, trust=trust or None))
    if not (order := asyncio.run(matrix.take(work))):
        message = f"{work} has been taken already. To free it: forge-tui ci release {work}"
        return CommandReport(paragraph(message), {"message": message})
    try:
        return run_report(run_in_foreground(folder, order, None, events=events))
    except ForgeError:  # No run began, so nothing has been spent on it.
        with suppress(ForgeError):
            asyncio.run(matrix.release(work))
        raise


def release(folder: Path, work: str, trust: bool) -> CommandReport:
    name = asyncio.run(CiMatrix(find_repo(folder), Options(trust=trust)).release(work))
    return CommandReport(paragraph(f"{name} can be taken again."))
