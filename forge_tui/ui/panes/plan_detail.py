"""The plan and summary of the item that is selected in the tree."""

from pathlib import Path
from typing import TYPE_CHECKING

from forge_tui.base.errors import ForgeError
from forge_tui.base.files import read_document
from forge_tui.base.task_id import TaskId
from forge_tui.journal.events import Json
from forge_tui.ui.draw.blocks import Block, section, text_block
from forge_tui.ui.draw.markdown import markdown_blocks
from forge_tui.ui.draw.transcript_entries import argument_text
from forge_tui.ui.keys import label

if TYPE_CHECKING:
    from collections.abc import Sequence

    from forge_tui.gsd.tree.model import FileProblem, PlanNode


def problem_blocks(problems: "Sequence[FileProblem]") -> list[Block]:
    return [text_block(str(problem), "bad", margin=[("! ", "bad")]) for problem in problems]


def node_blocks(root: Path, node: "PlanNode") -> list[Block]:
    """Draws an item of the plan with its documents. Does blocking I/O."""
    done, total = node.progress
    facts = (
        node.key,
        node.status.replace("_", " "),
        total and f"{done} of {total} done",
        node.risk and f"{node.risk} risk",
        node.depends and f"after {', '.join(node.depends)}",
        node.verification.replace("_", " "),
    )
    blocks = [
        text_block(node.title or node.id, "title"),
        text_block(" · ".join(str(fact) for fact in facts if fact), "muted"),
        *problem_blocks(node.problems),
    ]
    if node.done or node.status == "in_progress":
        blocks.append(text_block(f"{label('plan.open')} opens the run behind it.", "faint"))
    for path in filter(None, (node.summary, node.plan)):  # What came of it matters more than what was intended.
        blocks += [section(Path(path).name, "accent"), *_file_blocks(root / path)]
    if not node.plan and not node.summary:
        blocks.append(text_block(f"This {node.kind} has no plan or summary of its own yet.", "faint", gap=True))
        blocks += _roadmap_blocks(root, node) if node.kind == "slice" else []
    return blocks


def _roadmap_blocks(root: Path, node: "PlanNode") -> list[Block]:
    # Kept off the start-up path.
    from forge_tui.gsd.markdown.reading import table_cells
    from forge_tui.gsd.tree.unit_documents import UnitDocuments

    goal = UnitDocuments(root, TaskId.parse(node.key).root).slice_goal(node.id)
    if goal.startswith("|"):  # A row means little without its table.
        goal = " · ".join(cell for cell in table_cells(goal) if any(map(str.isalnum, cell)))
    return [section("In the roadmap", "accent"), *markdown_blocks(goal)] if goal else []


def step_blocks(step: Json) -> list[Block]:
    """Draws a step that is planned and has not begun."""
    blocks = [text_block(str(step.get("title", "")), "title"), text_block("pending", "muted")]
    for name, value in step.items():
        if value and name not in ("id", "title"):
            items = value if isinstance(value, list) else [value]
            blocks += [section(name.replace("_", " "), "accent"), *(text_block(argument_text(one)) for one in items)]
    return blocks


def _file_blocks(path: Path) -> list[Block]:
    from forge_tui.gsd.markdown.frontmatter import parse  # Kept off the start-up path.

    try:
        return markdown_blocks(parse(read_document(path)).body)
    except (ForgeError, OSError) as error:
        return [text_block(str(error), "bad", gap=True)]
