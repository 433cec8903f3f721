"""Defines the two types of evaluation task, built-in and made from a commit, and loads the built-in suite."""

from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from itertools import chain, zip_longest
from pathlib import Path
from typing import Literal, TypeVar, get_args

from msgspec import Struct

from forge_tui.base.errors import ForgeError
from forge_tui.base.files import read_document
from forge_tui.base.formats.typed_yaml import load_yaml
from forge_tui.base.text import did_you_mean, one_line
from forge_tui.journal.evidence import Check

SUITE = Path(__file__).parent / "suite"
EvalTaskKind = Literal["bug", "feature", "refactor", "tests", "ask", "history"]
Files = dict[str, str]
T = TypeVar("T")


class Replacement(Struct, forbid_unknown_fields=True):
    """An edit to one file of a task. Without `old`, `new` goes at the end of the file, which need not exist yet."""

    path: str
    new: str = ""
    old: str = ""


class SuiteTask(Struct, tag=True, forbid_unknown_fields=True, omit_defaults=True):
    """A bug's `fault` is put into the project's sound files, so its solution is to take that out again."""

    name: str
    kind: EvalTaskKind
    request: str
    project: str = ""
    files: Files = {}
    fault: list[Replacement] = []
    solution: list[Replacement] = []
    hidden: str = ""  # A unittest module.
    mutants: list[Replacement] = []
    facts: list[str] = []  # Patterns that an answer must match.
    answer: str = ""
    sources: list[str] = []  # Where the answer is found.

    @property
    def start(self) -> Files:
        return apply_replacements(self.files, self.fault)

    @property
    def solved(self) -> Files:
        return apply_replacements(self.files, self.solution)

    @property
    def right_files(self) -> list[str]:
        """What a run has to find."""
        edits = self.mutants or [*self.fault, *self.solution]
        return self.sources or sorted({edit.path for edit in edits} & self.files.keys())


class HistoryTask(Struct, tag=True):
    """A task made from a commit, whose tests are its judge."""

    name: str
    request: str
    root: str
    commit: str
    checks: list[Check]
    right_files: list[str]
    to_fix: list[str]  # Tests that the commit turned green.
    to_keep: list[str]  # The others that pass on it.
    kind: EvalTaskKind = "history"

    @property
    def project(self) -> str:
        return Path(self.root).name


EvalTask = SuiteTask | HistoryTask


class _SuiteProject(Struct, forbid_unknown_fields=True):
    files: Files
    tasks: list[SuiteTask]


def apply_replacements(files: Files, edits: Iterable[Replacement]) -> Files:
    files = dict(files)
    for edit in edits:
        text = files.get(edit.path, "")
        if edit.old and text.count(edit.old) != 1:
            raise ForgeError(f"The suite's edit of {edit.path} does not match just once: {one_line(edit.old)}")
        files[edit.path] = text.replace(edit.old, edit.new) if edit.old else text + edit.new
    return files


def load_suite(wanted: Sequence[str] = ()) -> list[SuiteTask]:
    """Projects and kinds take turns, so that the part which a budget or a limit allows is a fair sample."""
    tasks = _interleave(_tasks_of(path) for path in sorted(SUITE.glob("*.yaml")))
    chosen: set[str] = set()
    for word in wanted or ["*"]:
        found = {task.name for task in tasks if _matches(task, word)}
        if not found:
            hint = did_you_mean(word, [label for task in tasks for label in (task.name, task.kind, task.project)])
            raise ForgeError(f"No task matches `{one_line(word)}`.", hint or "List them with `forge-tui eval tasks`.")
        chosen |= found
    return _interleave(
        [task for task in tasks if task.kind == kind and task.name in chosen] for kind in get_args(EvalTaskKind)
    )


def _matches(task: SuiteTask, word: str) -> bool:
    return any(fnmatchcase(label, word.strip().lower()) for label in (task.name, task.kind, task.project))


def _tasks_of(path: Path) -> list[SuiteTask]:
    project = load_yaml(read_document(path), _SuiteProject, str(path))
    for task in project.tasks:
        task.project, task.files = path.stem, project.files
    return project.tasks


def _interleave(groups: Iterable[list[T]]) -> list[T]:
    return [item for item in chain.from_iterable(zip_longest(*groups)) if item is not None]
