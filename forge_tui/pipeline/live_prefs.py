"""Takes up prefs that change while a run is live."""

from msgspec import structs

from forge_tui.base.errors import ForgeError
from forge_tui.base.threads import in_thread
from forge_tui.journal import events as ev
from forge_tui.journal.live_run import LiveRun
from forge_tui.pipeline.routes import load_route
from forge_tui.pipeline.setup import RunSetup, load_setup, record_settings
from forge_tui.prefs.schema import Prefs
from forge_tui.prefs.stamp import PrefsStamp
from forge_tui.prefs.trust import untrusted_claims

# What these sections say is fixed for a task, or is held by something that lasts as long as the run is live.
_FIXED = ("verification", "sandbox", "worktree", "mcp", "hooks", "parallelism", "shipping")


async def current_setup(run: LiveRun, setup: RunSetup) -> RunSetup:
    """Returns the setup with the prefs as they are now. It keeps the earlier ones if the new ones cannot be used."""
    options, root = run.state.options, setup.repo.root
    if setup.stamp and setup.stamp.is_current() and setup.model == options.model:
        return setup
    setup = setup._replace(stamp=PrefsStamp(root), model=options.model)
    try:
        fresh = await in_thread(load_setup, setup.repo, options)
    except ForgeError as error:
        run.notice_once(f"This run keeps its earlier prefs. {error}")
        return setup
    # Even with --trust: an agent may have written the file, and nobody has seen it.
    is_less_trusted = fresh.claimed != setup.claimed or (fresh.untrusted and not setup.untrusted)
    claims = await in_thread(untrusted_claims, root) if is_less_trusted else None
    if claims:
        run.notice_once("This run keeps its earlier prefs, as the repository's have changed and are not trusted.")
        return setup
    changed = _changed_sections(setup.prefs, fresh.prefs)
    if at_once := [name for name in changed if name not in _FIXED]:
        run.emit(ev.Noticed(f"Now in effect: the change to {', '.join(at_once)}."))
    if later := [name for name in changed if name in _FIXED]:
        run.emit(ev.Noticed(f"Your new prefs for {', '.join(later)} take effect when you stop this run and resume it."))
    prefs = structs.replace(setup.prefs, **{name: getattr(fresh.prefs, name) for name in at_once})
    setup = setup._replace(prefs=prefs, claimed=fresh.claimed)
    if {"budget", "permissions"} & set(at_once):
        routed = None if run.state.is_talk else run.state.route
        record_settings(run, setup, load_route(setup.contracts, routed.route) if routed else None)
    return setup


def _changed_sections(old: Prefs, new: Prefs) -> list[str]:
    names = (section.name for section in structs.fields(Prefs) if section.name != "ui")
    return [name for name in names if getattr(old, name) != getattr(new, name)]
