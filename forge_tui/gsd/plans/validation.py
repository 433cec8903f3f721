"""What makes a list of slices or of tasks a plan. Its author's IDs only link the entries; ours go on disk."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import TypeVar

from msgspec import structs

from forge_tui.base.text import one_line
from forge_tui.gsd.ids import canonical_id
from forge_tui.gsd.markdown.writing import plain_title
from forge_tui.gsd.plans.model import PlannedSlice, PlannedTask
from forge_tui.gsd.tree.outline import Letter

Item = TypeVar("Item", PlannedTask, PlannedSlice)
MOST_ENTRIES = 500
_OUTSIDE = re.compile(r"\s*(?:$|[/\\~]|[A-Za-z]:[/\\])|(?:.*[/\\])?(?:\.\.|\.git|\.gsd)(?:[/\\]|$)", re.DOTALL)
_BREAKS_A_TAG = re.compile(r"[,`|]")


def assign_ids(items: Sequence[Item], letter: Letter, taken: Iterable[str] = ()) -> list[Item]:
    """Returns the items under IDs that follow all of `taken`, and with titles that are only text."""
    ids = fresh_ids(letter, taken, len(items))
    renamed = dict(zip(_names(items, ids), ids, strict=True))
    return [
        structs.replace(
            item,
            id=name,
            title=plain_title(item.title),
            depends=list(dict.fromkeys(renamed.get(_key(other), other.strip().upper()) for other in item.depends)),
        )
        for item, name in zip(items, ids, strict=True)
    ]


def fresh_ids(letter: Letter, taken: Iterable[str], amount: int) -> list[str]:
    highest = max((int(found[1]) for name in taken if (found := re.match(r"[STst](\d{1,4})", name))), default=0)
    return [f"{letter}{highest + step:02}" for step in range(1, amount + 1)]


def plan_problems(
    items: Sequence[Item], letter: Letter, taken: Collection[str] = (), standing: Collection[str] = ()
) -> list[str]:
    """Returns what is wrong with a plan. `standing` are those of `taken` that an entry may depend on."""
    noun = "slice" if letter == "S" else "task"
    if not 0 < len(items) <= MOST_ENTRIES:
        return [f"A plan has from 1 to {MOST_ENTRIES} {noun}s, and this has {len(items)}."]
    ids = fresh_ids(letter, taken, len(items))
    names: list[str] = _names(items, ids)
    shown = {name: one_line(item.id, 40) or fresh for name, item, fresh in zip(names, items, ids, strict=True)}
    known = {*names, *map(_key, standing)}
    problems = [f"More than one {noun} has the id {shown[name]}." for name, uses in Counter(names).items() if uses > 1]
    for name, item in zip(names, items, strict=True):
        problems += [f"{shown[name]} {problem}" for problem in _own_problems(item, known)]
    try:
        TopologicalSorter({name: map(_key, item.depends) for name, item in zip(names, items, strict=True)}).prepare()
    except CycleError as error:
        problems.append(f"These wait for each other: {' → '.join(shown[name] for name in error.args[1])}.")
    return problems


def is_writable_path(path: str) -> bool:
    """Whether a path is in the repository, and outside the folders of git and of the plans."""
    return not _OUTSIDE.match(path)


def _own_problems(item: PlannedTask | PlannedSlice, known: set[str]) -> list[str]:
    problems = [] if plain_title(item.title) else ["has no title."]
    unknown = [name for name in item.depends if _key(name) not in known]
    problems += [f"depends on `{one_line(name, 40)}`, which the plan does not have." for name in unknown]
    paths = [*item.writes, *(item.must_haves.paths if isinstance(item, PlannedTask) else ())]
    problems += [
        f"names `{one_line(path)}`, which is no path that work may change."
        for path in paths
        if not is_writable_path(path)
    ]
    if isinstance(item, PlannedSlice):
        awkward = filter(_BREAKS_A_TAG.search, item.writes)
        problems += [f"writes `{one_line(path)}`: give each path or glob by itself." for path in awkward]
    return problems


def _names(items: Sequence[Item], ids: Sequence[str]) -> list[str]:
    """Returns the name by which each item is depended on.

    One without an ID goes by that which it will get, unless another entry uses that.
    """
    given = {_key(item.id) for item in items}
    spare = [f"{name}'" if name in given else name for name in map(_key, ids)]
    return [_key(item.id) or name for item, name in zip(items, spare, strict=True)]


def _key(name: str) -> str:
    return canonical_id(name.strip())
