"""Drafts that a role makes and a person approves."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Generic

import msgspec
import yaml
from msgspec import Struct

from forge_tui.agent.results import Verdict
from forge_tui.agent.roles import Role
from forge_tui.base.errors import ForgeError
from forge_tui.base.formats.typed_yaml import load_yaml
from forge_tui.base.threads import in_thread
from forge_tui.gsd.tree.unit_documents import UnitDocuments
from forge_tui.journal import keys
from forge_tui.journal.decider import Who
from forge_tui.journal.questions import Proposal
from forge_tui.journal.state import TaskState
from forge_tui.pipeline.context import RunContext
from forge_tui.pipeline.memo import R
from forge_tui.pipeline.pauses import pause_error
from forge_tui.pipeline.roles import RoleRunner


@dataclass
class DraftAuthor(Generic[R]):
    """Has a role write a draft and its revisions, in one conversation named `key`."""

    roles: RoleRunner
    key: str
    role: str | Role
    kind: type[R]
    render: Callable[[R], str]
    check: Callable[[R], list[str]]

    async def draft(self, brief: Callable[[], Awaitable[str]]) -> R:
        return await self.roles.consult(self.key, self.role, self.kind, brief, check=self.check)

    async def revise(self, key: str, draft: R, reason: str) -> R:
        """Returns a new draft. The role is shown the old one, which a person may have edited."""
        text = f"This was not accepted:\n\n{self.render(draft)}\nThe reason: {reason}\n\nSubmit the whole of it again."
        return await self.roles.consult(key, self.role, self.kind, text, check=self.check, unit=self.key)

    async def approved(self, title: str, draft: R) -> R:
        return await approved_draft(
            self.roles, self.key, draft, title=title, render=self.render, revise=self.revise, check=self.check
        )


async def has_document(run_context: RunContext, task: TaskState, *kinds: str) -> bool:
    """Whether the task has a document of any of these kinds in `.gsd/`."""
    return await run_context.read(lambda root: UnitDocuments(root, task.id).has(*kinds))


async def record_document(run_context: RunContext, task: TaskState, kind: str, text: str) -> None:
    """Records the task's document of that kind, such as `SCOPE`."""
    unit, ids = task.path.root, task.path.below_root

    def write(root: Path) -> dict[str, str]:
        return {UnitDocuments(root, unit).path(kind, *ids): text}

    await run_context.record(task, kind, write)


async def approved_draft(
    roles: RoleRunner,
    key: str,
    draft: R,
    *,
    title: str,
    render: Callable[[R], str],
    revise: Callable[[str, R, str], Awaitable[R]],
    check: Callable[[R], list[str]],
) -> R:
    """Returns the draft once it is approved, with the person's edits.

    After a rejection, `revise(key, draft, reason)` makes the next draft.
    """
    kind, note, unreadable = type(draft), "", ""
    for turn in count():
        if roles.memo.has(keys.approved(key)):
            break
        step = keys.approval_round(key, turn)
        choice, words = await _decision(roles, step, turn, title, render(draft), unreadable or _as_yaml(draft), note)
        note = unreadable = ""
        if choice == "approve":
            roles.memo.put(keys.approved(key), draft)
        elif choice == "reject":
            draft = await revise(keys.revision(step), draft, words or "It was rejected, with no reason given.")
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
    return roles.memo.get(keys.approved(key), kind)


async def _decision(
    roles: RoleRunner, key: str, rejections: int, title: str, document: str, data: str, note: str
) -> tuple[str, str]:
    """Returns the choice and the words of whoever decides on this draft. An answer that a person gave stands."""
    run, task = roles.run, roles.task
    question_id = keys.of_task(task.id, key)
    who = Who.PERSON if question_id in run.state.answers else run.decider.who("proposal")
    if who is Who.MODEL:
        # Remembered rejections would meet a fixed cap again at once, so each resume grants more.
        if rejections > roles.assignment.route.debate_rounds * (1 + run.state.pauses):
            raise pause_error(run, task, "review_blocked", f"{title} was rejected {rejections} times by its validator.")
        brief = f"## Request\n{roles.assignment.request}\n\n## {title}\n{document}"
        verdict = await roles.consult(keys.validation(key), "validator", Verdict, brief)
        return verdict.verdict, verdict.reason
    if who is Who.PREAPPROVED:
        return "approve", ""
    answer = await run.ask(Proposal(title, document, data, note, task.id, id=question_id))
    return answer.choice, answer.text


def _as_yaml(draft: Struct) -> str:
    return yaml.safe_dump(
        msgspec.json.decode(msgspec.json.encode(draft)), sort_keys=False, allow_unicode=True, width=110
    )
