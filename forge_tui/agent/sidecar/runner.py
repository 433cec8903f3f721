"""Sidecars: the user's own CLIs. One run of a CLI stands in for one reply, and its result becomes a `submit`.

So the history stays one that any provider can take over, and the loop, the gate and the audit see no difference.
"""

import os
import re
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec

from forge_tui.agent.budget import SIDECAR_REQUEST_USD, RunBudget
from forge_tui.agent.limits import LoopTerms, check_limits, cut_off_error, max_reply_tokens, reply_too_long
from forge_tui.agent.policy.approvals import Policy
from forge_tui.agent.policy.path_boundary import PolicyRefusal
from forge_tui.agent.roles import Role
from forge_tui.agent.sidecar.cli import SidecarCli, SidecarRequest, trailing_json
from forge_tui.agent.sidecar.clis import SIDECAR_CLIS
from forge_tui.agent.sidecar.guard import FolderState, SidecarGuard
from forge_tui.agent.sidecar.limit_wait import UsageLimitReached
from forge_tui.agent.sidecar.process import SidecarExit, run_process
from forge_tui.agent.sidecar.prompt import SidecarTerms, sidecar_prompt
from forge_tui.agent.sidecar.reach import reach_in
from forge_tui.agent.sidecar.relay import SidecarRelay
from forge_tui.agent.sidecar.usage_limit import usage_limit_in
from forge_tui.agent.tools.arguments import read_arguments
from forge_tui.base.errors import ForgeError
from forge_tui.base.git import Repo
from forge_tui.base.text import one_line
from forge_tui.base.threads import in_thread
from forge_tui.journal import events as ev
from forge_tui.journal.decider import Who
from forge_tui.journal.live_run import LiveRun
from forge_tui.journal.state import TaskState, UnitState
from forge_tui.prefs.contracts import Contracts
from forge_tui.prefs.grants import saved_rules
from forge_tui.prefs.schema import Prefs
from forge_tui.providers import ModelUnavailable
from forge_tui.providers.billing import is_on_subscription
from forge_tui.providers.model_ref import ModelRef
from forge_tui.providers.readiness import how_to_log_in, readiness_error
from forge_tui.providers.reply import CHARACTERS_PER_TOKEN
from forge_tui.providers.sidecar_env import sidecar_environment
from forge_tui.sandbox.backend import find_sandbox
from forge_tui.sandbox.shell import SandboxAccess

_NEEDS_LOGIN = re.compile(r"log ?in|logged|sign.?in|unauthori[sz]ed|authenticat|\b401\b", re.IGNORECASE)


class SidecarFailed(ModelUnavailable):
    """A CLI ran and failed. `settle_files` is told whether another provider takes over, and says what it did."""

    def __init__(self, message: str, next_step: str, settle_files: Callable[[bool], Awaitable[str]]) -> None:
        super().__init__(message, next_step)
        self.settle_files = settle_files


class _ShareSpent(Exception):
    """A CLI has spent the part of the budget that it was given."""


class _WorkFolder(NamedTuple):
    """The folder that one run of a CLI works in."""

    guard: SidecarGuard
    start: FolderState  # Before the first of the runs that have not finished.
    found: FolderState  # Before this run.


class SidecarRunner:
    """Runs an external coding CLI in place of one model reply, for the units of one task."""

    def __init__(
        self,
        run: LiveRun,
        repo: Repo,
        task: TaskState,
        contracts: Contracts,
        prefs: Prefs,
        policy: Policy,
        access: Callable[[], Awaitable[SandboxAccess]],
    ) -> None:
        self._run, self._repo, self._task, self._contracts = run, repo, task, contracts
        self._prefs, self._policy, self._access = prefs, policy, access

    async def reply(
        self, unit: UnitState, role: Role, model_ref: ModelRef, terms: LoopTerms, budget: RunBudget
    ) -> None:
        """Runs the CLI until it has a result. Raises ModelUnavailable or Pause.

        Whatever cuts a run of the CLI short, the next one carries on from the files.
        """
        await self._require_approval(unit, model_ref, writes=not role.terms.read_only)
        on_subscription = await in_thread(is_on_subscription, model_ref)
        access = SandboxAccess() if role.terms.read_only else await self._access()
        env = await in_thread(sidecar_environment, model_ref) | {"PYTHONDONTWRITEBYTECODE": "1"}
        width = self._prefs.parallelism.max_concurrent if self._task.kind in ("slice", "step") else 1
        # A role's steps are sized for our own loop. Within a CLI's work, only the loop's general limit holds.
        inner_terms = msgspec.structs.replace(terms, steps=self._contracts.load("loop", LoopTerms).terms.steps)
        has_spent_a_share = False
        while True:
            request = await in_thread(self._request, unit, role, model_ref, access)
            await budget.wait_for_room()
            check_limits(unit, inner_terms if unit.start or has_spent_a_share else terms)
            # Each new start loses the CLI's context, so one that has outgrown its share gets all that is free.
            usd = budget.room() if has_spent_a_share else budget.share(width)
            relay = SidecarRelay(self._run, unit.id, model_ref.name, self._cleaner())
            relay.on_subscription = on_subscription
            cli = _cli_class(model_ref)(request._replace(usd=None if on_subscription else usd), relay)
            with budget.hold(partial(_may_still_spend, cli, budget)), suppress(_ShareSpent):
                await self._run_once(unit, role, model_ref, cli, env, partial(_take, cli, unit, inner_terms, budget))
                return
            has_spent_a_share = True

    def report_unfinished_work(self, unit: UnitState) -> None:
        """Tells the provider that takes the unit over that the folder holds a sidecar's work."""
        text = self._contracts.load("sidecar", SidecarTerms).terms.interrupted
        self._run.emit(ev.MessageAdded(unit.id, text, purpose=ev.Purpose.TAKE_OVER))

    async def _run_once(
        self,
        unit: UnitState,
        role: Role,
        model_ref: ModelRef,
        cli: SidecarCli,
        env: dict[str, str],
        take: Callable[[bytes], None],
    ) -> None:
        run, program, request = self._run, model_ref.spec.program, cli.request
        files = await self._inspect_folder(unit, writes=request.writes)
        if request.writes:
            run.notice_once(f"`{program}` works under its own permissions and sandbox. The gate judges what it leaves.")
        if limitation := cli.limitation():
            run.notice_once(limitation)
        if self._prefs.permissions.deny and not cli.takes_rules:
            run.notice_once(f"`{program}` does not know your deny rules.")
        run.emit(ev.Dispatched(unit.id, model_ref.name, msgspec.to_builtins(files.start)))
        run.emit(ev.RequestSent(unit.id))
        began = time.monotonic()
        try:
            ended = await run_process(cli.prepare, files.guard.folder, env, request.seconds, take)
            _check_not_cut_short(cli, ended, model_ref)
        except (_ShareSpent, UsageLimitReached):
            await self._leave_files(unit, model_ref, files, stay=request.writes)
            raise
        after = await in_thread(files.guard.read_state)
        has_strayed = not request.writes and after.tree != files.start.tree
        try:
            blocks = _blocks(cli, ended, role)
            if has_strayed and not files.guard.is_checkout:
                raise ForgeError("changed files, though it was only to read.")
        except ForgeError as failure:
            raise self._failure(unit, model_ref, cli, files, failure, timed_out=ended.code is None) from None
        strayed = ["ran while files changed in your checkout. If that was not you, look."] if has_strayed else []
        for words in await in_thread(files.guard.undo_forbidden, files.start, after) or strayed:
            run.emit(ev.Noticed(f"`{program}` {words}", "warn"))
        if not request.schema and cli.answer.strip() != cli.relay.last_words.strip():
            cli.relay.say(cli.answer)
        stop_reason, seconds = "tool_use" if request.schema else "end_turn", round(time.monotonic() - began, 3)
        run.emit(ev.ModelReplied(unit.id, model_ref.name, blocks, stop_reason, ev.Usage(), 0, seconds))

    async def _inspect_folder(self, unit: UnitState, *, writes: bool) -> _WorkFolder:
        guard = SidecarGuard(self._repo, self._task.place)
        start = found = await in_thread(guard.read_state)
        if writes and unit.start and not guard.is_checkout:
            # Resuming: keep the first snapshot, with the present HEAD.
            start = msgspec.structs.replace(
                msgspec.convert(unit.start, FolderState), head=found.head, branch=found.branch
            )
        return _WorkFolder(guard, start, found)

    async def _require_approval(self, unit: UnitState, model_ref: ModelRef, *, writes: bool) -> None:
        """Raises unless the CLI may run. Its single edits cannot be approved, so `--approve ask` asks for all."""
        if problem := readiness_error(model_ref):
            raise ModelUnavailable(problem.message, problem.next_step)
        try:
            if writes:
                key = f"{unit.id}:sidecar:{self._run.state.pauses}"
                what = f"files and runs commands through `{model_ref.name}`, which does not ask again"
                await self._policy.for_edit(key, "sidecar", {"cli": model_ref.name}, what, "")
        except PolicyRefusal as refusal:
            raise ModelUnavailable(
                f"`{model_ref.name}` was not approved.", "Use another provider, or --approve safe."
            ) from refusal

    def _request(self, unit: UnitState, role: Role, model_ref: ModelRef, access: SandboxAccess) -> SidecarRequest:
        """Returns what the CLI is asked to do, as yet without its share of the budget. Blocks."""
        schema = next((tool["input_schema"] for tool in unit.started.tools if tool["name"] == "submit"), None)
        writes, permissions = not role.terms.read_only, self._prefs.permissions
        spell_out = not _cli_class(model_ref).takes_schema
        # As in our own policy, a check that a model planned earns no trust by being one.
        checks = [check.command for check in self._task.checks if check.origin != "plan"]
        if find_sandbox().name:  # A rule would let the model's tests run unconfined where the CLI has no sandbox.
            checks = []
        allowed = [*permissions.allow, *saved_rules(self._repo.root), *checks, *(f"{check} *" for check in checks)]
        return SidecarRequest(
            prompt=sidecar_prompt(self._contracts, unit, writes=writes, schema=schema, spell_out=spell_out),
            model=model_ref.model,
            effort=role.terms.effort,
            schema=schema,
            reads=role.terms.tools != ["submit"],
            writes=writes,
            access=access,
            reach=reach_in(self._repo, Path(self._task.place.folder), access),
            allow=["*"] if self._run.decider.who("risky_command") is Who.PREAPPROVED else allowed,
            deny=permissions.deny,
            usd=None,
            seconds=self._prefs.workers.timeout,
        )

    def _cleaner(self) -> Callable[[str], str]:
        """Returns a function that makes a CLI's text valid, and its paths relative to the task's folder."""
        prefix = f"{Path(self._task.place.folder)}/"
        return lambda text: text.encode(errors="replace").decode().replace(prefix, "")

    def _failure(
        self,
        unit: UnitState,
        model_ref: ModelRef,
        cli: SidecarCli,
        files: _WorkFolder,
        failure: ForgeError,
        *,
        timed_out: bool,
    ) -> SidecarFailed:
        async def settle_files(is_taken_over: bool) -> str:
            """Keeps the files, unless another provider takes over from a run that did not merely lack time."""
            stay = cli.request.writes and (timed_out or not is_taken_over)
            return await self._leave_files(unit, model_ref, files, stay=stay)

        said = self._cleaner()(failure.message)
        next_step = how_to_log_in(model_ref) if _NEEDS_LOGIN.search(said) else "Resume to try again."
        return SidecarFailed(f"`{model_ref.name}` {said}", failure.next_step or next_step, settle_files)

    async def _leave_files(self, unit: UnitState, model_ref: ModelRef, files: _WorkFolder, *, stay: bool) -> str:
        """Leaves an unfinished run's files in place, or puts them aside under a ref. Returns words that say which."""
        guard = files.guard
        if not stay:
            kept = await in_thread(guard.roll_back, files.found)
            self._run.emit(ev.Dispatched(unit.id, model_ref.name))
            return f" What it did is kept as {kept}, and the worktree is as it was before." if kept else ""
        after = await in_thread(guard.read_state)
        for words in await in_thread(guard.undo_forbidden, files.start, after):
            self._run.notice_once(f"`{model_ref.spec.program}` {words}")
        return "" if after.tree == files.start.tree else " Its files stay, and the work goes on from them."


def _charged(relay: SidecarRelay, budget: RunBudget) -> float:
    return relay.cost + budget.charge_for(ev.Usage(relay.unpriced_tokens), None)


def _may_still_spend(cli: SidecarCli, budget: RunBudget) -> float:
    if cli.relay.on_subscription:
        return 0
    return max(0, (cli.request.usd or 0) - _charged(cli.relay, budget)) + SIDECAR_REQUEST_USD


def _take(cli: SidecarCli, unit: UnitState, terms: LoopTerms, budget: RunBudget, line: bytes) -> None:
    """Reads a line of output, and raises at a limit. A CLI may finish the request that crosses its share, only."""
    before, tokens, share = _charged(cli.relay, budget), cli.relay.tokens, cli.request.usd
    was_over = budget.is_spent or (share is not None and before >= share)
    with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):  # Formats grow and drift.
        cli.take(msgspec.json.decode(line, type=ev.Json))
    most_tokens = max_reply_tokens(terms.output_tokens)
    if cli.streamed_characters > most_tokens * CHARACTERS_PER_TOKEN:
        cli.charge_partial_usage(most_tokens)
        raise cut_off_error(reply_too_long(terms.output_tokens))
    if cli.answer or cli.relay.tokens == tokens:
        return
    if was_over and _charged(cli.relay, budget) > before:
        raise _ShareSpent
    if cli.relay.on_subscription and unit.steps > terms.steps:  # No cap would end it.
        check_limits(unit, terms)


def _check_not_cut_short(cli: SidecarCli, ended: SidecarExit, model_ref: ModelRef) -> None:
    """Raises if the CLI stopped for want of money or at a usage limit, neither of which is a failure."""
    if cli.is_out_of_money and (cli.relay.cost or cli.relay.tokens):
        raise _ShareSpent
    if ended.code == 0 and not cli.error and cli.answer.strip():
        return
    in_words = usage_limit_in(cli.error or ended.errors, time.time())
    limits = [limit for limit in (cli.usage_limit, in_words) if limit]
    if limits:
        raise UsageLimitReached(model_ref.name, limits[0].resets_at or limits[-1].resets_at)


def _cli_class(model_ref: ModelRef) -> type[SidecarCli]:
    return SIDECAR_CLIS[model_ref.spec.program]


def _blocks(cli: SidecarCli, ended: SidecarExit, role: Role) -> list[ev.Json]:
    """Returns the reply that a run amounts to. Raises ForgeError, whose message goes on from the CLI's name."""
    if ended.code is None:
        raise ForgeError(f"did not finish within {cli.request.seconds:g} s.", "Raise `workers.timeout`, or resume.")
    if ended.code or cli.error:
        said = cli.error or ended.errors.strip().rpartition("\n\n")[2][-400:] or "it gave no reason"
        raise ForgeError(f"failed with exit code {ended.code}: {one_line(said, 400).rstrip('.')}.")
    answer = cli.relay.hide(cli.answer)
    if not answer.strip():
        raise ForgeError("gave an empty result.")
    if not role.result_type:
        return [{"type": "text", "text": answer}]
    result = trailing_json(answer)
    if result is None:
        raise ForgeError("gave a result that is not a JSON object.")
    try:
        read_arguments(result, role.result_type)
    except ForgeError as error:
        raise ForgeError(f"gave a result that is not valid. {one_line(error.message, 300)}") from error
    return [{"type": "tool_use", "id": f"call_{os.urandom(8).hex()}", "name": "submit", "input": result}]
