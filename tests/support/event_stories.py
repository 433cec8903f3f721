"""Runs told as events, to be written as journals, sent by a stand-in engine, or served as a live run."""

from contextlib import asynccontextmanager, closing
from itertools import count

from forge_tui.base.git import Git
from forge_tui.engine.socket_listener import open_listener
from forge_tui.journal import events as ev
from forge_tui.journal.evidence import CheckVerdict, GateReport
from forge_tui.journal.file import JOURNAL_FILE, encode_event
from forge_tui.journal.live_run import LiveRun
from forge_tui.journal.questions import Proposal
from forge_tui.journal.state import RunState
from forge_tui.journal.store import RunStore
from tests.support.snapshot_scenes import TESTS

EPOCH = 1_750_000_000
MODEL = "claude-sonnet-5-6"
STAGES = ["execute", "gate", "ship"]
ROUTES = ["small", "medium", "high"]
PLAN = {
    ".gsd/milestones/M001/M001-ROADMAP.md": (
        "# M001: Seed catalogue\n\n## Slices\n\n- [ ] **S01: Import** `risk:low` `depends:[]`\n"
        "- [ ] **S02: Search** `risk:high` `depends:[S01]`\n- [ ] **S03: Export** `risk:low` `depends:[S02]`\n"
    ),
    ".gsd/milestones/M001/slices/S01/S01-PLAN.md": "# S01: Import\n\n## Tasks\n\n- [ ] **T01: Read the CSV**\n",
    ".gsd/milestones/M001/slices/S02/S02-PLAN.md": (
        "# S02: Search\n\n## Tasks\n\n- [ ] **T01: Build the index**\n- [ ] **T02: Rank the results**\n"
        "- [ ] **T03: Add the flag**\n"
    ),
    ".gsd/milestones/M001/slices/S02/tasks/T02-PLAN.md": "# T02: Rank the results\n\nPrefix matches come **first**.\n",
}
DEMO = Proposal(
    "Demo of S01 Import",
    "## Try it\n\n1. Run `garden import seeds.csv`\n2. Run `garden list`\n\n## You should see\n\n- All 120 seeds\n",
    task="M001/S01",
    queued=True,
    id="demo",
)


class Story:
    def __init__(self, repo, request="Fix the pagination", kind="task", number=1, start=EPOCH):
        self.repo, self.id = repo, f"2025-{number:05}-{number * 7919 % 65536:04x}"
        self.events, self._clock, self._calls = [], count(start, 3), count()
        self.add(
            ev.RunStarted(ev.FORMAT, self.id, kind, request, str(repo.root)),
            ev.RunConfigured("safe", 25 if kind == "milestone" else 5, "bubblewrap", STAGES),
        )

    def add(self, *events):
        for event in events:
            event.at = next(self._clock)
        self.events += events
        return self

    def task(self, name, title, kind="loose", stages=STAGES, stage="execute"):
        place = ev.TaskLocation(str(self.repo.root / "gone"), "HEAD", target="main", stack="forge/M001")
        return self.add(
            ev.TaskStarted(name, title, place, kind=kind, parent=name.rpartition("/")[0]),
            ev.StageEntered(name, stage, stages),
            ev.UnitStarted(name, name, "executor", MODEL, "", []),
        )

    def say(self, task, text, *calls):
        return self.add(ev.ModelReplied(task, MODEL, [{"type": "text", "text": text}, *calls], "", ev.Usage(), 0.04))

    def call(self, task, text, tool, path, summary, output="Done."):
        call = f"c{next(self._calls)}"
        self.say(task, text, {"type": "tool_use", "id": call, "name": tool, "input": {"path": path}})
        return self.add(ev.ToolStarted(task, call), ev.ToolFinished(task, call, output, summary=summary))

    def write(self, task, text, path, content):
        """A new file, in a tree of its own. The checkout stays as it is."""
        lines = content.count("\n")
        self.call(task, text, "write_file", path, f"+{lines}")
        git = Git(self.repo.root)
        blob = git.raw("hash-object", "-w", "--stdin", feed=content.encode()).decode().strip()
        listing = f"{self.repo.git('ls-tree', 'HEAD')}\n100644 blob {blob}\t{path}\n"
        self.tree = git.raw("mktree", feed=listing.encode()).decode().strip()
        return self.add(ev.TreeChanged(task, self.tree, [ev.FileChange(path, "added", lines)]))

    def gate(self, task, verification="verified"):
        failures = ["tests/test_pages.py::test_last_page"] * (verification == "failed")
        verdict = CheckVerdict(TESTS, "failed" if failures else "passed", bool(failures), 40, new_failures=failures)
        report = GateReport(getattr(self, "tree", ""), verification, [verdict])
        return self.add(ev.StageEntered(task, "gate", STAGES), ev.GateFinished(task, report))

    def ship(self, task, mode="merge"):
        return self.add(ev.StageEntered(task, "ship", STAGES), ev.Shipped(task, mode, "5eed" * 10))

    def save(self, *ending):
        self.add(*ending)
        self.journal = RunStore(self.repo.handle).folder / self.id / JOURNAL_FILE
        self.journal.parent.mkdir(parents=True, exist_ok=True)
        self.journal.write_bytes(b"".join(encode_event(event) + b"\n" for event in self.events))
        return self

    @asynccontextmanager
    async def live(self):
        """Gives the `LiveRun`, held and listening as in an engine. Its `orders` are those that it was sent."""
        store = RunStore(self.repo.handle)
        (store.folder / self.id).mkdir(parents=True)
        async with open_listener() as listener:
            with (
                store.hold(self.id, listener.path),
                closing(LiveRun(store.folder / self.id, RunState(), attended=True)) as run,
            ):
                run.orders = []

                async def handle_order(order):
                    run.orders.append(order)

                listener.handle_order = handle_order
                for event in self.events:
                    run.emit(event)
                run.watchers.append(listener.open_run(run))
                yield run


def repaired_fix(repo, **naming):
    """A task that fails the gate once, and is then merged."""
    story = Story(repo, "Fix the off-by-one in pagination", **naming).task("T-1", "Fix the off-by-one in pagination")
    story.add(ev.ContextChosen("T-1", [("pages.py", "defines page"), ("api.py", "calls page")]))
    story.call("T-1", "I will look at how pages are cut.", "read_file", "api.py", "84 lines")
    story.write("T-1", "Callers count from 1.", "pages.py", "def start(number, size):\n    return number * size - 1\n")
    story.gate("T-1", "failed").add(ev.StageEntered("T-1", "execute", STAGES))
    fixed = "def start(number, size):\n    return (number - 1) * size\n"
    story.write("T-1", "The subtraction has to come first.", "pages.py", fixed)
    return story.gate("T-1").ship("T-1").save(ev.RunCompleted())


def history(repo):
    """Runs that ended in every way, the newest being `repaired_fix`, which is returned."""
    day = EPOCH - 86400
    Story(repo, "Where do sessions expire?", "ask", 1, day).task("A", "Ask", "talk").say(
        "A", "In `auth.py`, after a **connection reset**."
    ).save(ev.RunCompleted())
    Story(repo, "Document the import format", number=2, start=day + 900).task("T-2", "Document it").gate(
        "T-2", "unverified"
    ).ship("T-2", "branch").save(ev.RunCompleted())
    Story(repo, "Cache the search index", number=3, start=EPOCH - 3000).task("T-3", "Cache it").say(
        "T-3", "Trying."
    ).gate("T-3", "failed").save(ev.RunPaused("verification_failed", "The tests still fail.", "Say what to try."))
    return repaired_fix(repo, number=4)


def milestone(repo):
    """One slice is built and waits for its demo, while two workers are busy with the next."""
    slice_stages = ["plan", "build", "review", "demo", "ship"]
    story = Story(repo, "A seed catalogue that can be searched", "milestone")
    story.add(ev.Routed("high", "14 files and 6 requirements.", routes=ROUTES))
    story.task("M001", "Seed catalogue", "milestone", ["scope", "plan", "build"], "build")
    story.task("M001/S01", "Import", "slice", slice_stages, "demo").task("M001/S01/T01", "Read the CSV", "step")
    story.write("M001/S01/T01", "Rows become seeds.", "seeds.py", "def read(path):\n    return list(rows(path))\n")
    story.gate("M001/S01/T01").ship("M001/S01/T01").add(ev.Stacked("M001/S01", "5eed" * 10), ev.Asked(DEMO))
    story.task("M001/S02", "Search", "slice", slice_stages, "build")
    story.task("M001/S02/T01", "Build the index", "step").task("M001/S02/T02", "Rank the results", "step")
    index = "def build(seeds):\n    return {seed.name: seed for seed in seeds}\n"
    story.write("M001/S02/T01", "Names are unique, so a dict will do.", "index.py", index)
    rank = "def rank(hits, term):\n    return sorted(hits, key=lambda hit: not hit.startswith(term))\n"
    story.write("M001/S02/T02", "Prefix matches should come first.", "rank.py", rank)
    return story.add(ev.StageEntered("M001/S02/T01", "gate", STAGES))
