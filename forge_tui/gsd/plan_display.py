"""How the plan reads, on any screen."""

from pathlib import Path

from forge_tui.base.display.styled_lines import Line, Span, Tone
from forge_tui.base.text import one_line
from forge_tui.gsd.tree.folder_index import GSD
from forge_tui.gsd.tree.model import PlanNode, ProjectPlan, Status

MARKS: dict[Status, Span] = {
    "done": Span("✓", "good"),
    "in_progress": Span("●", "accent"),
    "pending": Span("○", "muted"),
    "blocked": Span("⊘", "warn"),
    "parked": Span("‖", "muted"),
    "discarded": Span("–", "muted"),
}


def node_line(node: PlanNode) -> Line:
    """Returns a node's row in the plan. Risk and dependencies are shown only while they matter."""
    tone: Tone = "muted" if node.settled else "plain"
    notes = []
    if node.problems:
        notes.append(Span("⚠ broken", "bad"))
    if node.children:
        notes.append(Span("{}/{}".format(*node.progress), "muted"))
    if node.status in ("blocked", "parked", "discarded"):
        notes.append(Span(node.status, "muted" if node.settled else "warn"))
    if node.risk and not node.done:
        notes.append(Span(f"risk {one_line(node.risk, 12)}", "warn" if node.risk == "high" else "muted"))
    if node.depends and not node.settled:
        notes.append(Span(f"after {one_line(', '.join(node.depends), 60)}", "muted"))
    if node.verification not in ("", "verified"):
        notes.append(Span(one_line(node.verification.replace("_", " "), 24), "warn"))
    name = [MARKS[node.status], Span(f" {one_line(node.id)} ", "muted"), Span(one_line(node.title), tone)]
    return [*name, *(Span(f"  {note.text}", note.tone) for note in notes)]


def next_step_hint(project: ProjectPlan) -> str:
    if not project.active:
        return "every milestone is done" if all(node.done for node in project.milestones) else "no milestone is ready"
    key = project.active[-1].key
    return f"{project.next_unit} {key}" if project.next_unit else f"nothing, because {key} is blocked"


def gsd2_warning(root: Path) -> list[Line]:
    """Returns the warning to show after a change by hand, if GSD-2 keeps a database here."""
    text = "GSD-2 rebuilds its Markdown from gsd.db, and may undo this when it next runs."
    return [[Span(text, "warn")]] if (root / GSD / "gsd.db").exists() else []
