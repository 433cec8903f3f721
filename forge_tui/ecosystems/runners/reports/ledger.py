"""The ledgers that our hooks write from inside Python and Node runners: one JSON object to a line."""

from typing import Literal

from msgspec import DecodeError, Struct
from msgspec.json import Decoder

from forge_tui.ecosystems.runners.reports.model import Case, RunnerReport
from forge_tui.journal.evidence import TestStatus


class _Entry(Struct):
    status: TestStatus | Literal["running", "end"]
    file: str = ""
    name: str = ""
    why: str = ""


_DECODER = Decoder(_Entry)


def read_ledger(text: str) -> RunnerReport:
    """A test that was still running when the ledger stops has failed."""
    cases: list[Case] = []
    running: dict[tuple[str, str], Case] = {}
    for line in text.split("\n"):
        try:
            entry = _DECODER.decode(line)
        except DecodeError:  # Torn by the death of its writer.
            continue
        if entry.status == "end":
            return RunnerReport(cases)
        if entry.status == "running":
            running[entry.file, entry.name] = Case("failed", entry.file, entry.name)
        else:
            running.pop((entry.file, entry.name), None)
            cases.append(Case(entry.status, entry.file, entry.name, entry.why))
    return RunnerReport([*cases, *running.values()], finished=False)
