"""What a run has to do with the repository's site. In between its start and its end, `pr` is the same as `branch`.

Most runs have nothing to do with it, so the other modules, and the HTTP client with them, are imported when needed.
"""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from msgspec import structs

from forge_tui.base.git import Repo
from forge_tui.base.threads import in_thread
from forge_tui.journal import events as ev
from forge_tui.journal.live_run import LiveRun
from forge_tui.journal.orders import StartRun
from forge_tui.pipeline.setup import RunSetup
from forge_tui.prefs.schema import Shipping
from forge_tui.prefs.trust import prefs_in_force

_LINK = re.compile(
    r"\s*(?P<project>https?://\S+?)(?:/-)?/(?P<kind>issues|work_items|pulls?|merge_requests)/(?P<number>\d{1,12})"
    r"(?:[/?#]\S*)?(?:\s+(?P<words>.*))?",
    re.DOTALL,
)


async def prepare_order(repo: Repo, order: StartRun) -> StartRun:
    """Returns the order as it will be recorded.

    It raises for whatever would keep its pull request from being opened.
    """
    if order.kind in ("chat", "ask", "review") or order.options.demo or order.options.until == "routed":
        return order
    shipping, options = await in_thread(shipping_prefs, repo.root, order.options), order.options
    if options.ship == "pr" or (shipping.pull_request and not options.ship):
        order = structs.replace(order, options=structs.replace(options, ship="pr", from_edits=None))
    link = _LINK.fullmatch(order.request)
    if link and link["words"] and order.options.ship != "pr" and not await in_thread(_is_on_a_remote, repo, link):
        link = None
    if not link and order.options.ship != "pr":
        return order
    from forge_tui.pipeline.shipping.pull_requests.preparation import prepare_from_host

    return await prepare_from_host(repo, shipping.remote, order, link)


@asynccontextmanager
async def pull_request_delivery(run: LiveRun, setup: RunSetup, *, resumed: bool) -> AsyncIterator[None]:
    """Wraps a run's work, and delivers its pull request afterwards.

    A new run has been checked already, before it was recorded.
    """
    options = run.state.options
    for note in options.draft.notes if options.draft else ():
        run.notice_once(note)
    for risk in options.draft.risks if options.draft else ():
        run.note_risk(risk)
    if options.ship != "pr":
        yield
        return
    from forge_tui.pipeline.shipping.pull_requests.delivery import check_can_deliver, deliver_pull_request

    if resumed:
        await check_can_deliver(run.state, setup)
    yield
    if not run.state.is_talk:  # The request may have turned out to be a question.
        await deliver_pull_request(run, setup)


def shipping_prefs(root: Path, options: ev.Options) -> Shipping:
    return prefs_in_force(root, trust=bool(options.trust)).prefs.shipping


def _is_on_a_remote(repo: Repo, link: re.Match[str]) -> bool:
    """Whether the link is to a project that is one of the repository's remotes.

    A request may well begin with a link to some other project's issue. That needs no token.
    """
    name = "/".join(link["project"].lower().split("/")[-2:])
    return name in repo.git.answer("config", "--get-regexp", r"^remote\..*\.url$").lower()
