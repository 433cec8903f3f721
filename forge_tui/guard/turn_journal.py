"""A guarded turn as a run, so that it is listed, shown and counted with the others. Calls block."""

from contextlib import closing, suppress

from forge_tui.base.git import Repo
from forge_tui.base.text import one_line
from forge_tui.guard.agents import AGENT_HOSTS, HookCall, HookReply
from forge_tui.guard.turn import Turn
from forge_tui.journal import events as ev
from forge_tui.journal.live_run import LiveRun
from forge_tui.journal.state import RunState
from forge_tui.journal.store import RunStore
from forge_tui.prove.result import ProveResult
from forge_tui.prove.subject import Subject

_TASK = "turn"


def record_stop(
    repo: Repo, turn: Turn, call: HookCall, subject: Subject | None, result: ProveResult | None, reply: HookReply
) -> str:
    """Adds a stop to the turn's run, and returns the run's id. A journal that cannot be written changes no verdict."""
    store, run_id, title = RunStore(repo), turn.run_id, AGENT_HOSTS[call.host].title
    events: list[ev.Event] = []
    with suppress(OSError):
        if not (run_id and store.stamp(run_id)):
            run_id, request = store.create(), turn.prompt.strip() or f"A turn of {title}"
            place = ev.TaskLocation(str(repo.root), turn.base, target=repo.git.current_branch())
            events.append(ev.RunStarted(ev.FORMAT, run_id, "guard", request, str(repo.root)))
            events.append(ev.TaskStarted(_TASK, one_line(request, 80), place, kind="talk"))
        events.append(ev.Noticed(f"{title} stopped. {one_line(call.last_message, 2000)}".strip()))
        if subject:
            events.append(ev.TreeChanged(_TASK, subject.tree, subject.files))
        if result:
            events.append(ev.GateFinished(_TASK, result.evidence))
        if reply.to_agent:
            events.append(ev.Noticed(f"The guard sent {title} back.", "warn"))
        elif reply.is_alarm:
            events.append(ev.Noticed(reply.to_person.partition("\n")[0], "bad"))
        state = store.load(run_id) if run_id == turn.run_id else RunState(id=run_id, root=str(repo.root))
        with closing(LiveRun(store.folder / run_id, state, attended=False)) as run:
            for event in [*events, ev.RunCompleted()]:
                run.emit(event)
    return run_id
