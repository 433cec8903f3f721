"""Reads a plan's unfinished tasks from `.gsd/`, whoever wrote them, as steps for the pipeline."""

import re
from pathlib import Path
from typing import Any

import msgspec

from forge_tui.base.errors import ForgeError
from forge_tui.base.text import head_and_tail
from forge_tui.gsd.markdown.frontmatter import FrontmatterFields, parse
from forge_tui.gsd.markdown.writing import find_section
from forge_tui.gsd.plans.model import LockedTest, MustHaves, PlannedTask
from forge_tui.gsd.plans.validation import is_writable_path
from forge_tui.gsd.tree.folder_index import GSD
from forge_tui.gsd.tree.model import FileProblem, PlanNode
from forge_tui.gsd.tree.node_files import read_or_empty
from forge_tui.gsd.tree.unit_documents import entry_text_at

_LONGEST_GOAL = 20_000
_TIERS = {name: name for name in ("light", "standard", "heavy", "max")}
_VERIFY = re.compile(r"^[\s*-]*Verify\**:\**[ \t]*(?:`([^`\n]+)`\.?|([a-z./][^`\n]*))[ \t]*$", re.MULTILINE)
_SENTENCE = re.compile(
    r"[^ -~]|, |\w\. |[a-z]\.$| (?:and|with|in|to|of|from|shows|returns|succeeds|exits|compiles)(?!\S)"
)
_QUOTED = re.compile(r""""[^"]*"|'[^']*'""")


def unfinished_tasks(root: Path, parent: PlanNode) -> list[PlannedTask]:
    """Returns the steps that are still to do under `parent`.

    Raises ForgeError, with file and line, for a plan that must not be carried out as it stands.
    """
    listing = read_or_empty(root, parent.plan, []) if parent.plan else ""
    tasks: list[PlannedTask] = []
    for at, node in enumerate(parent.children):
        if not node.settled:
            before = parent.children[at - 1].id if at else ""
            tasks.append(_read(root, node, entry_text_at(listing, node.line) if node.line else "", before))
    if tasks and parent.problems:
        raise _refusal(parent.problems[0])
    return tasks


def _read(root: Path, node: PlanNode, entry: str, before: str) -> PlannedTask:
    if node.problems:
        raise _refusal(node.problems[0])
    text = read_or_empty(root, node.plan, []) if node.plan else ""
    fields, body, _ = parse(text)
    writes = [path for path in fields.texts("writes") if not _is_record(path)]
    writes = writes if all(map(is_writable_path, writes)) else []
    depends = list(node.depends)
    # Only a task that says what it depends on may run beside the one before it.
    if not depends and before and writes and "depends" not in fields:
        depends = [before]
    goal = find_section(body, "(Goal|Description)$") or ("" if "must_haves" in fields else entry)
    tier: Any = _TIERS.get(fields.text("tier").lower(), "light" if fields.text("tag") == "docs" else None)
    return PlannedTask(
        node.title or node.id,
        node.id,
        head_and_tail(goal, _LONGEST_GOAL),
        fields.texts("verify") if "verify" in fields else _listed_checks(entry),
        writes,
        depends,
        _must_haves(node.plan, text, fields),
        [LockedTest(*map(row.text, ("given", "when", "then"))) for row in fields.rows("locked_tests")],
        tier,
        fields.text("domain"),
        fields.text("worker"),
    )


def _listed_checks(entry: str) -> list[str]:
    """Returns the commands in a plan's entry.

    GSD-2's `Verify:` is as often a sentence. Where in doubt it is no check, and the executor still reads it.
    """
    found = _VERIFY.findall(entry)
    return [code or bare.strip() for code, bare in found if not _SENTENCE.search(_QUOTED.sub("", bare.strip()))]


def _must_haves(path: str, text: str, fields: FrontmatterFields) -> MustHaves:
    block = fields.get("must_haves") or FrontmatterFields()
    try:
        if not isinstance(block, FrontmatterFields) or block.keys() - set(MustHaves.__struct_fields__):
            raise ValueError("It has truths, artifacts and key_links, and all other keys start at column 0")
        given = {name: value for name, value in block.items() if value} | {"truths": block.texts("truths")}
        must_haves = msgspec.convert(given, MustHaves, strict=False)
        must_haves.artifacts = [file for file in must_haves.artifacts if not _is_record(file.path)]
        must_haves.key_links = [link for link in must_haves.key_links if not _is_record(link.source)]
        if outside := [name for name in must_haves.paths if not is_writable_path(name)]:
            raise ValueError(f"`{outside[0]}` is no path in the repository")
    except ValueError as error:
        line = next((at for at, line in enumerate(text.lower().split("\n"), 1) if line.startswith("must_haves")), 1)
        why = str(error).replace("`$.", "`")
        raise _refusal(FileProblem(path, line, f"`must_haves` is malformed. {why}.")) from error
    return must_haves


def _is_record(path: str) -> bool:
    """Whether the path is in `.gsd/`.

    Forge's executors write these themselves. Ours may not, so they cannot be held to them.
    """
    return GSD in Path(path).parts


def _refusal(problem: FileProblem) -> ForgeError:
    return ForgeError(str(problem), "Repair that file.")
