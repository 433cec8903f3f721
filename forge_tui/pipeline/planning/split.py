"""The planning step that cuts an epic into milestones."""

from functools import partial

from msgspec import Struct

from forge_tui.agent.results import EpicSplit
from forge_tui.base.text import one_line
from forge_tui.gsd.markdown.writing import render_document
from forge_tui.journal import keys
from forge_tui.pipeline.drafts import DraftAuthor
from forge_tui.pipeline.prompts.briefs import milestone_brief
from forge_tui.pipeline.roles import RoleRunner

_MOST_MILESTONES = 50


class EpicMilestones(Struct):
    """The approved milestones of an epic, as the journal remembers them."""

    requests: list[str]  # The first line of each is its title.


async def run(roles: RoleRunner) -> None:
    if roles.memo.has(keys.EPIC_MILESTONES):
        return
    roles.enter("split")
    author = DraftAuthor(roles, keys.EPIC_SPLIT, "splitter", EpicSplit, partial(_text, roles.task.title), _problems)
    split = await author.approved(
        "The list of milestones", await author.draft(partial(milestone_brief, roles.run_context, roles.assignment))
    )
    roles.memo.put(
        keys.EPIC_MILESTONES, EpicMilestones([f"{one_line(part.title)}\n\n{part.request}" for part in split.milestones])
    )


def _text(title: str, split: EpicSplit) -> str:
    parts = {f"{at}. {one_line(part.title)}": part.request for at, part in enumerate(split.milestones, 1)}
    return render_document(title, parts)


def _problems(split: EpicSplit) -> list[str]:
    if not 0 < len(split.milestones) <= _MOST_MILESTONES:
        return [f"An epic has from 1 to {_MOST_MILESTONES} milestones, and this has {len(split.milestones)}."]
    blank = [at for at, part in enumerate(split.milestones, 1) if not (one_line(part.title) and one_line(part.request))]
    return [f"Milestone {at} needs both a title and a request." for at in blank]
