"""What a run goes by: preferences, contracts and the sandbox, as far as the repository is trusted."""

from collections.abc import Sequence
from typing import NamedTuple

from forge_tui.base.errors import ForgeError
from forge_tui.base.git import Repo
from forge_tui.base.threads import in_thread
from forge_tui.context.agent_files.finding import AgentFile
from forge_tui.journal import events as ev
from forge_tui.journal import keys
from forge_tui.journal.live_run import LiveRun
from forge_tui.journal.questions import TrustRequest
from forge_tui.pipeline.routes import Route, load_route
from forge_tui.pipeline.routing.contract_validation import validate_contracts
from forge_tui.prefs.contracts import Contracts
from forge_tui.prefs.load import PrefSetting, load_prefs
from forge_tui.prefs.model_choice import with_model
from forge_tui.prefs.schema import Prefs
from forge_tui.prefs.stamp import PrefsStamp
from forge_tui.prefs.trust import TrustClaims, grant_trust, untrusted_claims
from forge_tui.prefs.unused import take_unused_notice
from forge_tui.sandbox.backend import Sandbox, find_sandbox


class RunSetup(NamedTuple):
    """The repository, preferences, contracts and sandbox that are in force for a run."""

    repo: Repo
    prefs: Prefs
    contracts: Contracts
    sandbox: Sandbox
    warnings: list[str]
    untrusted: TrustClaims | None  # What the repository asks for, and is not getting.
    agent_files: Sequence[AgentFile] = ()  # The trusted instructions, skills and commands.
    claimed: Sequence[PrefSetting] = ()  # The repository's values that need trust.
    unused: Sequence[PrefSetting] = ()
    stamp: PrefsStamp | None = None  # Taken before the prefs were read.
    model: str | None = None  # The option that `prefs` were given.


def load_setup(repo: Repo, options: ev.Options) -> RunSetup:
    """Reads a run's setup from disk. It raises for anything wrong that can be known before the run is recorded."""
    if options.headless and options.ship in ("merge", "apply"):
        raise ForgeError(f"--headless never merges, so it cannot go with --ship {options.ship}.", "Use --ship branch.")
    stamp = PrefsStamp(repo.root)
    untrusted = None if options.trust else untrusted_claims(repo.root)
    loaded = load_prefs(repo.root, trusted=not untrusted).require_sound()
    contracts = Contracts(None if untrusted else repo.root)
    validate_contracts(contracts)
    if options.route:
        load_route(contracts, options.route)
    prefs = with_model(loaded.prefs, options.model)
    setup = RunSetup(repo, prefs, contracts, find_sandbox(prefs), loaded.warnings, untrusted)
    return setup._replace(claimed=loaded.claimed, unused=loaded.unused, stamp=stamp, model=options.model)


async def ask_for_trust(run: LiveRun, setup: RunSetup) -> RunSetup:
    """Asks whether to trust the repository's configuration, and returns the setup that is then in force."""
    if not setup.untrusted:
        return setup
    if run.decider.asks_person("trust"):
        answer = await run.ask(TrustRequest(setup.untrusted.items, id=keys.trust_question(setup.untrusted.digest)))
        if answer.choice == "approve":
            await in_thread(grant_trust, setup.repo.root, setup.untrusted)
            return await in_thread(load_setup, setup.repo, run.state.options)
    run.emit(ev.Noticed(f"Not trusted, so not in effect: {'; '.join(setup.untrusted.items)}.", "warn"))
    return setup


def record_settings(run: LiveRun, setup: RunSetup, route: Route | None) -> None:
    """Records the settings in force, unless they are as they were."""
    options, before = run.state.options, run.state.settings
    caps = setup.prefs.budget
    settings = ev.RunConfigured(
        approve=options.approve or setup.prefs.permissions.approve,
        budget=options.budget or (caps.milestone_usd if route and route.becomes != "task" else caps.task_usd),
        sandbox=setup.sandbox.name,
        stages=route.stages if route else [],
        at=before.at,
    )
    if settings != before:
        run.emit(settings)
        if setup.sandbox.problem:
            run.emit(ev.Noticed(f"There is no sandbox, so more commands ask first. {setup.sandbox.problem}", "warn"))
        if not before.at:
            for warning in setup.warnings:
                run.emit(ev.Noticed(warning, "warn"))
            if setup.unused and not options.isolated:
                _name_unused_keys(run, setup)


def _name_unused_keys(run: LiveRun, setup: RunSetup) -> None:
    if notice := take_unused_notice(setup.repo.root, setup.unused):
        run.emit(ev.Noticed(notice, "warn"))
