"""Drafts that a role makes and a person approves."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Generic

import msgspec
import yaml
from msgspec import Struct

from forge_tui.agent.results.verdict import Result as Verdict
from forge_tui.agent.roles import Role
from forge_tui.base.errors import ForgeError
from forge_tui.base.formats.typed_yaml import load_yaml
from forge_tui.base.threads import in_thread
from forge_tui.gsd.tree.unit_documents import UnitDocuments
from forge_tui.journal.questions import Proposal
from forge_tui.pipeline.roles import R, RoleRunner


@dataclass
class DraftAuthor(Generic[R]):
    """One conversation, named `key`, which writes the first draft and every revision."""

    desk: RoleRunner
    key: str
    role: str | Role
    kind: type[R]
    render: Callable[[R], str]
    check: Callable[[R], list[str]]

    async def draft(self, brief: Callable[[], Awaitable[str]]) -> R:
        return await self.desk.consult(self.key, self.role, self.kind, brief, check=self.check)

    async def revise(self, key: str, draft: R, reason: str) -> R:
        """It is shown the draft, which a person may have edited."""
        text = f"This was not accepted:\n\n{self.render(draft)}\nThe reason: {reason}\n\nSubmit the whole of it again."
        return await self.desk.consult(key, self.role, self.kind, text, check=self.check, unit=self.key)

    async def approved(self, title: str, draft: R) -> R:
        return await approved_draft(
            self.desk, self.key, draft, title=title, render=self.render, revise=self.revise, check=self.check
        )


async def has_document(desk: RoleRunner, *kinds: str) -> bool:
    return await desk.run_context.read(lambda root: UnitDocuments(root, desk.task.id).has(*kinds))


async def record_document(desk: RoleRunner, kind: str, text: str) -> None:
    """The task's document of that kind, such as `SCOPE`."""
    unit, *ids = desk.task.id.split("/")

    def write(root: Path) -> dict[str, str]:
        return {UnitDocuments(root, unit).path(kind, *ids): text}

    await desk.record(kind, write)


async def approved_draft(
    desk: RoleRunner,
    key: str,
    draft: R,
    *,
    title: str,
    render: Callable[[R], str],
    revise: Callable[[str, R, str], Awaitable[R]],
    check: Callable[[R], list[str]],
) -> R:
    """The draft once a person has approved it, as they may have edited it. Headless, a validator decides.

    After a rejection, `revise(key, draft, reason)` makes the next draft.
    """
    kind, note, unreadable = type(draft), "", ""
    for turn in count():
        if desk.is_memoized(f"{key} approved"):
            break
        step = f"{key} {turn}"
        choice, words = await _decision(desk, step, turn, title, render(draft), unreadable or _as_yaml(draft), note)
        note = unreadable = ""
        if choice == "approve":
            desk.memoize(f"{key} approved", draft)
        elif choice == "reject":
            draft = await revise(f"{step} revised", draft, words or "It was rejected, with no reason given.")
        else:
            try:
                edited = load_yaml(words, kind, "Your edit")
                problems = await in_thread(check, edited)
            except ForgeError as error:
                edited, problems = draft, [str(error)]
            if problems:
                note, unreadable = "\n".join(problems), words
            else:
                draft = edited
    return desk.memoized(f"{key} approved", kind)


async def _decision(
    desk: RoleRunner, key: str, turn: int, title: str, document: str, data: str, note: str
) -> tuple[str, str]:
    state, question_id = desk.run.state, f"{desk.task.id}:{key}"
    if state.options.headless and question_id not in state.answers:
        if turn > desk.cap_with_resumes(desk.route.debate_rounds):
            raise desk.stuck("review_blocked", f"{title} was rejected {turn} times by its validator.")
        brief = f"## Request\n{desk.request}\n\n## {title}\n{document}"
        verdict = await desk.consult(f"{key} validated", "validator", Verdict, brief)
        return verdict.verdict, verdict.reason
    if state.settings.approve == "all" and question_id not in state.answers:
        return "approve", ""
    answer = await desk.run.ask(Proposal(title, document, data, note, desk.task.id, id=question_id))
    return answer.choice, answer.text


def _as_yaml(draft: Struct) -> str:
    return yaml.safe_dump(
        msgspec.json.decode(msgspec.json.encode(draft)), sort_keys=False, allow_unicode=True, width=110
    )
