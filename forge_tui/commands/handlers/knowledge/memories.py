"""`memories`: lists, adds, edits and forgets what agents have learned in this project."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path

from forge_tui.base.display.styled_lines import Line, Span, paragraph
from forge_tui.base.errors import ForgeError
from forge_tui.base.text import count, one_line
from forge_tui.commands.handlers.listing import INDENT, detail_lines, listing_report, migration_hint
from forge_tui.commands.spec import CommandReport
from forge_tui.gsd.stores.files import require_writable
from forge_tui.gsd.stores.memory import MAX_MEMORY_LENGTH, Memory, normalised_text, read_memory
from forge_tui.gsd.stores.records import add_record, edit_record, forget_record, write_records
from forge_tui.gsd.stores.view import view_memory
from forge_tui.gsd.tree.folder_index import find_root
from forge_tui.gsd.tree.lookup import ambiguous_name_error


def memories(folder: Path, matching: str = "") -> CommandReport:
    contents = view_memory(find_root(folder))
    name = _namer(contents.entries)

    def draw(memory: Memory) -> list[Line]:
        strength = f"  {memory.strength:.0%}" + (f" · {count(memory.hits, 'hit')}" if memory.hits else "")
        head = [Span(f"{name(memory)}  ", "accent"), Span(memory.category, "title"), Span(strength, "muted")]
        source = detail_lines(f"from {memory.source or memory.path}", memory.created_at[:10])
        return [head, *paragraph(memory.text, indent=INDENT), *source]

    hint = "Change one with `memories edit ID TEXT` or `memories forget ID`."
    hint = (
        hint if contents.entries else "Agents note what they learn as they work. Add your own with `memories add TEXT`."
    )
    hint = f"{hint}\n{migration_hint(contents)}".strip()
    return listing_report(("memory", "memories"), contents.entries, draw, matching, contents.files.problems, hint)


def add(folder: Path, text: str) -> CommandReport:
    root, text = find_root(folder), _checked_text(text)
    for memory in read_memory(root).entries:
        if memory.gist == normalised_text(text):
            return CommandReport([[Span(f"{memory.id} says so already: ", "good"), Span(one_line(memory.text))]])
    new_id, records = add_record(root, text)
    _save(root, records)
    return CommandReport([[Span(f"Added {new_id}: ", "good"), Span(text)]])


def edit(folder: Path, memory: str, text: str) -> CommandReport:
    root = find_root(folder)
    old, text = _find(root, memory), _checked_text(text)
    new_id, records = edit_record(root, old, text)
    _save(root, records)
    return CommandReport([[Span(f"{new_id} replaces {old.id}: ", "good"), Span(text)]])


def forget(folder: Path, memory: str) -> CommandReport:
    root = find_root(folder)
    found = _find(root, memory)
    _save(root, forget_record(root, found))
    return CommandReport([[Span(f"Forgot {found.id}: ", "good"), Span(one_line(found.text))]])


def _checked_text(text: str) -> str:
    line = one_line(text, len(text))
    if not 0 < len(line) <= MAX_MEMORY_LENGTH:
        raise ForgeError(f"A memory needs from 1 to {MAX_MEMORY_LENGTH:,} characters.", "Give one short fact.")
    return line


def _save(root: Path, records: dict[str, str]) -> None:
    require_writable(root)
    write_records(root, records)
    view_memory(root)


def _namer(entries: list[Memory]) -> Callable[[Memory], str]:
    """Returns a function that names a memory. An ID that several units use is shown with its unit."""
    uses = Counter(memory.id for memory in entries)
    return lambda memory: memory.id if uses[memory.id] == 1 else f"{memory.unit}/{memory.id}"


def _find(root: Path, name: str) -> Memory:
    entries = read_memory(root).entries
    unit, slash, wanted = name.lower().rpartition("/")
    matches = [memory for memory in entries if memory.id.lower() == wanted and memory.unit.lower().startswith(unit)]
    matches = [memory for memory in matches if slash and memory.unit.lower() == unit] or matches
    if not matches:
        raise ForgeError(f"`{name}` is not a memory of this project.", "List them with `forge-tui memories`.")
    if len(matches) > 1:
        raise ambiguous_name_error(name, list(map(_namer(entries), matches)))
    return matches[0]
