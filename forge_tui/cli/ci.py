"""`ci ready`, `ci take` and `ci release`."""

import asyncio
import json
from contextlib import suppress
from pathlib import Path

from forge_tui.base.errors import ForgeError
from forge_tui.base.git import find_repo
from forge_tui.base.lines import paragraph
from forge_tui.cli.foreground import drive
from forge_tui.cli.work import report_on
from forge_tui.commands.spec import Report
from forge_tui.pipeline.pull_requests.matrix import Matrix
from forge_tui.plain.output import print_lines
from forge_tui.runs.events import Options


def ready(folder: Path, trust: bool) -> Report:
    names, warnings = asyncio.run(Matrix(find_repo(folder), Options(trust=trust)).ready())
    print_lines(paragraph("\n".join(warnings), "warn"), to_stderr=True)
    return Report(paragraph(json.dumps(names)))


def take(folder: Path, work: str, budget: float | None, trust: bool, events: bool) -> Report:
    matrix = Matrix(find_repo(folder), Options(budget=budget, trust=trust or None))
    if not (order := asyncio.run(matrix.take(work))):
        message = f"{work} has been taken already. To free it: forge-tui ci release {work}"
        return Report(paragraph(message), {"message": message})
    try:
        return report_on(drive(folder, order, None, events=events))
    except ForgeError:  # No run began, so nothing has been spent on it.
        with suppress(ForgeError):
            asyncio.run(matrix.release(work))
        raise


def release(folder: Path, work: str, trust: bool) -> Report:
    name = asyncio.run(Matrix(find_repo(folder), Options(trust=trust)).release(work))
    return Report(paragraph(f"{name} can be taken again."))
