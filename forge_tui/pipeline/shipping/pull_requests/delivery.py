"""Pushes a run's branch, and opens or updates its one draft pull request."""

import shlex
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from forge_tui.base.errors import ForgeError, Pause
from forge_tui.base.git import Repo
from forge_tui.base.next_step import NextStep
from forge_tui.base.threads import in_thread
from forge_tui.hosts.api import HostError
from forge_tui.hosts.connect import connect_to_host
from forge_tui.hosts.escaping import escape_references
from forge_tui.hosts.host import Host, PullRequest
from forge_tui.hosts.remote import BranchDiverged, GitRemote
from forge_tui.journal import events as ev
from forge_tui.journal.live_run import LiveRun
from forge_tui.journal.state import RunState, TaskState
from forge_tui.pipeline.execution.submissions import submitted_result
from forge_tui.pipeline.setup import RunSetup
from forge_tui.pipeline.shipping.pull_requests.description import DeliveredTask, describe_run
from forge_tui.pipeline.shipping.pull_requests.pre_push import push_with_hook
from forge_tui.pipeline.shipping.pull_requests.preparation import check_can_push
from forge_tui.pipeline.shipping.pull_requests.run_sections import subject_key, with_run_section


@asynccontextmanager
async def _connect_to_host(state: RunState, setup: RunSetup) -> AsyncIterator[tuple[Host, GitRemote]]:
    try:
        async with connect_to_host(setup.repo, setup.prefs.shipping.remote) as both:
            yield both
    except Pause:
        raise
    except ForgeError as error:
        finish = f"{error.next_step} The branch is intact; to finish: {NextStep('resume', state.id)}".strip()
        raise Pause("environment", error.message, finish) from None


async def check_can_deliver(state: RunState, setup: RunSetup) -> None:
    if any(task.place.from_edits for task in state.deliverables):
        message = "This run began from your uncommitted edits, and a pull request would publish them."
        raise Pause("environment", message, f"Run `{NextStep('resume', state.id)} --ship branch`.")
    async with _connect_to_host(state, setup) as (host, remote):
        await check_can_push(setup.repo, await host.project(), remote)


async def deliver_pull_request(run: LiveRun, setup: RunSetup) -> None:
    """Pushes the finished work and describes it in a draft.

    Every step finds what is there already, so after a crash it is simply taken again.
    """
    state, repo, owner = run.state, setup.repo, _owner(run.state)
    branch = owner.place.stack or owner.place.branch if owner else ""
    delivered = await in_thread(_delivered, repo, state)
    tip = await in_thread(repo.git.resolve, f"refs/heads/{branch}")
    if not (owner and tip and (delivered or any(done.commit and done.branch == branch for done in state.published))):
        run.notice_once("No finished work is waiting on this run's branch, so nothing was pushed.")
        return
    draft = state.options.draft or ev.PullRequestContext(subject_key(owner.place.target, state.request))
    head = draft.head or branch
    milestones = [subject_key(task.id) for task in state.tasks.values() if task.kind == "milestone"]
    block = (state.id, [draft.about, *milestones], draft.heard, describe_run(state, delivered))
    title = escape_references(delivered[0].subject if owner.kind == "loose" else owner.title)
    async with _connect_to_host(state, setup) as (host, remote):
        try:
            await push_with_hook(run, setup, remote, tip, f"refs/heads/{head}")
        except BranchDiverged as error:
            catch_up = f"git switch {shlex.quote(branch)} && git pull --no-rebase {shlex.join([remote.name, head])}"
            finish = f"Take them in and finish with: {catch_up} && {NextStep('resume', state.id)}"
            raise Pause("merge_conflict", error.message, finish) from None
        if pull := await _open_pull(host, head):
            pull = await host.describe(pull.number, with_run_section(pull.body, *block))
        else:
            base = owner.place.target or (await host.project()).default_branch
            pull = await _open_draft(host, head, base, title, with_run_section("", *block))
    run.emit(ev.PullRequested(pull.url, pull.number, head, tip))


async def _open_pull(host: Host, head: str) -> PullRequest | None:
    async for pull in host.open_pulls():
        if pull.head == head:
            return pull
    return None


async def _open_draft(host: Host, head: str, base: str, title: str, body: str) -> PullRequest:
    try:
        return await host.open_draft(head, base, title, body)
    except HostError:
        # It may have been opened although the answer was lost.
        if pull := await _open_pull(host, head):
            return pull
        raise


def _owner(state: RunState) -> TaskState | None:
    """Returns the task whose branch has all of the run's work."""
    milestones = (task for task in state.tasks.values() if task.kind == "milestone")
    return next(milestones, None) or next(iter(state.deliverables), None)


def _delivered(repo: Repo, state: RunState) -> list[DeliveredTask]:
    shipped = [(task, task.shipped) for task in state.deliverables if task.shipped and task.shipped.mode == "branch"]
    delivered = []
    for task, event in sorted(shipped, key=lambda pair: pair[1].at):
        message = repo.git.message_of(event.commit)
        title, _, body = message.rpartition("\nForge-Run:")[0].partition("\n")
        body = body.strip() or escape_references(submitted_result(state, task).summary)
        delivered.append(DeliveredTask(task, event.commit, title or task.title, body))
    return delivered
