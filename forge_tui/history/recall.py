"""Finding the past runs that were about the same thing as a new request. Calls block."""

from msgspec import Struct

from forge_tui.base.text import one_line
from forge_tui.gsd.stores.prompt_selection import key_words
from forge_tui.history.index import PastRun, RunCache
from forge_tui.journal import events as ev
from forge_tui.journal.state import TaskState
from forge_tui.journal.store import RunStore

USER_SAID = "The user said: "
_MOST_RUNS = 3
_MOST_FILES = 10
_MOST_NOTES = 5
_NOTE_CHARACTERS = 300
_FEWEST_SHARED_WORDS = 2


class ShippedWork(Struct, array_like=True, gc=False):
    """What a later task can learn from a run whose change shipped and stayed."""

    request: str
    files: list[str]
    corrections: list[str]  # From the person, from reviews, and from the gate.
    lessons: list[str]

    @property
    def words(self) -> set[str]:
        return key_words(" ".join([self.request, *self.files, *self.corrections, *self.lessons]))


def similar_work(store: RunStore, about: str) -> list[ShippedWork]:
    """Returns the few that share most words with `about`, and among equals the newest."""
    wanted = key_words(about)
    scored = [(len(wanted & work.words), work) for found in SHIPPED_WORK.of(store).values() for work in found]
    scored.sort(key=lambda pair: -pair[0])
    return [work for shared, work in scored[:_MOST_RUNS] if shared >= _FEWEST_SHARED_WORDS]


def _shipped_work(run: PastRun) -> list[ShippedWork]:
    state = run.state
    tasks = [task for task in state.deliverables if task.shipped and task.id not in state.undone]
    if not tasks:
        return []
    files = dict.fromkeys(file.path for task in tasks if task.changes for file in task.changes.files)
    corrections = [USER_SAID + words for words in state.guidance]
    corrections += [note for task in state.tasks.values() for note in _mistakes(task)]
    results = (event.result for event in run.events if isinstance(event, ev.ToolFinished) and event.result)
    lessons = [lesson["text"] for result in results for lesson in result.get("lessons", ())]
    request = one_line(state.subject, _NOTE_CHARACTERS)
    return [ShippedWork(request, list(files)[:_MOST_FILES], _few(corrections), _few(lessons))]


def _mistakes(task: TaskState) -> list[str]:
    """Returns what reviews and the gate made the task put right."""
    notes = [f"A review found: {finding.located}" for finding in task.findings if finding.status == "fixed"]
    broken = (name for report in task.gates[:-1] for verdict in report.checks for name in verdict.new_failures)
    return notes + [f"An attempt failed {name}" for name in broken]


def _few(notes: list[str]) -> list[str]:
    return [one_line(note, _NOTE_CHARACTERS) for note in list(dict.fromkeys(notes))[:_MOST_NOTES]]


SHIPPED_WORK = RunCache("shipped-work", list[ShippedWork], _shipped_work)
