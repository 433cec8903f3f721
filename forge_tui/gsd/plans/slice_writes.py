"""The `writes:[...]` tag of a roadmap's slices. Slices that have none are built one at a time."""

import re
from pathlib import Path

from forge_tui.gsd.tree.model import PlanNode
from forge_tui.gsd.tree.node_files import read_or_empty

_WRITES = re.compile(r"`writes:\[([^`]*)\]`")


def slice_writes(root: Path, milestone: PlanNode) -> dict[str, list[str]]:
    lines = ["", *read_or_empty(root, milestone.plan, []).split("\n")] if milestone.plan else []
    tags = {node.id: _WRITES.search(lines[node.line]) for node in milestone.children if node.line < len(lines)}
    return {name: [path.strip() for path in tag[1].split(",") if path.strip()] for name, tag in tags.items() if tag}
