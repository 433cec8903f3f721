"""Getting one whole reply, through retries and the tier's other models."""

import asyncio
import random
from pathlib import Path

from forge_tui.agent.attempt import Attempt
from forge_tui.agent.images import images_in
from forge_tui.agent.limits import LoopTerms, check_limits, out_of_time, seconds_left
from forge_tui.agent.roles import Role
from forge_tui.base.errors import Pause
from forge_tui.base.text import count
from forge_tui.models import HistoryRefused, Model, Request, ThinkingRefused, Transient, Unavailable
from forge_tui.models.reply import Reply
from forge_tui.prefs.schema import Prefs
from forge_tui.runs import events as ev
from forge_tui.runs.live import LiveRun
from forge_tui.runs.state import Unit


class Requester:
    def __init__(self, run: LiveRun, role: Role, terms: LoopTerms, prefs: Prefs, model: Model) -> None:
        self._run, self._role, self._terms, self._retry, self._model = run, role, terms, prefs.retry, model
        wanted = getattr(prefs.tier_models, role.terms.tier)
        self.models = model.candidates([wanted] if isinstance(wanted, str) else wanted)
        if not self.models:
            raise Pause("environment", f"`tier_models.{role.terms.tier}` is empty.", "Name a model there, then resume.")

    def deliver_steers(self, unit: Unit) -> None:
        while self._role.terms.steerable and (steers := self._run.state.steers):
            images = images_in(steers[0], Path(self._run.state.root))
            self._run.emit(ev.MessageAdded(unit.id, steers[0], "steer", images=images))

    async def request(self, unit: Unit, aside: str = "") -> Reply:
        """`aside` is a question that stays out of the history, as does its answer. Raises HistoryRefused or Pause."""
        # A unit stays with the model that last answered, whose cache is warm.
        untried = sorted(self.models, key=lambda name: name != unit.model)
        while True:
            try:
                return await self._with_retries(unit, untried[0], aside)
            except ThinkingRefused:
                if not any(block["type"].endswith("thinking") for turn in unit.messages for block in turn["content"]):
                    raise
                self._run.emit(ev.ThinkingDropped(unit.id))
            except Unavailable as error:
                del untried[0]
                if not untried:
                    raise Pause("environment", error.message, error.next_step) from error
                self._run.emit(ev.Noticed(f"{error.message} Using `{untried[0]}` instead.", "warn"))

    async def _with_retries(self, unit: Unit, model: str, aside: str) -> Reply:
        limit, retries = self._retry.max_transient_retries, 0
        while True:
            try:
                return await self._once(unit, model, aside)
            except Transient as error:
                if retries == limit:
                    message = f"{error.message} Gave up after {count(retries, 'retry', 'retries')}."
                    raise Pause("environment", message, "Check your network, or wait a while, then resume.") from error
                retries += 1
                delay = self._delay(error, retries)
                self._run.emit(ev.RetryScheduled(unit.id, retries, limit, delay, error.message))
            await asyncio.sleep(delay)
            self.deliver_steers(unit)

    def _delay(self, error: Transient, retries: int) -> float:
        if error.retry_after is None:
            doubled = min(self._retry.base_backoff_ms << (retries - 1), self._retry.max_backoff_ms)
            return round(doubled / 1000 * random.uniform(0.8, 1), 3)  # So that parallel runs do not return together.
        if error.retry_after > self._terms.longest_retry_after_seconds:
            raise Pause("environment", error.message, f"Resume in {error.retry_after / 60:.0f} minutes, as it asks.")
        return error.retry_after

    async def _once(self, unit: Unit, model: str, aside: str) -> Reply:
        terms = self._terms
        check_limits(self._run.state, unit, terms)
        question = [{"role": "user", "content": [{"type": "text", "text": aside}]}] if aside else []
        request = Request(
            model=model,
            system=unit.started.system,
            tools=unit.started.tools,
            messages=unit.messages + question,
            effort=self._role.terms.effort,
            output_tokens=terms.output_tokens,
            stall_seconds=terms.stall_seconds,
            role=self._role.name,
        )
        try:
            async with asyncio.timeout(seconds_left(unit, terms)):
                reply = await Attempt(self._run, unit.id, self._model, request, aside=bool(aside)).make()
        except TimeoutError:
            raise out_of_time(terms) from None
        match reply.stop_reason:
            case "schema_enforcement_failed":
                raise Transient("The model's reply did not fit its schema.")
            case "model_context_window_exceeded":
                raise HistoryRefused("The conversation no longer fits the model's context.")
            case "refusal" if not aside:
                why = f" ({reply.stop_detail})" if reply.stop_detail else ""
                next_step = "Reword the request, or list another model under `tier_models` in your prefs."
                raise Unavailable(f"The model `{model}` declined to go on{why}.", next_step)
        return reply
