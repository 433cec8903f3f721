"""Memories: facts that never change, and the stats that raise, lower or retire them."""

import math
import re
from collections import defaultdict
from copy import copy
from datetime import UTC, datetime
from pathlib import Path

from msgspec import Struct

from forge_tui.gsd.markdown.frontmatter import FrontmatterFields
from forge_tui.gsd.markdown.reading import DASH
from forge_tui.gsd.stores.files import MEMORY, ORPHAN, Fragment, StoreContents, read_files
from forge_tui.gsd.tree.model import FileProblem

PROJECTED_AT_MOST = 50
MAX_MEMORY_LENGTH = 1000
_HALF_LIFE_DAYS = 30
_CEILING = 0.99
_OLD_FORM = re.compile(
    rf"^[-*] \[(?P<id>MEM\d+)\] *(?:\((?P<category>[^)\n]*)\))?(?P<numbers>(?: +\w+: ?[\d.]+)*+) *(?:{DASH}+ )?"
    r"(?P<text>.*(?:\n +(?!source:)\S.*)*)(?:\n +source:(?P<source>.*))?",
    re.MULTILINE | re.IGNORECASE,
)
_PROJECTED_FORM = re.compile(
    r"^(?:<!-- gsd-auto-memory (?P<numbers>.*)\n)?- \*\*\[(?P<id>[^\]\n]+)\]\*\* \*\((?P<category>[^)\n]*)\)\* "
    r"(?P<text>.*)(?:\n +\*\(source: (?P<source>.*)\)\*)?",
    re.MULTILINE,
)
_ORPHAN_HEADING = re.compile(r"^## \[([^\]\n]+)\] *(.*)", re.MULTILINE)
_ORPHAN_FIELD = re.compile(r"^- (\w+): *(.*)", re.MULTILINE)


class Memory(Struct):
    """One remembered fact, with how often and how lately it was of use."""

    id: str  # Unique only within its unit.
    unit: str  # Empty for one that only the monolith holds.
    category: str
    text: str
    source: str
    created_at: str
    path: str
    confidence: float = 0.5
    hits: int = 0
    last_used: str = ""
    promoted_at: str = ""
    retired: str = ""  # Why.
    strength: float = 0  # The confidence that is left after decay.

    @property
    def gist(self) -> str:
        return normalised_text(self.text)


def normalised_text(text: str) -> str:
    """Returns a form that is the same for texts that differ only in case, spacing, quotes or a full stop."""
    return " ".join(re.sub(r"""["'`*]|[.,;!](?=\s|$)""", "", text.casefold()).split())


def read_memory(root: Path, now: datetime | None = None) -> StoreContents[Memory]:
    files = read_files(root, MEMORY)
    held = [memory for fragment in files.fragments for memory in _from_fragment(fragment)]
    ids = {memory.id for memory in held}
    held += [memory for memory in _from_orphan(files.orphan) if memory.id not in ids]
    ids |= {memory.id for memory in held}
    known = {(memory.id, memory.gist) for memory in held} if files.monolith else set()
    old, projected = _from_monolith(files.monolith, _OLD_FORM), _from_monolith(files.monolith, _PROJECTED_FORM)
    files.problems += _unreadable(files.monolith, {memory.id for memory in (*old, *projected)})
    unmigrated = [memory for memory in old if (memory.id, memory.gist) not in known]
    unmigrated += [memory for memory in projected if memory.id not in ids]
    memories = [*held, *map(copy, unmigrated)]  # Migration moves them as they are written, before any stat.
    _apply_stats(memories, files.fragments)
    now = now or datetime.now(UTC)
    for memory in memories:
        memory.strength = memory.confidence * 0.5 ** (_days_since(memory.last_used, now) / _HALF_LIFE_DAYS)
    memories.sort(key=lambda memory: (-memory.strength * max(1, memory.hits), memory.id, memory.unit))
    retired = [memory for memory in memories if memory.retired]
    return StoreContents(files, [memory for memory in memories if not memory.retired], retired, unmigrated)


def _memory(fact: FrontmatterFields, unit: str, path: str) -> Memory:
    created_at = fact.text("created_at")
    source = fact.text("source_unit") or unit
    memory = Memory(fact.text("mem_id"), unit, fact.text("category"), fact.text("text"), source, created_at, path)
    memory.confidence, memory.hits = _number(fact, "confidence", 0.5), int(_number(fact, "hits", 0))
    memory.last_used = created_at
    return memory


def _from_fragment(fragment: Fragment) -> list[Memory]:
    facts = {fact.text("mem_id"): fact for fact in reversed(fragment.fields.rows("facts")) if fact.text("text")}
    return [_memory(fact, fragment.unit, fragment.path) for fact in facts.values()]


def _from_orphan(text: str) -> list[Memory]:
    parts = _ORPHAN_HEADING.split(text)
    memories = []
    for name, category, block in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        fact = FrontmatterFields((key.lower(), value.strip()) for key, value in _ORPHAN_FIELD.findall(block))
        fact.update(mem_id=name, category=category.strip(), source_unit=fact.text("source"))
        memories.append(_memory(FrontmatterFields(fact, created_at=fact.text("updated")), ORPHAN, MEMORY.path(ORPHAN)))
    return memories


def _from_monolith(text: str, form: re.Pattern[str]) -> list[Memory]:
    memories = []
    for found in form.finditer(text.replace("\xa0", " ")):
        entry = found.groupdict("")
        source, _, updated = entry["source"].partition("| updated:")
        fact = FrontmatterFields(re.findall(r"\b(confidence|hits): ?([\d.]+)", entry["numbers"]))
        fact.update(mem_id=entry["id"], category=entry["category"], text=" ".join(entry["text"].split()))
        fact.update(source_unit=source.strip(), created_at=updated.strip())
        memories.append(_memory(fact, "", MEMORY.monolith))
    return memories


def _unreadable(monolith: str, read: set[str]) -> list[FileProblem]:
    """Reports entries in a form that we do not know, which a migration must not pass over."""
    return [
        FileProblem(
            MEMORY.monolith, number, f"{found[1]} cannot be read. Write it as `- [{found[1]}] (category) text`."
        )
        for number, line in enumerate(monolith.split("\n"), 1)
        if (found := re.match(r"\W*(MEM\d+)\]", line)) and found[1] not in read
    ]


def _apply_stats(memories: list[Memory], fragments: list[Fragment]) -> None:
    """Applies each stat to the fact in its own file, or failing that to the only one with that ID."""
    by_id = defaultdict(list)
    for memory in memories:
        by_id[memory.id].append(memory)
    by_unit = {(memory.unit, memory.id): memory for memory in memories}
    stats = [(stat, fragment.unit) for fragment in fragments for stat in fragment.fields.rows("stats")]
    for stat, unit in sorted(stats, key=lambda pair: pair[0].text("ts")):
        name = stat.text("old_id") or stat.text("mem_id")
        # Ours name the unit of a fact that is elsewhere. It is blank for the monolith's, which migration may move.
        target = by_unit.get((stat.text("unit") if "unit" in stat else unit, name))
        if target or (len(by_id[name]) == 1 and not stat.text("unit")):
            _apply(target or by_id[name][0], stat)


def _apply(memory: Memory, stat: FrontmatterFields) -> None:
    when = stat.text("ts")
    match stat.text("kind").lower():
        case "seed":
            memory.confidence = _number(stat, "confidence_base", _number(stat, "confidence", memory.confidence))
            memory.hits, memory.last_used = int(_number(stat, "hits", 0)), when or memory.last_used
        case "hit" | "confirm":
            memory.confidence = min(_CEILING, memory.confidence + 0.02)
            memory.hits, memory.last_used = memory.hits + 1, when or memory.last_used
        case "promote":
            memory.confidence, memory.promoted_at = min(_CEILING, memory.confidence + 0.05), when
        case "decay":
            memory.confidence = _number(stat, "new_confidence", memory.confidence)
        case "prune" | "supersede" as kind:
            memory.retired = stat.text("reason") or kind


def _number(fields: FrontmatterFields, key: str, default: float) -> float:
    try:
        number = float(fields.text(key) or default)
    except ValueError:
        return default
    return number if math.isfinite(number) else default


def _days_since(when: str, now: datetime) -> float:
    try:
        moment = datetime.fromisoformat(when)
    except ValueError:
        return 0
    return max(0, (now - moment.replace(tzinfo=moment.tzinfo or UTC)).total_seconds() / 86400)


def render_memory(memories: list[Memory]) -> str:
    lines = [
        "# Forge Auto-Memory\n",
        "> Emergent memory extracted from completed units. Max 50 entries, ranked by confidence × hits.",
        "> Decay: half-life 30 days. Computed on-read — not persisted in fragments.\n",
    ]
    for memory in memories:
        promoted = f", promoted:{memory.promoted_at}" if memory.promoted_at else ""
        numbers = f"confidence:{memory.strength:.2f} hits:{memory.hits}{promoted}"
        lines += [
            f"<!-- gsd-auto-memory mem_id:{memory.id} category:{memory.category} {numbers} -->",
            f"- **[{memory.id}]** *({memory.category})* {' '.join(memory.text.split())}",
            f"  *(source: {memory.source})*\n",
        ]
    return "\n".join(lines)
