"""Commits what passed, and takes it where it was asked to go."""

from forge_tui.base.errors import Pause
from forge_tui.base.threads import in_thread
from forge_tui.gsd.stores.records import write_records
from forge_tui.pipeline.hooks import run_hook
from forge_tui.pipeline.job import Job
from forge_tui.pipeline.offer import cautions, choose_mode
from forge_tui.pipeline.records import message_of, records_of
from forge_tui.runs import events as ev
from forge_tui.runs.evidence import GateReport
from forge_tui.workspace import checkout
from forge_tui.workspace.commit import make_commit
from forge_tui.workspace.trees import replay, with_files
from forge_tui.workspace.worktree import working_files_commit

_MOST_REPLAYS = 10


async def ship(job: Job) -> bool:
    task, report = job.task, job.task.report
    assert report, "A route always has the gate before this stage."
    job.enter("ship")
    if _accept_changed_tests(job, report):
        return False
    records = await in_thread(records_of, job, report)
    committed = await _commit(job, report, records)
    mode = committed and await choose_mode(job, report)
    if not committed or not mode:
        return False
    if mode != "branch":
        if not job.turn.is_locked:
            await job.turn.acquire()
        if not await (_merge if mode == "merge" else _apply)(job, committed):
            return False
    in_place = {path: text for path, text in records.items() if mode == "apply" or path in committed.kept_out}
    await in_thread(write_records, job.repo.root, in_place)
    job.run.emit(ev.Shipped(task.id, mode, committed.commit, _notes(job, mode, report)))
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


async def _commit(job: Job, report: GateReport, records: dict[str, str]) -> ev.Committed | None:
    """None if a hook sent the task back."""
    task, root = job.task, job.repo.root
    kept_out = await in_thread(checkout.uncommittable, job.repo, records)
    committed = task.committed
    # Once the commit has landed, its records look like anyone's files. A resumed run must not commit again.
    if not committed or (committed.kept_out != kept_out and not await _has_landed(job, committed)):
        file = job.worktree.home / "message" / "COMMIT_EDITMSG"
        file.parent.mkdir(exist_ok=True)
        file.write_text(message_of(job, report), encoding="utf-8")
        if complaint := await run_hook(job, "commit-msg", report.tree, file):
            advice = "The message is made of the `title` and the `summary` that you submit."
            job.repair(f"{complaint} {advice}", "The commit-msg hook rejects the message")
            return None
        carried = {path: text for path, text in records.items() if path not in kept_out}
        tree = await in_thread(with_files, root, report.tree, carried)
        commit = await in_thread(make_commit, root, tree, task.place.base, file.read_text(encoding="utf-8"))
        committed = ev.Committed(task.id, commit, report.tree, kept_out)
        job.run.emit(committed)
    await job.point_at(committed.commit)
    return committed


async def _has_landed(job: Job, committed: ev.Committed) -> bool:
    return await in_thread(checkout.contains, job.repo, job.task.place.target, committed.commit)


async def _merge(job: Job, committed: ev.Committed) -> bool:
    place = job.task.place
    if await _has_landed(job, committed):
        return True
    await in_thread(checkout.refuse_during_operation, job.repo.root)
    if await in_thread(checkout.fast_forward, job.repo, place.target, place.base, committed.commit):
        return True
    await _replay(job, committed, await in_thread(checkout.tip_of, job.repo, place.target))
    return False


async def _apply(job: Job, committed: ev.Committed) -> bool:
    repo, place = job.repo, job.task.place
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
        await in_thread(checkout.apply_change, repo, place.base, committed.tree)
        return True
    await _replay(job, committed, working)
    return False


async def _replay(job: Job, committed: ev.Committed, onto: str) -> None:
    """In the worktree, away from the user's checkout. The route then takes the new tree through the gate."""
    replays = job.unit.counts["rebase"]
    if replays >= _MOST_REPLAYS:
        raise job.stuck("merge_conflict", f"Your code moved {replays} times while the change was being shipped.")
    merged = await in_thread(replay, job.repo.git, job.task.place.base, committed.tree, onto)
    # Only someone who is there can take a tree that was not checked.
    unchecked = job.run.attended and not merged.conflicts and replays >= job.setup.route.regates
    job.run.emit(ev.TaskRebased(job.task.id, onto, merged.tree, merged.conflicts, unchecked))
    await job.settle_rebase()


def _notes(job: Job, mode: ev.ShipMode, report: GateReport) -> list[str]:
    task = job.task
    notes = cautions(task)
    if install := job.environment.needed_install(task.place.base, report.tree):
        notes.append(f"The dependencies changed. In your checkout, run: {install}")
    if mode == "branch" and task.place.from_edits:
        notes.append("Below the task's commit, the branch has one with your uncommitted edits.")
    return notes
