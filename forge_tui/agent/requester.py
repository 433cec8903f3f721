"""Gets one whole reply from a model, retrying and then falling back to the role's other models."""

import asyncio
import random
from pathlib import Path
from typing import NamedTuple

from forge_tui.agent.budget import RunBudget
from forge_tui.agent.images import image_blocks
from forge_tui.agent.limits import LoopTerms, check_limits, cut_off_error, out_of_time_error, seconds_left
from forge_tui.agent.request_attempt import RequestAttempt, SpendCapReached
from forge_tui.agent.roles import Role
from forge_tui.agent.sidecar.limit_wait import UsageLimitReached, wait_for_reset
from forge_tui.agent.sidecar.runner import SidecarFailed, SidecarRunner
from forge_tui.base.errors import ForgeError, Pause
from forge_tui.base.text import count
from forge_tui.journal import events as ev
from forge_tui.journal.live_run import LiveRun
from forge_tui.journal.state import UnitState
from forge_tui.prefs.schema import Prefs
from forge_tui.providers import (
    HistoryRefused,
    ModelRequest,
    ModelUnavailable,
    Provider,
    ReplyTooLong,
    ThinkingRefused,
    TransientModelError,
)
from forge_tui.providers.model_ref import ModelRef
from forge_tui.providers.readiness import readiness_error
from forge_tui.providers.reply import StreamingReply
from forge_tui.providers.selection import tier_model_refs
from forge_tui.providers.table import ANTHROPIC

_SIDECAR_FAILURES = 2  # The first has one fallback.
_FOR_THE_MILESTONE = "(The roadmap and the other tasks are seen to separately. Act only on what concerns your task.)"


class ModelChain(NamedTuple):
    """The models that may do a unit, in the order in which they are tried."""

    model_refs: list[ModelRef]
    sidecars: SidecarRunner | None = None


class ModelRequester:
    """Gets replies for one role. Without a `model_chain`, its models are those of the role's tier."""

    def __init__(
        self,
        run: LiveRun,
        role: Role,
        terms: LoopTerms,
        prefs: Prefs,
        model: Provider,
        model_chain: ModelChain | None = None,
    ) -> None:
        self._run, self._role, self._terms, self._retry, self._model = run, role, terms, prefs.retry, model
        self._budget = RunBudget(run, terms.unpriced_tokens_per_usd)
        wanted, self._sidecars = model_chain or ModelChain(tier_model_refs(prefs, role.terms.tier))
        named = {model_ref.name: model_ref for model_ref in wanted}
        self.context_window: int | None = None  # Of the model that last answered, if its provider knows it.
        self.models = model.candidates(list(named))
        self._model_refs = [named.get(name) or ModelRef(ANTHROPIC, name) for name in self.models]
        usual = tier_model_refs(prefs, "standard")[0]
        self._usual_vendors = {"", usual.vendor} | {
            model_ref.vendor for model_ref in self._model_refs if model_ref.name not in named
        }

    def deliver_steers(self, unit: UnitState) -> None:
        """Adds the person's waiting words to the conversation, if the role can be steered."""
        while self._role.terms.steerable and (steers := self._run.state.steers):
            images = image_blocks(steers[0], Path(self._run.state.root))
            is_for_all = steers[0] in self._run.state.slice_steers
            text = f"{steers[0]}\n\n{_FOR_THE_MILESTONE}" if is_for_all else steers[0]
            self._run.emit(ev.MessageAdded(unit.id, text, "steer", images=images))

    async def request(self, unit: UnitState, aside: str = "") -> StreamingReply:
        """Returns the unit's next reply, waiting out a sidecar's usage limit.

        `aside` is a question that stays out of the history, as does its answer. Raises HistoryRefused or Pause.
        """
        waits = 0
        while True:
            try:
                return await self._from_chain(unit, aside)
            except UsageLimitReached as limit:
                waits += 1
                await wait_for_reset(self._run, unit, limit, waits)
            self.deliver_steers(unit)

    async def _from_chain(self, unit: UnitState, aside: str) -> StreamingReply:
        """Returns the reply of the first model that gives one.

        If the last to try is at a usage limit, raises UsageLimitReached for the limit that resets first.
        """
        # A unit stays with the model that last answered, whose cache is warm.
        untried, failures = sorted(self._model_refs, key=lambda model_ref: model_ref.name != unit.model), 0
        limits: list[UsageLimitReached] = []
        if unit.start and untried[0].name != unit.model:
            self._dispatch(unit, untried[0])
        while True:
            model_ref = untried[0]
            try:
                return await self._from(model_ref, unit, aside)
            except ThinkingRefused:
                if not any(block["type"].endswith("thinking") for turn in unit.messages for block in turn["content"]):
                    raise
                self._run.emit(ev.ThinkingDropped(unit.id))
            except (ModelUnavailable, Pause) as error:
                failures += isinstance(error, SidecarFailed)
                untried = _successors(model_ref, untried[1:], error) if failures < _SIDECAR_FAILURES else []
                message = error.message
                if isinstance(error, SidecarFailed):
                    message += await error.settle_files(bool(untried))
                if isinstance(error, UsageLimitReached):
                    limits.append(error)
                if untried:
                    self._fall_back(unit, model_ref, untried[0], message)
                elif isinstance(error, UsageLimitReached):
                    raise min(limits, key=UsageLimitReached.seconds_left) from None
                elif isinstance(error, Pause):
                    raise
                else:
                    raise Pause("environment", message, error.next_step) from error

    def _fall_back(self, unit: UnitState, failed: ModelRef, successor: ModelRef, message: str) -> None:
        side = "review" if self._role.name.endswith(("reviewer", "advocate")) else "worker"
        reason = f" ({side}-engine-fallback)" if failed.provider != successor.provider else ""
        self._dispatch(unit, successor)
        self._run.emit(ev.Noticed(f"{message} Using `{successor.name}` instead.{reason}", "warn"))

    def _dispatch(self, unit: UnitState, model_ref: ModelRef) -> None:
        if unit.start and self._sidecars and not self._role.terms.read_only:
            self._sidecars.report_unfinished_work(unit)
        self._run.emit(ev.Dispatched(unit.id, model_ref.name))

    async def _from(self, model_ref: ModelRef, unit: UnitState, aside: str) -> StreamingReply:
        """Returns one model's reply. A sidecar's is empty, since it records its own work."""
        if model_ref.vendor not in self._usual_vendors and not readiness_error(model_ref):
            self._run.notice_once(f"Your code goes to a second vendor, {model_ref.vendor}, as your prefs ask.")
        if not (model_ref.is_sidecar and self._sidecars):
            return await self._with_retries(unit, model_ref, aside)
        if aside:
            raise HistoryRefused("A sidecar writes no summary.")
        await self._sidecars.reply(unit, self._role, model_ref, self._terms, self._budget)
        return StreamingReply()

    async def _with_retries(self, unit: UnitState, model_ref: ModelRef, aside: str) -> StreamingReply:
        limit, retries = self._retry.max_transient_retries, 0
        while True:
            try:
                return await self._once(unit, model_ref, aside)
            except SpendCapReached:
                continue  # The next try pauses, once every request under way has been counted.
            except ReplyTooLong as error:
                raise cut_off_error(error.message) from error
            except TransientModelError as error:
                if retries == limit:
                    message = f"{error.message} Gave up after {count(retries, 'retry', 'retries')}."
                    raise Pause("environment", message, error.next_step) from error
                retries += 1
                delay = self._delay(error, retries)
                self._run.emit(ev.RetryScheduled(unit.id, retries, limit, delay, error.message))
            await asyncio.sleep(delay)
            self.deliver_steers(unit)

    def _delay(self, error: TransientModelError, retries: int) -> float:
        """Returns the seconds to wait before a retry. Raises Pause if the provider asks for too long."""
        if error.retry_after is None:
            doubled = min(self._retry.base_backoff_ms << (retries - 1), self._retry.max_backoff_ms)
            return round(doubled / 1000 * random.uniform(0.8, 1), 3)  # So that parallel runs do not return together.
        if error.retry_after > self._terms.longest_retry_after_seconds:
            raise Pause("environment", error.message, f"Resume in {error.retry_after / 60:.0f} minutes, as it asks.")
        return error.retry_after

    async def _once(self, unit: UnitState, model_ref: ModelRef, aside: str) -> StreamingReply:
        """Sends one request, within the budget and the unit's limits."""
        terms = self._terms
        await self._budget.wait_for_room()
        check_limits(unit, terms)
        question = [{"role": "user", "content": [{"type": "text", "text": aside}]}] if aside else []
        request = ModelRequest(
            model=model_ref.name,
            system=unit.started.system,
            tools=unit.started.tools,
            messages=unit.messages + question,
            effort=self._role.terms.effort,
            output_tokens=terms.output_tokens,
            stall_seconds=terms.stall_seconds,
            role=self._role.name,
            model_ref=model_ref,
        )
        try:
            async with asyncio.timeout(seconds_left(unit, terms)):
                reply = await RequestAttempt(
                    self._run, unit.id, self._model, request, self._budget, aside=bool(aside)
                ).make()
        except TimeoutError:
            raise out_of_time_error(terms) from None
        self.context_window = reply.context_window
        match reply.stop_reason:
            case "schema_enforcement_failed":
                raise TransientModelError("The model's reply did not fit its schema.")
            case "model_context_window_exceeded":
                raise HistoryRefused("The conversation no longer fits the model's context.")
            case "refusal" if not aside:
                why = f" ({reply.stop_detail})" if reply.stop_detail else ""
                next_step = "Reword the request, or list another model under `tier_models` in your prefs."
                raise ModelUnavailable(f"The model `{model_ref.name}` declined to go on{why}.", next_step)
        return reply


def _successors(failed: ModelRef, rest: list[ModelRef], error: ForgeError) -> list[ModelRef]:
    """Returns the models worth trying after `failed`. Trouble with a key or an address rules out its whole provider."""
    if isinstance(error, Pause):
        if error.cause != "environment":
            return []
        rest = [other for other in rest if other.provider != failed.provider]
    can_serve = any(other.provider == failed.provider or not readiness_error(other) for other in rest)
    return rest if can_serve else []
