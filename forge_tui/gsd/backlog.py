"""The backlog: one file for each item of work that is still to do."""

import re
from collections.abc import Container
from datetime import UTC, datetime
from pathlib import Path

from msgspec import Struct

from forge_tui.base.errors import ForgeError
from forge_tui.base.redaction.redactor import loaded_redactor
from forge_tui.base.text import one_line, printable
from forge_tui.gsd.ids import format_timestamp, timestamp_ids
from forge_tui.gsd.markdown import frontmatter
from forge_tui.gsd.markdown.reading import first_heading
from forge_tui.gsd.stores.files import editable_text, markdown_in
from forge_tui.gsd.stores.records import write_records
from forge_tui.gsd.tree.lookup import ambiguous_name_error
from forge_tui.gsd.tree.model import FileProblem
from forge_tui.gsd.tree.node_files import read_or_empty

FOLDER = ".gsd/items"
STATUSES = ("doing", "triaged", "inbox", "done", "dropped")
CLOSED = ("done", "dropped")
_ORDER = ("id", "title", "status", "origin", "created", "updated", "source", "file", "sha", "milestone", "promoted_to")
_DETAILS = ("created", "source", "milestone", "promoted_to", "route", "proposed_route")
_MAX_LENGTH = 100_000
_SCORE = re.compile(r"\d{1,12}(\.\d+)?")


class BacklogItem(Struct):
    """One file of the backlog."""

    id: str
    title: str
    status: str
    body: str
    path: str
    created: str = ""
    source: str = ""
    milestone: str = ""
    promoted_to: str = ""
    route: str = ""  # As a person chose it.
    proposed_route: str = ""
    score: float | None = None  # Of the proposal.

    @property
    def request(self) -> str:
        return f"{self.title}\n\n{self.body}".strip()


def read_backlog(root: Path) -> tuple[list[BacklogItem], list[FileProblem]]:
    """Returns the items, oldest first, and the files that cannot be read.

    A file's name is its ID, so that a copied file is another item.
    """
    problems: list[FileProblem] = []
    items = []
    for path in markdown_in(root, FOLDER, problems):
        if not (text := read_or_empty(root, path, problems)).strip():
            continue
        fields, body, damage = frontmatter.parse(text)
        name, status = Path(path).stem, fields.text("status").lower() or "inbox"
        if damage:
            problems.append(FileProblem(path, damage.line, f"{damage.message}."))
        elif status not in STATUSES:
            line = text.count("\n", 0, text.lower().find("\nstatus") + 1) + 1
            problems.append(
                FileProblem(path, line, f"`{status}` is not one of {', '.join(STATUSES)}; it reads as inbox.")
            )
        title = fields.text("title") or first_heading(body) or name
        details = {key: fields.text(key) for key in _DETAILS}
        score = float(number) if _SCORE.fullmatch(number := fields.text("score")) else None
        status = status if status in STATUSES else "inbox"
        items.append(BacklogItem(name, title, status, body.strip(), path, score=score, **details))
    return items, problems


def find_item(root: Path, prefix: str) -> BacklogItem:
    items, _ = read_backlog(root)
    wanted = prefix.strip().lower()
    exact = [item for item in items if item.id.lower() == wanted]
    matches = exact or [item for item in items if wanted and item.id.lower().startswith((wanted, f"i-{wanted}"))]
    if not matches:
        raise ForgeError(f"`{prefix}` is not an item of the backlog.", "List them with `forge-tui backlog --all`.")
    if len(matches) > 1:
        raise ambiguous_name_error(prefix, [item.id for item in matches])
    return matches[0]


def find_open_item(root: Path, prefix: str) -> BacklogItem:
    """Returns the item whose ID starts with `prefix`, if it may be started."""
    item = find_item(root, prefix)
    if item.status in CLOSED:
        raise ForgeError(f"{item.id} is {item.status}.", f"Reopen it with `forge-tui backlog triage {item.id}`.")
    return item


def new_item_path(root: Path, title: str, now: datetime, taken: Container[str] = ()) -> str:
    paths = (f"{FOLDER}/{name}.md" for name in timestamp_ids("I", title, now))
    return next(path for path in paths if path not in taken and not (root / path).exists())


def add_item(root: Path, text: str) -> BacklogItem:
    """Writes a new item. The first line is the title. If it is too long for one, the body keeps all of it."""
    text = printable(text).strip()
    if not 0 < len(text) <= _MAX_LENGTH:
        raise ForgeError(f"An item needs from 1 to {_MAX_LENGTH:,} characters.", "Say what is to be done.")
    text = loaded_redactor(root).hide(text)  # Before the title is cut, and the file is named after it.
    first, _, rest = text.partition("\n")
    title, now = one_line(first), datetime.now(UTC)
    body = rest.strip() if title == " ".join(first.split()) else text
    name = Path(new_item_path(root, title, now)).stem
    fields = dict(
        zip(_ORDER, (name, title, "inbox", "human", format_timestamp(now), format_timestamp(now)), strict=False)
    )
    item = BacklogItem(name, title, "inbox", body, f"{FOLDER}/{name}.md", format_timestamp(now))
    write_records(root, {item.path: frontmatter.render(fields, body and f"{body}\n", sort=False)})
    return item


def changed_record(root: Path, path: str, **changes: str) -> dict[str, str]:
    """Returns `{path: text}` with those keys changed in place. Empty values are left alone."""
    text = editable_text(root, path)
    for key, value in {**changes, "updated": format_timestamp()}.items():
        text = frontmatter.set_field(text, key, value, order=_ORDER) if value else text
    return {path: text}


def drafted_record(root: Path, path: str, brief: str, route: str, score: float) -> dict[str, str]:
    """Returns the item with triage's proposal. The brief follows the person's words, and replaces none of them."""
    text = changed_record(root, path, proposed_route=route, score=frontmatter.Verbatim(f"{score:.1f}"))[path]
    return {path: f"{text}\nDrafted brief: {one_line(brief, 2000)}\n" if brief.strip() else text}


def started_record(root: Path, item_id: str, task_id: str, done: bool) -> dict[str, str]:
    """Returns the item, pointing at its task.

    Nothing if it has been deleted or damaged since: that must not hold up a task.
    """
    try:
        path = find_item(root, item_id).path
        return changed_record(root, path, status="done" if done else "doing", promoted_to=task_id)
    except ForgeError:
        return {}
