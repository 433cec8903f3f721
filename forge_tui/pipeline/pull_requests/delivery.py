"""When the run's work is on its branch: pushing it, and opening or updating its one draft."""

import shlex
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from forge_tui.base.errors import ForgeError, Pause
from forge_tui.base.git import Repo
from forge_tui.base.next_step import NextStep
from forge_tui.base.threads import in_thread
from forge_tui.hosts.api import HostError
from forge_tui.hosts.connect import connected
from forge_tui.hosts.host import Host, Pull
from forge_tui.hosts.markup import inert
from forge_tui.hosts.remote import Diverged, Remote
from forge_tui.pipeline.pull_requests.blocks import subject, with_block
from forge_tui.pipeline.pull_requests.description import Delivered, describe
from forge_tui.pipeline.pull_requests.pre_push import push_with_hook
from forge_tui.pipeline.pull_requests.preparing import check_can_push
from forge_tui.pipeline.setup import Setup
from forge_tui.runs import events as ev
from forge_tui.runs.live import LiveRun
from forge_tui.runs.state import RunState, Task


@asynccontextmanager
async def _reaching(state: RunState, setup: Setup) -> AsyncIterator[tuple[Host, Remote]]:
    try:
        async with connected(setup.repo, setup.prefs.shipping.remote) as both:
            yield both
    except Pause:
        raise
    except ForgeError as error:
        finish = f"{error.next_step} The branch is intact; to finish: {NextStep('resume', state.id)}".strip()
        raise Pause("environment", error.message, finish) from None


async def check_again(state: RunState, setup: Setup) -> None:
    if any(task.place.from_edits for task in state.deliverables):
        message = "This run began from your uncommitted edits, and a pull request would publish them."
        raise Pause("environment", message, f"Run `{NextStep('resume', state.id)} --ship branch`.")
    async with _reaching(state, setup) as (host, remote):
        await check_can_push(setup.repo, await host.project(), remote)


async def deliver(run: LiveRun, setup: Setup) -> None:
    """Every step finds what is there already, so after a crash it is simply taken again."""
    state, repo, owner = run.state, setup.repo, _owner(run.state)
    branch = owner.place.stack or owner.place.branch if owner else ""
    delivered = await in_thread(_delivered, repo, state)
    tip = await in_thread(repo.git.resolve, f"refs/heads/{branch}")
    if not (owner and tip and (delivered or any(done.commit and done.branch == branch for done in state.published))):
        run.notice_once("No finished work is waiting on this run's branch, so nothing was pushed.")
        return
    draft = state.options.draft or ev.Draft(subject(owner.place.target, state.request))
    head = draft.head or branch
    milestones = [subject(task.id) for task in state.tasks.values() if task.kind == "milestone"]
    block = (state.id, [draft.about, *milestones], draft.heard, describe(state, delivered))
    title = inert(delivered[0].subject if owner.kind == "loose" else owner.title)
    async with _reaching(state, setup) as (host, remote):
        try:
            await push_with_hook(run, setup, remote, tip, f"refs/heads/{head}")
        except Diverged as error:
            catch_up = f"git switch {shlex.quote(branch)} && git pull --no-rebase {shlex.join([remote.name, head])}"
            finish = f"Take them in and finish with: {catch_up} && {NextStep('resume', state.id)}"
            raise Pause("merge_conflict", error.message, finish) from None
        if pull := await _open_pull(host, head):
            pull = await host.describe(pull.number, with_block(pull.body, *block))
        else:
            base = owner.place.target or (await host.project()).default_branch
            pull = await _open_draft(host, head, base, title, with_block("", *block))
    run.emit(ev.PullRequested(pull.url, pull.number, head, tip))


async def _open_pull(host: Host, head: str) -> Pull | None:
    async for pull in host.open_pulls():
        if pull.head == head:
            return pull
    return None


async def _open_draft(host: Host, head: str, base: str, title: str, body: str) -> Pull:
    try:
        return await host.open_draft(head, base, title, body)
    except HostError:
        # It may have been opened although the answer was lost.
        if pull := await _open_pull(host, head):
            return pull
        raise


def _owner(state: RunState) -> Task | None:
    """The task whose branch has all of the run's work."""
    milestones = (task for task in state.tasks.values() if task.kind == "milestone")
    return next(milestones, None) or next(iter(state.deliverables), None)


def _delivered(repo: Repo, state: RunState) -> list[Delivered]:
    shipped = [(task, task.shipped) for task in state.deliverables if task.shipped and task.shipped.mode == "branch"]
    delivered = []
    for task, event in sorted(shipped, key=lambda pair: pair[1].at):
        message = repo.git.message_of(event.commit)
        title, _, body = message.rpartition("\nForge-Run:")[0].partition("\n")
        delivered.append(Delivered(task, event.commit, title or task.title, body))
    return delivered
