"""What the runs of a repository cost, and how smoothly they went."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable

from msgspec import Struct, structs

from forge_tui.history.index import CONVERSATION_KINDS, PastRun, RunCache
from forge_tui.journal import events as ev
from forge_tui.journal.state import TaskState
from forge_tui.journal.store import RunStore

_SLOT_SECONDS = 900  # Every time zone's day begins on a quarter of an hour, so the index holds in all of them.


class UsageTotals(Struct):
    cost_usd: float = 0
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    unpriced_tokens: int = 0  # Those of the above that `cost_usd` leaves out.

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens + self.cache_read_tokens + self.cache_write_tokens


class GuardStats(Struct):
    """Numbers of other agents' turns that changed files."""

    turns: int = 0
    failing: int = 0  # The agent stopped while a check failed.
    weakened: int = 0  # It stopped with a test weakened.
    doubted: int = 0  # It changed what a test expects, or did something suspicious.
    mended: int = 0  # It was caught failing or weakening, and put that right.


class RunStats(Struct):
    runs: int
    total: UsageTotals
    by_day: dict[str, UsageTotals]
    by_model: dict[str, UsageTotals]
    by_role: dict[str, UsageTotals]
    cache_hit_rate: float | None  # Of all the tokens that were sent.
    gated_tasks: int
    first_time_passes: int
    review_rounds: int
    interventions: dict[str, int]
    guard: GuardStats


class _Row(Struct, array_like=True):
    at: float
    model: str
    role: str
    spending: UsageTotals


class _Tally(Struct, array_like=True):
    rows: list[_Row]
    first_gates: list[bool]
    review_rounds: int
    interventions: dict[str, int]
    guard: GuardStats | None = None


def gather_stats(store: RunStore) -> RunStats:
    tallies = TALLIES.of(store).values()
    rows = [row for tally in tallies for row in tally.rows]
    total = _sum([row.spending for row in rows])
    sent = total.tokens - total.output_tokens
    gates = [passed for tally in tallies for passed in tally.first_gates]
    interventions: Counter[str] = Counter()
    for tally in tallies:
        interventions.update(tally.interventions)
    return RunStats(
        runs=len(tallies),
        total=total,
        by_day=_grouped(rows, lambda row: time.strftime("%Y-%m-%d", time.localtime(row.at))),
        by_model=_grouped(rows, lambda row: row.model),
        by_role=_grouped(rows, lambda row: row.role),
        cache_hit_rate=total.cache_read_tokens / sent if sent else None,
        gated_tasks=len(gates),
        first_time_passes=gates.count(True),
        review_rounds=sum(tally.review_rounds for tally in tallies),
        interventions=dict(interventions.most_common()),
        guard=_guard_totals([tally.guard for tally in tallies if tally.guard]),
    )


def _guard_totals(turns: list[GuardStats]) -> GuardStats:
    return GuardStats(*map(sum, zip(*map(structs.astuple, turns), strict=True)))


def _guarded_turn(task: TaskState) -> GuardStats:
    turn = GuardStats(turns=1)
    if any(verdict.blocks for report in task.gates for verdict in report.checks):
        turn.failing = 1
    if any(test.blocks for report in task.gates for test in report.weakened):
        turn.weakened = 1
    if any(report.awaiting for report in task.gates):
        turn.doubted = 1
    is_put_back = task.changes and not task.changes.files
    if (turn.failing or turn.weakened) and (is_put_back or task.gates[-1].verification != "failed"):
        turn.mended = 1
    return turn


def _tally(run: PastRun) -> _Tally:
    if run.state.kind == "guard" and run.state.task:
        return _Tally([], [], 0, {}, _guarded_turn(run.state.task))
    roles = {name: unit.started.role for name, unit in run.state.units.items()}
    spent = defaultdict(list)
    for reply in run.events:
        if isinstance(reply, ev.ModelReplied):
            used = reply.usage
            unpriced = used.total if reply.cost is None else 0
            spending = UsageTotals(
                reply.cost or 0, 1, used.input, used.output, used.cache_read, used.cache_write, unpriced
            )
            spent[reply.at - reply.at % _SLOT_SECONDS, reply.model, roles.get(reply.unit, "")].append(spending)
    firsts = [task.gates[0].verification for task in run.state.tasks.values() if task.gates]
    return _Tally(
        [_Row(*key, _sum(parts)) for key, parts in spent.items()],
        [first != "failed" for first in firsts if first != "unverified"],  # With no checks there is nothing to pass.
        sum(1 for unit in run.state.units.values() if unit.started.reviews),
        dict(Counter(_interventions(run))),
    )


def _interventions(run: PastRun) -> list[str]:
    """Returns the kind of each time that a person stepped in.

    Talking is what a chat is for, so there it is not counted.
    """
    found, is_work = [], run.state.kind not in CONVERSATION_KINDS
    for event in run.events:
        match event:
            case ev.Answered():
                found.append("corrections" if event.answer.choice in ("reject", "revise", "edit") else "answers")
            case ev.Steered() if is_work:
                found.append("steers")
            case ev.RunResumed(by_request=True) if is_work:
                found.append("resumes")
            case ev.Undone():
                found.append("undos")
    return found


def _grouped(rows: list[_Row], key: Callable[[_Row], str]) -> dict[str, UsageTotals]:
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row.spending)
    return {name: _sum(groups[name]) for name in sorted(groups)}


def _sum(parts: list[UsageTotals]) -> UsageTotals:
    total = UsageTotals(*map(sum, zip(*map(structs.astuple, parts), strict=True)))
    total.cost_usd = round(total.cost_usd, 6)
    return total


TALLIES = RunCache("tallies", _Tally, _tally)
