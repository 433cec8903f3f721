"""Finds a milestone, slice or task from what a person typed."""

import re

from forge_tui.base.errors import ForgeError
from forge_tui.base.task_id import TaskId
from forge_tui.base.text import one_line
from forge_tui.gsd.ids import canonical_id
from forge_tui.gsd.tree.model import PlanNode, ProjectPlan

_SEPARATOR = re.compile(r"[\s/\\:]+|__|(?<=\w)[-.](?=[ST]\d+(?:\.\d+)?(?:$|[-./]))", re.IGNORECASE)
_SHOWN = 8


def matching_nodes(project: ProjectPlan, name: str, *, prefixes: bool = True) -> list[PlanNode]:
    """Returns the nodes that `name` may mean.

    `name` is an ID or a path of them, such as `T01`, `S2/T1` or `M001-S02-T01`. A whole ID beats a prefix.
    """
    nodes = list(project.walk())
    if named := [node for node in nodes if node.key.upper() == name.strip().upper()]:
        return named
    parts = [part for part in _SEPARATOR.split(name.upper()) if part]
    for position, part in enumerate(parts):
        within = [inner for node in nodes for child in node.children for inner in child.walk()] if position else nodes
        whole = [node for node in within if canonical_id(part) in map(canonical_id, (node.id, node.key))]
        nodes = whole or [node for node in within if prefixes and _starts(node, part)]
    return nodes if parts else []


def only_node(matches: list[PlanNode], name: str) -> PlanNode:
    if len(matches) == 1:
        return matches[0]
    if not matches:
        raise ForgeError(f"`{one_line(name)}` is not in this project's plan.", "`forge-tui status --all` lists it all.")
    raise ambiguous_name_error(name, [node.key for node in matches])


def ambiguous_name_error(name: str, candidates: list[str]) -> ForgeError:
    more = f" or {len(candidates) - _SHOWN} more" if len(candidates) > _SHOWN else ""
    return ForgeError(f"`{one_line(name)}` could be {', '.join(candidates[:_SHOWN])}{more}.", "Name one in full.")


def _starts(node: PlanNode, part: str) -> bool:
    return any(name.upper().startswith(part) for name in (node.id, TaskId.parse(node.key).name))
