"""Reads one milestone or loose task: what it holds, what it is called, and how far it has come."""

import re
from collections.abc import Collection, Sequence
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from forge_tui.base.task_id import TaskId
from forge_tui.gsd.ids import canonical_id, id_sort_key
from forge_tui.gsd.tree.folder_index import FolderIndex, read_folder_index
from forge_tui.gsd.tree.model import FileProblem, Kind, PlanNode, Status
from forge_tui.gsd.tree.node_files import NodeFiles
from forge_tui.gsd.tree.outline import OutlineEntry, read_outline, referenced_ids

_NOT_FINISHED = {"active", "pending", "in_progress"}
_FAILED = {"blocked", "failed", "failure", "incomplete"}
_BLOCKER = re.compile(r"^#\s+BLOCKER\b", re.MULTILINE | re.IGNORECASE)
_NUMBERED = re.compile(r"(M\d+)(?:-[a-z0-9]{6}$)?", re.IGNORECASE)


def read_milestone(root: Path, folder: str, only: str | None = None) -> PlanNode:
    shelf = read_folder_index(root, folder, only)
    documents = NodeFiles(root, shelf)
    name = milestone_id(shelf)
    node = _node("milestone", name, shelf.id, f"{folder}/{name}", shelf, documents)
    node.depends = tuple(documents.values("CONTEXT", "depends_on") or documents.values("CONTEXT-DRAFT", "depends_on"))
    roadmap = documents.text("ROADMAP")
    entries = read_outline(roadmap, "S")
    if not entries and (named := re.search(r"\bS0?1\b", roadmap)) and "SUMMARY" not in documents:
        line = roadmap.count("\n", 0, named.start()) + 1
        documents.complain("ROADMAP", line, "no slice can be read here. List them as `- [ ] **S01: Title**`.")
    # A folder that a sound roadmap does not list is a slice that was dropped.
    is_sound = roadmap.strip() and not any(problem.path == node.plan for problem in documents.problems)
    units = _paired(entries, shelf, with_unlisted=not is_sound)
    node.children = tuple(_slice(root, node, entry, child) for entry, child in units)
    node.status = _milestone_status(node, shelf, documents)
    node.problems = (*documents.problems, *_dependency_problems(node))
    return node


def read_loose_task(root: Path, folder: str) -> PlanNode:
    shelf = read_folder_index(root, folder)
    return _task(root, shelf.id, f"{folder}/{shelf.id}", None, shelf)


def ready_nodes(siblings: Sequence[PlanNode], statuses: Collection[Status]) -> list[PlanNode]:
    """Returns those with one of `statuses` that wait for nothing."""
    done = {canonical_id(node.id) for node in siblings if node.settled}
    return [node for node in siblings if node.status in statuses and done.issuperset(map(canonical_id, node.depends))]


def milestone_id(shelf: FolderIndex) -> str:
    """Returns the ID of a milestone's folder.

    The folder `M007-some-name` holds `M007`, unless its files carry the whole name.
    """
    found = _NUMBERED.match(shelf.id)
    is_named_in_full = any(path.startswith(f"{shelf.folder}/{shelf.id}-") for path in shelf.files.values())
    return found[0] if found and not is_named_in_full else shelf.id


def _milestone_status(node: PlanNode, shelf: FolderIndex, documents: NodeFiles) -> Status:
    if "SUMMARY" in documents:
        reported = documents.word("SUMMARY", "status")
        if reported in _FAILED or _BLOCKER.search(documents.text("SUMMARY")):
            return "blocked"
        if reported not in _NOT_FINISHED:
            return "done"
    return "parked" if "PARKED" in shelf.files else _status_of_children(node)


def _slice(root: Path, milestone: PlanNode, entry: OutlineEntry | None, shelf: FolderIndex) -> PlanNode:
    documents = NodeFiles(root, shelf)
    folder = shelf.folder or f"{milestone.stem.rpartition('/')[0]}/slices/{shelf.id}"
    name = entry.id if entry else shelf.id
    node = _node("slice", name, f"{milestone.key}/{name}", f"{folder}/{shelf.id}", shelf, documents, entry)
    tasks = []
    for listed, child in _paired(read_outline(documents.text("PLAN"), "T"), shelf, with_unlisted=True):
        stem = f"{child.folder or folder + '/tasks'}/{child.id}"
        tasks.append(_task(root, f"{node.key}/{listed.id if listed else child.id}", stem, listed, child))
    node.children = tuple(tasks)
    node.status = "done" if (entry and entry.done) or "SUMMARY" in documents else _status_of_children(node)
    node.problems = (*documents.problems, *_dependency_problems(node))
    return node


def _task(root: Path, key: str, stem: str, entry: OutlineEntry | None, shelf: FolderIndex) -> PlanNode:
    documents = NodeFiles(root, shelf)
    node = _node("task", TaskId.parse(key).name, key, stem, shelf, documents, entry)
    node.depends = node.depends or referenced_ids(" ".join(documents.values("PLAN", "depends")), "T")
    reported = documents.word("PLAN", "status") or documents.word("BRIEF", "status")
    if (entry and entry.done) or "SUMMARY" in documents or reported == "done":
        node.status = "done"
    elif reported in ("running", "in_progress"):
        node.status = "in_progress"
    elif reported == "blocked":
        node.status = "blocked"
    elif reported == "discarded":
        node.status = "discarded"
    node.problems = tuple(documents.problems)
    return node


def _node(
    kind: Kind,
    name: str,
    key: str,
    stem: str,
    shelf: FolderIndex,
    documents: NodeFiles,
    entry: OutlineEntry | None = None,
) -> PlanNode:
    plans = (shelf.files.get(kind) for kind in ("ROADMAP", "PLAN", "BRIEF", "CONTEXT", "CONTEXT-DRAFT"))
    node = PlanNode(
        kind, name, key, stem=stem, plan=next(filter(None, plans), ""), summary=shelf.files.get("SUMMARY", "")
    )
    if entry:
        node.title, node.risk, node.depends, node.line = entry.title, entry.risk, entry.depends, entry.line
        node.domain = entry.domain
    node.title = node.title or documents.title(name)
    node.verification = documents.word("SUMMARY", "verification")
    return node


def _paired(
    entries: list[OutlineEntry], shelf: FolderIndex, *, with_unlisted: bool
) -> list[tuple[OutlineEntry | None, FolderIndex]]:
    listed: list[tuple[OutlineEntry | None, FolderIndex]] = [(entry, shelf.child(entry.id)) for entry in entries]
    known = {canonical_id(entry.id) for entry in entries}
    unlisted = [child for name, child in shelf.children.items() if name not in known] if with_unlisted else []
    return [*listed, *((None, child) for child in sorted(unlisted, key=lambda child: id_sort_key(child.id)))]


def _status_of_children(node: PlanNode) -> Status:
    if not all(child.settled for child in node.children) and not ready_nodes(node.children, ("pending", "in_progress")):
        return "blocked"
    return "in_progress" if any(child.status != "pending" for child in node.children) else "pending"


def _dependency_problems(node: PlanNode) -> list[FileProblem]:
    """Reports bad dependencies, but only where they stand in the way: finished work may name whatever it likes."""
    known = {canonical_id(child.id): child for child in node.children}
    waiting = {name: child for name, child in known.items() if child.depends and not (child.settled or node.done)}

    def problem(child: PlanNode, message: str) -> FileProblem:
        return FileProblem(node.plan, child.line, message) if child.line else FileProblem(child.plan, 1, message)

    problems = [
        problem(child, f"{child.id} depends on {name}, which {node.id} does not have.")
        for child in waiting.values()
        for name in child.depends
        if canonical_id(name) not in known
    ]
    try:
        TopologicalSorter({name: map(canonical_id, child.depends) for name, child in waiting.items()}).prepare()
    except CycleError as error:
        circle = [known[name] for name in error.args[1]]
        problems.append(problem(circle[0], f"these wait for each other: {' → '.join(child.id for child in circle)}."))
    return problems
