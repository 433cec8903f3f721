"""The closing step that writes a milestone's summary and ledger entry, from those of its slices and with no model."""

import re
from functools import partial
from pathlib import Path
from typing import get_args

from forge_tui.base.text import one_line
from forge_tui.gsd.ids import format_timestamp
from forge_tui.gsd.markdown.frontmatter import parse, set_field
from forge_tui.gsd.records.summaries import summary_text
from forge_tui.gsd.stores.decisions import read_decisions
from forge_tui.gsd.stores.files import DECISIONS, LEDGER, editable_text, version_problem
from forge_tui.gsd.stores.ledger import LedgerEntry, ledger_fragment
from forge_tui.gsd.tree.loading import read_project
from forge_tui.gsd.tree.model import PlanNode
from forge_tui.gsd.tree.node_files import read_or_empty
from forge_tui.journal import keys
from forge_tui.journal.evidence import Verification
from forge_tui.pipeline.roles import RoleRunner

_RESULT = re.compile(r"^\*\*(.+)\*\*$", re.MULTILINE)
_MOST_LISTED = 20


async def run(roles: RoleRunner) -> None:
    roles.enter("learn")
    await roles.run_context.record(
        roles.task, keys.MILESTONE_SUMMARY, partial(_records, roles.task.id, roles.run.state.id)
    )


def _records(key: str, run_id: str, root: Path) -> dict[str, str]:
    project = read_project(root)
    milestone = project.find(key)
    if not milestone:
        return {}
    title, slices = milestone.title or key, milestone.children
    summaries = [parse(read_or_empty(root, node.summary, []) if node.summary else "") for node in slices]
    files = list(dict.fromkeys(path for summary in summaries for path in summary.fields.texts("key_files")))
    results = [_result(node, summary.body) for node, summary in zip(slices, summaries, strict=True)]
    account = "\n".join([f"Finished: {one_line(title)}", "", *results])
    if milestone.summary:  # Another tool grows it slice by slice, and what it says stays.
        records = {milestone.summary: set_field(editable_text(root, milestone.summary), "status", "complete")}
    else:
        identity = {"id": key, "run": run_id}
        text = summary_text(identity, title, account, _weakest(slices), files=files, dialect=project.dialect)
        records = {f"{milestone.stem}-SUMMARY.md": text}
    decided = [entry for entry in read_decisions(root).entries if entry.path == DECISIONS.path(key)]
    entry = LedgerEntry(
        key,
        one_line(title),
        format_timestamp(),
        [one_line(f"{node.id} — {node.title}") for node in slices],
        files[:_MOST_LISTED],
        [one_line(f"{entry.decision}: {entry.choice}", 300) for entry in decided[:_MOST_LISTED]],
        account,
    )
    return records if version_problem(root) else records | {LEDGER.path(key): ledger_fragment(entry)}


def _result(node: PlanNode, summary: str) -> str:
    found = _RESULT.search(summary)
    return f"- {node.id}: {one_line(node.title)}." + (f" {one_line(found[1], 300)}" if found else "")


def _weakest(slices: tuple[PlanNode, ...]) -> str:
    """Returns the milestone's verification, which is that of its weakest slice.

    What another tool finished, we have not verified.
    """
    levels: tuple[str, ...] = get_args(Verification)
    found = {node.verification if node.verification in levels else "unverified" for node in slices}
    return (
        "partially_verified" if found == {"verified", "unverified"} else max(found or {"unverified"}, key=levels.index)
    )
