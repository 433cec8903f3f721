"""`record`: a task's outcome on a person's word."""

from pathlib import Path

from forge_tui.base.errors import ForgeError
from forge_tui.base.files import read_document
from forge_tui.base.lines import Span
from forge_tui.base.secret_files import is_secret
from forge_tui.base.text import one_line, printable
from forge_tui.commands.spec import Report
from forge_tui.gsd.ids import stamp
from forge_tui.gsd.layout import find_root
from forge_tui.gsd.lookup import matching_nodes, only_node
from forge_tui.gsd.model import Node, Project
from forge_tui.gsd.progress import finished_task, task_file, with_status
from forge_tui.gsd.project import read_project
from forge_tui.gsd.stores.files import editable_text
from forge_tui.gsd.stores.records import write_records
from forge_tui.gsd.task_records import summary_text
from forge_tui.gsd.wording import gsd2_warning


def record(folder: Path, task: str, outcome: str, evidence: str | None = None) -> Report:
    root = find_root(folder)
    project = read_project(root)
    node = _open_task(project, task)
    evidence_path = task_file(project, node, "EVIDENCE")
    records = {}
    if evidence:
        earlier = editable_text(root, evidence_path) or f"# {node.id}: Evidence\n"
        records[evidence_path] = earlier + _evidence_section(folder / Path(evidence).expanduser(), outcome)
    elif outcome not in ("pending", "discarded"):
        raise ForgeError(f"Recording a task as {outcome} needs evidence.", "Add --evidence FILE: a log or a note.")
    if outcome == "done":
        records |= finished_task(root, project, node, _summary(project, node, Path(evidence_path).name))
    else:
        records |= with_status(root, project, node, outcome.upper())
    write_records(root, records)

    verdict = "done, unverified" if outcome == "done" else outcome
    lines = [[Span(f"{node.key} is recorded as {verdict}.")], *([Span(f"  {path}", "muted")] for path in records)]
    lines += gsd2_warning(root)
    return Report(lines, {"task": node.key, "outcome": outcome, "verification": "unverified", "files": list(records)})


def _open_task(project: Project, name: str) -> Node:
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
    """Indented, so that whatever the file holds stays text."""
    if not file.is_file():
        raise ForgeError(f"There is no file {file}.", "Give --evidence a text file, such as a log or a note.")
    if is_secret(file) or is_secret(file.resolve()):
        raise ForgeError(f"{file} looks like a file of secrets, and evidence gets committed.", "Choose another file.")
    if not (text := printable(read_document(file)).strip("\n")).strip():
        raise ForgeError(f"{file} is empty.", "Write down what shows this outcome.")
    quoted = "".join(f"    {line}".rstrip() + "\n" for line in text.splitlines())
    return f"\n## Recorded as {outcome} at {stamp()}, from {one_line(file.name)}\n\n{quoted}"


def _summary(project: Project, node: Node, evidence_name: str) -> str:
    identity = {"id": node.id}
    if "/" in node.key:
        milestone, parent, _ = node.key.split("/")
        identity |= {"parent": parent, "milestone": milestone}
    account = f"Recorded by hand; no check was run.\n\nThe evidence is in `{evidence_name}`."
    return summary_text(identity, node.title, account, "unverified", dialect=project.dialect)
