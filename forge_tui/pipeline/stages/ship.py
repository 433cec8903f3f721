"""Takes what passed to where it was asked to go."""

from forge_tui.base.errors import Pause
from forge_tui.base.threads import in_thread
from forge_tui.gsd.stores.records import write_records
from forge_tui.pipeline.job import Job
from forge_tui.pipeline.landing import commit, has_landed, merge_into, replay_onto, report_of
from forge_tui.pipeline.offer import cautions, choose_mode
from forge_tui.pipeline.records import Amendments, amendments_of, as_in_checkout
from forge_tui.runs import events as ev
from forge_tui.runs.evidence import GateReport
from forge_tui.workspace import checkout
from forge_tui.workspace.applying import apply_with_copies
from forge_tui.workspace.torn import mend
from forge_tui.workspace.trees import texts_in
from forge_tui.workspace.worktree import working_files_commit


async def run(job: Job) -> bool:
    task, report = job.task, await report_of(job)
    job.enter("ship")
    await in_thread(mend, job.repo)
    if _accept_changed_tests(job, report):
        return False
    amendments = await amendments_of(job, report)
    committed = await commit(job, report, amendments)
    mode = await choose_mode(job, report) if committed else None
    if not committed or not mode:
        return False
    if mode == "merge" and not await merge_into(job, task.place.target, committed, "target"):
        return False
    if mode == "apply" and not await _apply(job, committed):
        return False
    is_stacked = mode == "branch" and task.stacked and await has_landed(job, task.place.stack, committed)
    delivered = await in_thread(_deliver_records, job, mode, amendments, committed)
    notes = await in_thread(_notes, job, mode, report)
    job.run.emit(ev.Shipped(task.id, mode, committed.commit, notes, task.place.stack if is_stacked else "", delivered))
    return True


def _accept_changed_tests(job: Job, report: GateReport) -> bool:
    """To merge is to accept the changed tests that were shown. The gate then judges again, from what it has run."""
    task, decision = job.task, job.task.decision
    if not decision or decision.mode == "branch" or decision.report.tree != report.tree:
        return False
    shown = sorted({test.fingerprint for test in decision.report.weakened} - task.accepted)
    if shown:
        job.run.emit(ev.TestsAccepted(task.id, shown))
    return bool(shown)


async def _apply(job: Job, committed: ev.Committed) -> bool:
    repo, place = job.repo, job.task.place
    await job.take_turn(place.target)
    await in_thread(checkout.refuse_during_operation, repo.root)
    if place.target and await in_thread(repo.git.current_branch) != place.target:
        raise Pause(
            "environment",
            f"The task began on {place.target}, and your checkout is no longer on it.",
            "Switch back and resume, or resume with --ship branch.",
        )
    working = await in_thread(working_files_commit, repo)
    if await in_thread(checkout.holds_change, repo, working, place.base, committed.tree):
        return True
    if await in_thread(repo.git.succeeds, "diff-tree", "--quiet", place.base, working):
        record = await in_thread(apply_with_copies, repo, job.run.state.id, place.base, committed.tree)
        job.run.emit(ev.FilesChanged(job.task.id, record))
        return True
    await replay_onto(job, working, committed, "target")
    return False


def _deliver_records(job: Job, mode: ev.ShipMode, amendments: Amendments, committed: ev.Committed) -> list[str]:
    """Writes those that no commit brings, and returns all that the checkout now has."""
    in_place = list(amendments) if mode == "apply" else committed.kept_out
    # A new one is written as the commit has it, to the second, so that an undo knows it.
    new = [path for path in in_place if path not in committed.kept_out and not (job.repo.root / path).exists()]
    as_shipped = {path: text for path, text in texts_in(job.repo, committed.commit, new).items() if text}
    write_records(job.repo.root, as_in_checkout(job.repo, amendments, in_place) | as_shipped)
    arrived = mode == "merge" and job.repo.git.current_branch() == job.task.place.target
    delivered = list(amendments) if arrived else in_place
    return [path for path in delivered if path in job.run.state.records]


def _notes(job: Job, mode: ev.ShipMode, report: GateReport) -> list[str]:
    task = job.task
    notes = [] if task.decision else cautions(task)  # Whoever decided has seen them.
    if install := job.environment.needed_install(task.place.base, report.tree):
        notes.append(f"The dependencies changed. In your checkout, run: {install}")
    if mode == "branch" and task.stacked and task.committed and task.committed.commit != task.stacked.commit:
        notes.append(f"It has changed since it went onto {task.place.stack}, so later slices there lack that change.")
    if mode == "branch" and task.place.from_edits:
        notes.append("Below the task's commit, the branch has one with your uncommitted edits.")
    return notes
