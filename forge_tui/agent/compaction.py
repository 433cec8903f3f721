"""Replaces a long conversation with a summary. It is replaced whole, because signed thinking forbids editing it."""

from contextlib import suppress

import msgspec

from forge_tui.agent.limits import LoopTerms
from forge_tui.agent.requester import ModelRequester
from forge_tui.base.errors import Pause
from forge_tui.base.text import count, head_and_tail, one_line
from forge_tui.journal import events as ev
from forge_tui.journal.live_run import LiveRun
from forge_tui.journal.state import ToolCallEntry, UnitState
from forge_tui.prefs.contracts import Contract
from forge_tui.providers import HistoryRefused
from forge_tui.providers.reply import CHARACTERS_PER_TOKEN

_PREFACE = "This conversation goes on from a summary. Carry on from it, and read a file again before you edit it."
_FULL = 0.8  # Of the model's context. The rest is for the notes.
_LAST_CALLS = 4
_IMAGE_TOKENS = 5000  # About the most that one costs, however many bytes it has.
_LAST_REMARKS = 3
_CALL_CHARACTERS = 1500
_SECTION_CHARACTERS = 24_000


class Compactor:
    """Summarises a unit's conversation when it nears the model's context."""

    def __init__(self, run: LiveRun, contract: Contract[LoopTerms], requester: ModelRequester) -> None:
        self._run, self._question, self._terms, self._requester = run, contract.prose, contract.terms, requester

    def is_due(self, unit: UnitState) -> bool:
        """Whether the person has asked for it, or the conversation has reached the size for compaction."""
        if self._is_asked_for(unit):
            return True
        added = sum(
            _IMAGE_TOKENS if block["type"] == "image" else len(msgspec.json.encode(block)) // CHARACTERS_PER_TOKEN
            for block in unit.messages[-1]["content"]
        )
        limit = self._terms.compact_at_tokens
        if window := self._requester.context_window:
            limit = min(limit, int(window * _FULL))
        return unit.context_tokens > 0 and unit.context_tokens + added >= limit

    async def compact(self, unit: UnitState) -> None:
        """Replaces the history with a summary, built on the model's own notes if it can write any."""
        question = self._question
        if not self._is_asked_for(unit):
            self._require_progress(unit, "The conversation keeps filling up.")
        elif focus := self._run.state.options.compact:
            question += f"\n\nThe user wants the notes to keep this above all: {focus}"
        notes = ""
        with suppress(HistoryRefused):
            reply = await self._requester.request(unit, aside=question)
            notes = _text_of(reply.blocks) if reply.stop_reason == "end_turn" else ""
        self._replace(unit, notes)

    def compact_locally(self, unit: UnitState, refusal: HistoryRefused) -> None:
        """Replaces the history without asking the model, since the provider refuses that history."""
        self._require_progress(unit, refusal.message)
        self._replace(unit, "")

    def _is_asked_for(self, unit: UnitState) -> bool:
        state = self._run.state
        return state.options.compact is not None and unit is state.unit and len(unit.messages) > 1

    def _require_progress(self, unit: UnitState, trouble: str) -> None:
        recent = sum(unit.steps - steps < self._terms.compactions_within_steps for steps in unit.compacted_at_steps)
        if recent >= self._terms.compactions:
            message = f"{trouble} Starting again from a summary did not help, after {count(recent, 'try', 'tries')}."
            raise Pause("agent_error", message, "Start again with a smaller request, or resume to try once more.")

    def _replace(self, unit: UnitState, notes: str) -> None:
        brief, *later = unit.said
        words = [message.text for message in later if message.origin != "engine"]
        calls = [
            (entry, entry.finished)
            for entry in self._run.state.entries
            if isinstance(entry, ToolCallEntry) and entry.finished and entry.finished.unit == unit.id
        ]
        edited = {str(call.arguments.get("path", "")) for call, finished in calls if finished.diff}
        changes = self._run.state.tasks[unit.started.task].changes
        edited |= {file.path for file in changes.files} if changes else set()
        answers = [_described(call, finished) for call, finished in calls if call.tool == "ask_user"]
        submitted_at = max((finished.at for _, finished in calls if finished.result is not None), default=0)
        answered, pending = _instructions(later, submitted_at)
        sections = {
            "first_request": brief.text,
            "earlier_user_messages": _bounded(words[:-1]),
            "user_answers": _bounded(answers),
            "instructions_before_your_last_submit": "\n\n".join(_bounded([text]) for text in answered),
            "your_notes": _bounded([notes] if notes.strip() else _remarks(unit)),
            "files_changed": _bounded(["\n".join(sorted(edited))]),
            "last_calls": _bounded([_described(*pair) for pair in calls[-_LAST_CALLS:]]),
            "instructions_to_act_on_now": "\n\n".join(pending),
            "latest_user_message": "".join(words[-1:]),
        }
        parts = [f"<{name}>\n{text}\n</{name}>" for name, text in sections.items() if text]
        self._run.emit(ev.Compacted(unit.id, "\n\n".join([_PREFACE, *parts])))


def _instructions(messages: list[ev.MessageAdded], submitted_at: float) -> tuple[list[str], list[str]]:
    """Returns what the engine said before the last submit (the latest of each purpose), and all since."""
    given = [message for message in messages if message.origin == "engine" and not message.purpose.is_nudge]
    answered = {(message.purpose, message.key): message.text for message in given if message.at < submitted_at}
    return list(answered.values()), [message.text for message in given if message.at >= submitted_at]


def _remarks(unit: UnitState) -> list[str]:
    """Returns a stand-in for new notes: those of the last summary, and the last things that the model said."""
    earlier = _text_of(unit.messages[0]["content"]).partition("<your_notes>\n")[2].partition("\n</your_notes>")[0]
    said = [text for turn in unit.messages if turn["role"] == "assistant" and (text := _text_of(turn["content"]))]
    return [earlier, *(head_and_tail(text, _CALL_CHARACTERS) for text in said[-_LAST_REMARKS:])]


def _text_of(blocks: list[ev.Json]) -> str:
    return "\n".join(block["text"] for block in blocks if block["type"] == "text")


def _described(call: ToolCallEntry, finished: ev.ToolFinished) -> str:
    arguments = one_line(msgspec.json.encode(call.arguments).decode(), 300)
    return f"{call.tool} {arguments}\n{head_and_tail(finished.output, _CALL_CHARACTERS)}"


def _bounded(parts: list[str]) -> str:
    return head_and_tail("\n\n".join(filter(None, parts)), _SECTION_CHARACTERS)
