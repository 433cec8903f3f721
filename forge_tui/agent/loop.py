"""The agent loop: ask the model, answer its calls, repeat.

It keeps nothing of its own. Each turn of it reads the unit's state and does what is missing, so the same code carries
on after a stop, a pause or a crash.
"""

from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path

from msgspec import structs

from forge_tui.agent.compaction import Compactor
from forge_tui.agent.images import image_blocks
from forge_tui.agent.limits import STEER_ON, LoopTerms, count_repeats
from forge_tui.agent.requester import ModelChain, ModelRequester
from forge_tui.agent.roles import Role
from forge_tui.agent.system_prompt import system_prompt
from forge_tui.agent.tools.toolbox import Toolbox
from forge_tui.base.errors import Pause
from forge_tui.base.threads import in_thread
from forge_tui.context.agent_files.finding import AgentFile
from forge_tui.journal import events as ev
from forge_tui.journal.live_run import LiveRun
from forge_tui.journal.state import TaskState, UnitState
from forge_tui.prefs.contracts import Contracts
from forge_tui.prefs.schema import Prefs
from forge_tui.providers import HistoryRefused, Provider

# Returns the prefs and the models to go on with, or None if they are as they were.
PrefsFollower = Callable[[], Awaitable[tuple[Prefs, ModelChain] | None]]


class Agent:
    """Holds one role's conversations with a model about one task."""

    def __init__(
        self,
        run: LiveRun,
        task: TaskState,
        role: Role,
        contracts: Contracts,
        prefs: Prefs,
        model: Provider,
        toolbox: Toolbox,
        model_chain: ModelChain | None = None,
        agent_files: Sequence[AgentFile] = (),
        follower: PrefsFollower | None = None,
    ) -> None:
        self._agent_files, self._model, self._follower = agent_files, model, follower
        self._run, self._task, self._role, self._contracts, self._toolbox = run, task, role, contracts, toolbox
        self._use(prefs, model_chain)

    def _use(self, prefs: Prefs, model_chain: ModelChain | None) -> None:
        run, role, model = self._run, self._role, self._model
        contract = self._contracts.load("loop", LoopTerms)
        self._terms = structs.replace(contract.terms, steps=role.terms.steps or contract.terms.steps)
        if prefs.retry.stall_timeout_ms:
            self._terms = structs.replace(self._terms, stall_seconds=prefs.retry.stall_timeout_ms / 1000)
        self._requester = ModelRequester(run, role, self._terms, prefs, model, model_chain)
        self._compactor = Compactor(run, contract, self._requester)

    async def _follow_prefs(self) -> None:
        changed = await self._follower() if self._follower else None
        if changed:
            self._use(*changed)

    async def open(
        self,
        unit_id: str,
        brief: str,
        origin: ev.Origin = "engine",
        key: str = "",
        purpose: ev.Purpose = ev.Purpose.BRIEF,
    ) -> UnitState:
        """Starts the unit, or finds it as it was left. It is given `brief` once for each `purpose` and `key`."""
        run, task, role = self._run, self._task, self._role
        if unit_id not in run.state.units:
            prompt = await in_thread(
                system_prompt, self._contracts, role, Path(task.place.folder), Path(run.state.root), self._agent_files
            )
            for warning in prompt.warnings:
                run.emit(ev.Noticed(warning, "warn"))
            model = self._requester.models[0]
            run.emit(
                ev.UnitStarted(
                    unit_id, task.id, role.name, model, prompt.text, self._toolbox.schemas(), role.terms.reviews
                )
            )
        unit = run.state.units[unit_id]
        if not unit.was_ever_told(purpose, key):
            # A backlog item's text is the repository's, and must not choose which of the person's files are sent.
            typed = "" if unit.said or run.state.options.item or run.state.options.source else run.state.request
            images = await in_thread(image_blocks, typed, Path(run.state.root))
            run.emit(ev.MessageAdded(unit_id, brief, origin, purpose, key=key, images=images))
        return unit

    async def answer_for(
        self, parent: UnitState, unit_id: str, question: str, provider_tools: Sequence[ev.Json] = ()
    ) -> UnitState:
        """Answers another unit's question in a unit of its own, which is told nothing else but the role's prose."""
        run, role = self._run, self._role
        if unit_id not in run.state.units:
            model, tools = self._requester.models[0], [*self._toolbox.schemas(), *provider_tools]
            run.emit(ev.UnitStarted(unit_id, self._task.id, role.name, model, role.prose, tools, parent=parent.id))
        unit = run.state.units[unit_id]
        if not unit.said:
            run.emit(ev.MessageAdded(unit_id, question))
        await self.converse(unit)
        return unit

    async def converse(
        self, unit: UnitState, before_request: Callable[[UnitState], None] | None = None
    ) -> ev.Json | None:
        """Talks with the model until a valid `submit`, and returns what was submitted.

        A role with no result ends, with None, when the model stops calling tools.
        """
        while True:
            if unit.open_calls:
                await self._follow_prefs()
            await self._respond(unit)
            self._requester.deliver_steers(unit)
            if unit.result is not None:
                return unit.result
            if _has_stopped(unit):
                if self._role.result_type is None:
                    return None
                self._remind(unit)
            self._watch_for_repeats(unit)
            self._cap_bad_results(unit)
            if before_request:
                before_request(unit)
            await self._advance(unit)

    async def _respond(self, unit: UnitState) -> None:
        """Answers the tool calls of the latest reply.

        Only a reply that stopped in order to use tools has its calls run, however whole they look.
        """
        stop_reason = _stop_reason(unit)
        if unit.open_calls and stop_reason == "tool_use":
            await self._toolbox.answer(unit)
        elif unit.open_calls or stop_reason == "max_tokens":
            self._reject_reply(unit, cut_off=stop_reason == "max_tokens")

    def _reject_reply(self, unit: UnitState, *, cut_off: bool) -> None:
        advice = self._terms.cut_off if cut_off else self._terms.malformed
        self._toolbox.decline(unit, "the reply was cut off." if cut_off else "the reply was malformed.")
        self._nudge(unit, advice, ev.Purpose.BROKEN_REPLY)
        trouble = "ran past the output limit" if cut_off else "had a malformed tool call"
        if unit.times_told(ev.Purpose.BROKEN_REPLY) > self._terms.broken_replies:
            raise Pause("agent_error", f"Yet another reply from the model {trouble}.", STEER_ON)
        self._run.emit(ev.Noticed(f"The model's reply {trouble}, and it was told so.", "warn"))

    def _remind(self, unit: UnitState) -> None:
        if unit.times_told(ev.Purpose.REMINDER) >= self._terms.reminders:
            raise Pause("agent_error", f"The {unit.started.role} keeps stopping without submitting a result.", STEER_ON)
        self._nudge(unit, self._terms.reminder, ev.Purpose.REMINDER)

    def _watch_for_repeats(self, unit: UnitState) -> None:
        has_fresh_results = all(block["type"] == "tool_result" for block in unit.messages[-1]["content"])
        times = count_repeats(unit) if has_fresh_results else 0
        if times < self._terms.repeats_to_warn:
            return
        if not unit.times_told(ev.Purpose.REPEATING):
            self._run.emit(ev.Noticed("The model is repeating itself, and was told so.", "warn"))
        elif times >= self._terms.repeats_to_pause:
            raise Pause("agent_error", f"The model made the same call {times} times, with the same result.", STEER_ON)
        self._nudge(unit, self._terms.repeating, ev.Purpose.REPEATING)

    def _cap_bad_results(self, unit: UnitState) -> None:
        latest = unit.past_calls[-self._terms.broken_replies - 1 :]
        refused = [call for call in latest if call.tool == "submit" and call.finished and call.finished.failed]
        if len(refused) > self._terms.broken_replies:
            raise Pause("agent_error", f"The {unit.started.role} keeps submitting results that do not fit.", STEER_ON)

    async def _advance(self, unit: UnitState) -> None:
        """Gets the next reply, or makes room for it."""
        await self._follow_prefs()
        self._requester.deliver_steers(unit)
        if self._compactor.is_due(unit):
            await self._compactor.compact(unit)
            return
        try:
            await self._requester.request(unit)
        except HistoryRefused as refusal:
            self._compactor.compact_locally(unit, refusal)

    def _nudge(self, unit: UnitState, text: str, purpose: ev.Purpose) -> None:
        self._run.emit(ev.MessageAdded(unit.id, text, purpose=purpose))


def _stop_reason(unit: UnitState) -> str:
    """Returns the latest reply's stop reason, or "" once something has answered that reply."""
    unanswered = unit.open_calls or unit.messages[-1]["role"] == "assistant"
    return unit.last_reply.stop_reason if unanswered and unit.last_reply and unit.last_reply.kept else ""


def _has_stopped(unit: UnitState) -> bool:
    return _stop_reason(unit) not in ("", "pause_turn")
