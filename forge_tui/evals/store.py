"""An evaluation on disk: its configuration, its tasks, and a folder for each run."""

import os
from datetime import UTC, datetime
from itertools import product
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar

import msgspec
from msgspec import Struct

from forge_tui.base.errors import ForgeError
from forge_tui.base.files import write_atomically
from forge_tui.base.folders import state_folder
from forge_tui.base.text import one_line
from forge_tui.evals.tasks import EvalTask, EvalTaskKind, Files
from forge_tui.prefs.schema import Prefs

T = TypeVar("T")
FailureKind = Literal[
    "understanding", "localisation", "planning", "tool", "code", "verification", "budget", "environment"
]
OWN_TIERS = "your tiers"  # Stands for a model's name when none was given.
_CONFIGURATION = "configuration.json"


class EvalConfiguration(Struct):
    """All that the runs go by, fixed at the start. Resuming can change only `budget` and `jobs`."""

    version: str
    tasks: list[str]
    routes: list[str]
    models: list[str]
    repeats: int
    budget: float
    jobs: int
    prefs: Prefs
    contracts: Files  # The project's own, by their path from its root.
    endpoint: str  # The host that served the model, unless it was the provider's own.
    sandbox: str


class Trial(NamedTuple):
    """One run that an evaluation calls for."""

    number: int
    repeat: int
    task: str
    model: str
    route: str


class TrialOutcome(Struct):
    """The measurements of one finished run."""

    number: int
    task: str
    kind: EvalTaskKind
    model: str
    route: str
    repeat: int
    success: bool
    tests_passed: int  # Or mutants caught, or facts given.
    tests_total: int
    false_done: bool
    steps: int
    tool_calls: int
    calls_to_right_file: int | None
    files_read: int
    files_changed: int
    tokens: int
    cost_usd: float | None  # None when a price is unknown.
    seconds: float
    gate_attempts: int
    interventions: int
    stop_reason: str
    verification: str
    failure: FailureKind | None
    detail: str
    served_by: list[str]
    charged_usd: float  # Against the budget, with unpriced tokens at the loop contract's rate.
    transcript: str  # This and the journal are paths from the evaluation's folder.
    journal: str


class Evaluation:
    """The folder of one evaluation."""

    def __init__(self, folder: Path) -> None:
        self.id, self.folder = folder.name, folder
        self.configuration = _read(folder / _CONFIGURATION, EvalConfiguration)

    @classmethod
    def create(cls, configuration: EvalConfiguration, tasks: list[EvalTask]) -> "Evaluation":
        name = f"{datetime.now(UTC):%Y%m%d-%H%M%S%f}"[:-3]
        folder = state_folder().resolve() / "evals" / f"{name}-{os.urandom(2).hex()}"
        folder.mkdir(mode=0o700, parents=True)
        write_json(folder / "tasks.json", tasks)
        for path, text in configuration.contracts.items():
            write_atomically(folder / path, text)
        write_json(folder / _CONFIGURATION, configuration)
        return cls(folder)

    @classmethod
    def find(cls, name: str | None) -> "Evaluation":
        """Returns the evaluation whose id starts or ends with `name`, or with no name the latest."""
        folders = sorted(path.parent for path in state_folder().resolve().glob(f"evals/*/{_CONFIGURATION}"))
        if not folders:
            raise ForgeError("There are no evaluations yet.", "Start one: forge-tui eval")
        if not name:
            return cls(folders[-1])
        found = [path for path in folders if path.name.startswith(name.lower()) or path.name.endswith(name.lower())]
        if len(found) != 1:
            latest = ", ".join(path.name for path in (found or folders)[-5:])
            raise ForgeError(f"`{one_line(name)}` does not name one evaluation.", f"Try one of: {latest}.")
        return cls(found[0])

    def save(self) -> None:
        write_json(self.folder / _CONFIGURATION, self.configuration)

    def tasks(self) -> dict[str, EvalTask]:
        return {task.name: task for task in _read(self.folder / "tasks.json", list[EvalTask])}

    def trials(self) -> list[Trial]:
        """Returns the trials task by task, so that one which stops early has still tried every
        route on the same ones.
        """
        wanted = self.configuration
        settings = product(range(1, wanted.repeats + 1), wanted.tasks, wanted.models, wanted.routes)
        return [Trial(number, *setting) for number, setting in enumerate(settings, 1)]

    def place_of(self, number: int) -> Path:
        """Returns a trial's folder. It is named by number, because a task's name would be a hint to the agent."""
        return self.folder / "runs" / f"{number:04}"

    def outcomes(self) -> list[TrialOutcome]:
        return [_read(path, TrialOutcome) for path in sorted(self.folder.glob("runs/*/outcome.json"))]

    def record(self, outcome: TrialOutcome) -> None:
        write_json(self.place_of(outcome.number) / "outcome.json", outcome)

    def note_spent(self, usd: float) -> None:
        """Saves the total spent, which includes runs that were cut short."""
        write_json(self.folder / "spent.json", round(usd, 6))

    def noted_spend(self) -> float:
        path = self.folder / "spent.json"
        return _read(path, float) if path.exists() else 0


def write_json(path: Path, value: object) -> None:
    write_atomically(path, msgspec.json.format(msgspec.json.encode(value)) + b"\n")


def _read(path: Path, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind)
    except msgspec.DecodeError as error:
        raise ForgeError(f"{path} cannot be read: {error}.", "Restore it, or start a new evaluation.") from error
