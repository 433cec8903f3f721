"""`record`: marks a task done, blocked, pending or discarded by hand, or drops a slice."""

from pathlib import Path

from forge_tui.base.display.styled_lines import Span
from forge_tui.base.errors import ForgeError
from forge_tui.base.files import read_document
from forge_tui.base.redaction.secret_names import is_secret_path
from forge_tui.base.task_id import TaskId
from forge_tui.base.text import one_line, printable
from forge_tui.commands.spec import CommandReport
from forge_tui.gsd.ids import format_timestamp
from forge_tui.gsd.plan_display import gsd2_warning
from forge_tui.gsd.plans.rendering import changed_roadmap_text
from forge_tui.gsd.records.progress import task_file, task_finished_records, task_status_records
from forge_tui.gsd.records.summaries import summary_text
from forge_tui.gsd.stores.files import editable_text
from forge_tui.gsd.stores.records import write_records
from forge_tui.gsd.tree.folder_index import find_root
from forge_tui.gsd.tree.loading import read_project
from forge_tui.gsd.tree.lookup import matching_nodes, only_node
from forge_tui.gsd.tree.model import PlanNode, ProjectPlan


def record_outcome(folder: Path, task: str, outcome: str, evidence: str | None = None) -> CommandReport:
    root = find_root(folder)
    project = read_project(root)
    named = matching_nodes(project, task)
    if outcome == "discarded" and named and all(node.kind == "slice" for node in named):
        return _drop_slice(root, project, only_node([node for node in named if not node.done] or named, task))
    node = _open_task(project, task)
    evidence_path = task_file(project, node, "EVIDENCE")
    records = {}
    if evidence:
        earlier = editable_text(root, evidence_path) or f"# {node.id}: Evidence\n"
        records[evidence_path] = earlier + _evidence_section(folder / Path(evidence).expanduser(), outcome)
    elif outcome not in ("pending", "discarded"):
        raise ForgeError(f"Recording a task as {outcome} needs evidence.", "Add --evidence FILE: a log or a note.")
    if outcome == "done":
        records |= task_finished_records(root, project, node, _summary(project, node, Path(evidence_path).name))
    else:
        records |= task_status_records(root, project, node, outcome.upper())
    write_records(root, records)

    verdict = "done, unverified" if outcome == "done" else outcome
    lines = [[Span(f"{node.key} is recorded as {verdict}.")], *([Span(f"  {path}", "muted")] for path in records)]
    lines += gsd2_warning(root)
    return CommandReport(
        lines, {"task": node.key, "outcome": outcome, "verification": "unverified", "files": list(records)}
    )


def _drop_slice(root: Path, project: ProjectPlan, node: PlanNode) -> CommandReport:
    """Takes a slice off its roadmap. Its own files stay."""
    milestone = project.parent(node)
    if node.done:
        raise ForgeError(f"{node.key} is already done.", "To take its code back, use `forge-tui undo`.")
    if not milestone or not node.line:
        raise ForgeError(f"No roadmap lists {node.key}.", "Delete its folder instead.")
    waiting = [other.id for other in milestone.children if node.id in other.depends and not other.done]
    if waiting:
        raise ForgeError(f"{node.id} is needed by {', '.join(waiting)}.", f"Drop that first, or edit {milestone.plan}.")
    write_records(root, {milestone.plan: changed_roadmap_text(editable_text(root, milestone.plan), [], [node.id])})
    lines = [[Span(f"{node.key} is off the roadmap.")], [Span(f"  {milestone.plan}", "muted")], *gsd2_warning(root)]
    return CommandReport(lines, {"task": node.key, "outcome": "discarded", "files": [milestone.plan]})


def _open_task(project: ProjectPlan, name: str) -> PlanNode:
    matches = matching_nodes(project, name)
    tasks = [node for node in matches if node.kind == "task"]
    node = only_node([task for task in tasks if not task.settled] or tasks or matches, name)
    if node.kind != "task":
        raise ForgeError(
            f"{node.key} is a {node.kind}, not a task.", f"`forge-tui explain {node.key}` lists its parts."
        )
    if node.done:
        raise ForgeError(f"{node.key} is already done.", "To reopen it, remove its tick and its SUMMARY.")
    return node


def _evidence_section(file: Path, outcome: str) -> str:
    """Returns a Markdown section that quotes the file. It is indented, so that whatever the file holds stays text."""
    if not file.is_file():
        raise ForgeError(f"There is no file {file}.", "Give --evidence a text file, such as a log or a note.")
    if is_secret_path(file) or is_secret_path(file.resolve()):
        raise ForgeError(f"{file} looks like a file of secrets, and evidence gets committed.", "Choose another file.")
    text = printable(read_document(file)).strip("\n")
    if not text.strip():
        raise ForgeError(f"{file} is empty.", "Write down what shows this outcome.")
    quoted = "".join(f"    {line}".rstrip() + "\n" for line in text.splitlines())
    return f"\n## Recorded as {outcome} at {format_timestamp()}, from {one_line(file.name)}\n\n{quoted}"


def _summary(project: ProjectPlan, node: PlanNode, evidence_name: str) -> str:
    identity = {"id": node.id}
    task = TaskId.parse(node.key)
    if task.parent:
        identity |= {"parent": task.parent.name, "milestone": task.root}
    account = f"Recorded by hand; no check was run.\n\nThe evidence is in `{evidence_name}`."
    return summary_text(identity, node.title, account, "unverified", dialect=project.dialect)
