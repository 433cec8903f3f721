"""`backlog`, and adding, triaging and dropping its items."""

from pathlib import Path

from msgspec import to_builtins

from forge_tui.base.display.styled_lines import Line, Span, Tone, paragraph
from forge_tui.base.errors import ForgeError
from forge_tui.base.git import find_repo_or_none
from forge_tui.base.text import one_line
from forge_tui.commands.handlers.listing import INDENT, detail_lines, listing_report
from forge_tui.commands.spec import CommandReport
from forge_tui.gsd.backlog import CLOSED, STATUSES, BacklogItem, add_item, changed_record, find_item, read_backlog
from forge_tui.gsd.stores.records import write_records
from forge_tui.gsd.tree.folder_index import find_root
from forge_tui.gsd.tree.loading import read_project
from forge_tui.gsd.tree.lookup import matching_nodes
from forge_tui.history.queue import claimed_items, release

_TONES: dict[str, Tone] = {"doing": "accent", "triaged": "good", "inbox": "warn", "done": "muted", "dropped": "muted"}


def backlog(folder: Path, matching: str = "", all: bool = False) -> CommandReport:
    root = find_root(folder)
    items, problems = read_backlog(root)
    repo = find_repo_or_none(root)
    held = claimed_items(repo) if repo else set()
    for item in items:
        item.status = "doing" if item.id in held and item.status not in CLOSED else item.status
    shown = sorted((item for item in items if all or item.status not in CLOSED), key=lambda i: STATUSES.index(i.status))
    hint = "Start one with `task ID`; the start of the ID is enough." if shown else "Add one with `backlog add TEXT`."
    return listing_report(("item", "items"), shown, _draw, matching, problems, hint)


def _draw(item: BacklogItem) -> list[Line]:
    head = [Span(f"{item.status}  ", _TONES[item.status]), Span(one_line(item.title), "title")]
    facts = detail_lines(
        item.id, item.milestone, item.source and f"from {item.source}", item.promoted_to and f"→ {item.promoted_to}"
    )
    return [head, *paragraph(one_line(item.body, 300), indent=INDENT), *facts]


def add(folder: Path, text: str) -> CommandReport:
    item = add_item(find_root(folder), text)
    return CommandReport([[Span(f"Added {item.id}: ", "good"), Span(item.title)]], to_builtins(item))


def triage(folder: Path, item: str, milestone: str | None = None) -> CommandReport:
    root = find_root(folder)
    if milestone:
        matches = [node.id for node in matching_nodes(read_project(root), milestone) if node.kind == "milestone"]
        if len(matches) != 1:
            raise ForgeError(f"`{milestone}` does not name one milestone.", "`forge-tui status` lists them.")
        milestone = matches[0]
    if repo := find_repo_or_none(root):
        release(repo, find_item(root, item))
    return _change(root, item, status="triaged", milestone=milestone or "")


def drop(folder: Path, item: str) -> CommandReport:
    return _change(find_root(folder), item, status="dropped")


def _change(root: Path, prefix: str, **changes: str) -> CommandReport:
    item = find_item(root, prefix)
    write_records(root, changed_record(root, item.path, **changes))
    return CommandReport([[Span(f"{item.id} is {changes['status']}: ", "good"), Span(one_line(item.title))]])
