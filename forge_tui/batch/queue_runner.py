"""Working through the queue. Each item has a run and an engine of its own, to which a cockpit can attach."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from msgspec import structs

from forge_tui.agent.limits import LoopTerms
from forge_tui.base.errors import ForgeError
from forge_tui.base.threads import in_thread
from forge_tui.batch.pool import BatchBudget, MeteredModel, ProviderDown, RunPool
from forge_tui.engine.lifecycle import listening_engine
from forge_tui.gsd.backlog import BacklogItem, find_item
from forge_tui.history.queue import QueueEntry, entry_of, read_queue, set_aside
from forge_tui.journal import events as ev
from forge_tui.journal.live_run import EventWatcher, LiveRun
from forge_tui.journal.orders import ResumeRun, StartRun
from forge_tui.pipeline.setup import RunSetup
from forge_tui.providers import Provider


class QueueRunner(RunPool):
    """Runs every ready item of the backlog queue.

    `tell` is called as each item is taken up, and again when its run stops. Making one reads files.
    """

    def __init__(
        self, setup: RunSetup, model: Provider, options: ev.Options, budget: float, tell: Callable[[QueueEntry], None]
    ) -> None:
        super().__init__(BatchBudget(budget, setup.contracts.load("loop", LoopTerms).terms.unpriced_tokens_per_usd))
        self._repo, self._model, self._options, self._tell = setup.repo, model, options, tell
        ready = [entry for entry in read_queue(self._repo) if entry.is_ready]
        # What has been paid for in part comes first.
        self.entries = {entry.item.id: entry for entry in sorted(ready, key=lambda entry: not entry.run)}

    async def run(self, jobs: int) -> None:
        await self.run_all([partial(self._take, entry.item) for entry in self.entries.values()], jobs)

    async def _take(self, item: BacklogItem) -> None:
        entry = await in_thread(self._look_again, item)
        if not entry or not entry.is_ready:  # Another process has it, or it was dropped in the meantime.
            del self.entries[item.id]
            return
        try:
            await self._drive(entry)
        except ProviderDown:
            raise
        except ForgeError as refusal:
            now = await in_thread(entry_of, self._repo, item)
            if now.standing != entry.standing:
                del self.entries[item.id]
            else:
                self._note(QueueEntry(item, "blocked", now.run, "environment", refusal.message, refusal.next_step))
        finally:
            if item.id in self.batch_budget.open_runs:
                self.batch_budget.settle(item.id)
                self._note(await in_thread(entry_of, self._repo, entry.item))

    def _look_again(self, item: BacklogItem) -> QueueEntry | None:
        with suppress(ForgeError):
            item = find_item(self._repo.root, item.id)
            if item.status != "dropped":
                return entry_of(self._repo, item)
        return None

    async def _drive(self, entry: QueueEntry) -> None:
        item, batch_budget = entry.item, self.batch_budget

        def watch(run: LiveRun) -> EventWatcher:
            if item.id in batch_budget.open_runs:
                batch_budget.settle(item.id)
            else:
                self._note(QueueEntry(item, "doing", run.state))
            batch_budget.settled -= batch_budget.charge_for(run.state)  # An earlier budget paid for that.
            batch_budget.open_runs[item.id] = run.state
            run.spending.shared = model
            return lambda _event, _line: None

        model = MeteredModel(self._model, batch_budget, lambda: set_aside(self._repo, batch_budget.open_runs[item.id]))
        async with listening_engine(self._repo.root, attended=False, watch=watch, model=model) as (engine, _):
            await model.drive(engine, self._order_for(entry))

    def _order_for(self, entry: QueueEntry) -> StartRun | ResumeRun:
        if entry.run:
            return ResumeRun(entry.run.id, options=structs.replace(self._options, route=entry.item.route or None))
        return StartRun("task", entry.item.id, structs.replace(self._options, item=entry.item.id))

    def _note(self, entry: QueueEntry) -> None:
        self.entries[entry.item.id] = entry
        self._tell(entry)
