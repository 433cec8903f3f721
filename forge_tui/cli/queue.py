"""`queue run`: works through the queue, several items at a time, and reports on each."""

from pathlib import Path

from msgspec import structs

from forge_tui.base.display.styled_lines import Span, paragraph
from forge_tui.base.git import find_repo
from forge_tui.base.text import count
from forge_tui.batch.queue_runner import QueueRunner
from forge_tui.cli.long_running import parse_whole_number, print_status, run_until_signal
from forge_tui.commands.handlers.planning.queue import entry_data, entry_lines, headline
from forge_tui.commands.orders import run_options
from forge_tui.commands.spec import CommandReport
from forge_tui.engine.lifecycle import survive_hangup
from forge_tui.git.commit import check_can_commit
from forge_tui.git.worktree import head_commit
from forge_tui.history.queue import QueueEntry
from forge_tui.pipeline.model_selection import check_providers
from forge_tui.pipeline.setup import load_setup
from forge_tui.plain.output import print_error, print_lines
from forge_tui.present.result import exit_code
from forge_tui.providers.pool import ProviderPool

_DEFAULT_BUDGET = 10.0
_DEFAULT_JOBS = 3
_UNFINISHED = 3


def run(folder: Path, budget: float | None, jobs: str | None, **arguments: object) -> CommandReport:
    at_a_time, budget = parse_whole_number("--jobs", jobs) or _DEFAULT_JOBS, budget or _DEFAULT_BUDGET
    options, model = structs.replace(run_options(arguments), headless=True), ProviderPool()
    setup = load_setup(find_repo(folder), options)

    def tell(entry: QueueEntry) -> None:
        print_lines([[*headline(entry), Span(f" · {_spend(queue)}", "muted")]], to_stderr=True)

    async def work() -> None:
        try:
            await queue.run(at_a_time)
        finally:
            await model.close()

    queue = QueueRunner(setup, model, options, budget, tell)
    if queue.entries:
        head_commit(setup.repo)
        check_can_commit(setup.repo)
        check_providers(model, setup, can_ask=False)
        items = count(len(queue.entries), "item")
        print_status(
            f"{items} to go, {at_a_time} at a time, up to ${budget:g} in all. Ctrl+C stops; running again carries on."
        )
        survive_hangup()
        run_until_signal(work())
    if queue.halt:
        print_error(queue.halt)
    return _report_on(queue)


def _report_on(queue: QueueRunner) -> CommandReport:
    entries = list(queue.entries.values())
    codes = [exit_code(entry.run) if entry.run and _is_finished(entry) else _UNFINISHED for entry in entries]
    finished = [entry for entry in entries if _is_finished(entry)]
    ending = f"{len(finished)} of {count(len(entries), 'item')} finished · {_spend(queue)}"
    lines = [line for entry in entries for line in ([], *entry_lines(entry))]
    lines += [[], *paragraph(ending, "title")] if entries else paragraph("Nothing is ready. See `forge-tui queue`.")
    if queue.batch_budget.is_empty and any(entry.is_ready for entry in entries):
        lines += paragraph("The budget is spent. `forge-tui queue run` carries on with a new one.", "warn")
    data = {
        "items": list(map(entry_data, entries)),
        "budget_usd": queue.batch_budget.budget,
        "spent_usd": round(queue.batch_budget.spent, 6),
        "error": str(queue.halt) if queue.halt else None,
    }
    return CommandReport(lines, data, _UNFINISHED if _UNFINISHED in codes else max(codes, default=0))


def _is_finished(entry: QueueEntry) -> bool:
    return entry.standing in ("on_branch", "done")


def _spend(queue: QueueRunner) -> str:
    return f"${max(queue.batch_budget.spent, 0):.2f} of ${queue.batch_budget.budget:g}"
