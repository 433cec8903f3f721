"""Past runs, written straight into journals."""

from msgspec import structs

from forge_tui.journal import events as ev
from forge_tui.journal.evidence import Check, CheckVerdict, GateReport
from forge_tui.journal.file import JOURNAL_FILE, encode_event
from forge_tui.journal.store import RunStore

LONG_AGO = 1_700_000_000


def write_run(repo, request, *events, kind="task", at=LONG_AGO, place=None, ending=None):
    """Its task is `T-1`, and its unit `u`. Events that have no time of their own come a second apart."""
    store = RunStore(repo.handle)
    run_id = store.create()
    opening = [
        ev.RunStarted(ev.FORMAT, run_id, kind, request, str(repo.root)),
        ev.TaskStarted("T-1", request, place or ev.TaskLocation("/nowhere", "HEAD", target="main")),
        unit("u", "executor"),
    ]
    append(repo, run_id, *opening, *events, ending or ev.RunCompleted(), at=at)
    return run_id


def append(repo, run_id, *events, at=LONG_AGO):
    with (RunStore(repo.handle).folder / run_id / JOURNAL_FILE).open("ab") as journal:
        for event in events:
            at = event.at or at + 1
            journal.write(encode_event(structs.replace(event, at=at)) + b"\n")


def unit(name, role):
    return ev.UnitStarted(name, "T-1", role, "big", "", [], reviews=role == "reviewer")


def reply(*blocks, unit="u", model="big", cost=0.5, **tokens):
    blocks = [{"type": "text", "text": block} if isinstance(block, str) else block for block in blocks]
    return ev.ModelReplied(unit, model, blocks, "end_turn", ev.Usage(**tokens), cost, seconds=0.5)


def command(text, output, call_id="c"):
    call = {"type": "tool_use", "id": call_id, "name": "run_command", "input": {"command": text}}
    return reply(call), ev.ToolStarted("u", call_id), ev.ToolFinished("u", call_id, output)


def gate(verification):
    verdict = CheckVerdict(Check("tests", "pytest"), "passed", passed=3)
    return ev.GateFinished("T-1", GateReport("tree", verification, [verdict]))
