"""The files of one store: loose fragments, rollups of them, the orphan file and the monolith."""

import re
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from forge_tui.base.errors import ForgeError
from forge_tui.gsd.markdown.frontmatter import FrontmatterFields, parse
from forge_tui.gsd.tree.model import FileProblem
from forge_tui.gsd.tree.node_files import read_or_empty

E = TypeVar("E")
_Texts = dict[str, tuple[str, str]]  # By unit: the path and the text.
ORPHAN = "legacy-orphan"
VERSION_FILE = ".gsd/SCHEMA-VERSION"
_NEWEST_MAJOR = 3
_GROUP_MEMBER = re.compile(rb"^<!-- forge:unit id=(\S+) bytes=(\d{1,9})\b.*-->\n", re.MULTILINE)
_BUCKET_MEMBER = re.compile(r"^<!-- unit:(\S+) -->\n(?:## .*\n)?", re.MULTILINE)


class StoreLayout(NamedTuple):
    """Where one store keeps its files."""

    folder: str
    monolith: str  # Also where the projection goes.
    buckets: tuple[str, ...] = ()  # Rollups that are kept outside the folder.

    def path(self, unit: str) -> str:
        return f"{self.folder}/{unit}.md"


LEDGER = StoreLayout(
    ".gsd/ledger", ".gsd/LEDGER.md", (".gsd/archive/milestones-rollup.md", ".gsd/archive/tasks-rollup.md")
)
DECISIONS = StoreLayout(".gsd/decisions", ".gsd/DECISIONS.md")
MEMORY = StoreLayout(".gsd/memory", ".gsd/AUTO-MEMORY.md")
STORES = (LEDGER, DECISIONS, MEMORY)


class Fragment(NamedTuple):
    """One unit's part of a store."""

    unit: str
    path: str  # Of the rollup, if it is in one.
    fields: FrontmatterFields
    body: str


@dataclass
class StoreFiles:
    """All the files of one store, as they were read."""

    store: StoreLayout
    fragments: list[Fragment] = field(default_factory=list)
    orphan: str = ""
    monolith: str = ""  # Empty if that file is an untouched projection of ours, which is the source of nothing.
    problems: list[FileProblem] = field(default_factory=list)


@dataclass
class StoreContents(Generic[E]):
    """A store's entries, with the files that they came from."""

    files: StoreFiles
    entries: list[E]  # In the order of the projection.
    retired: list[E]  # Pruned, forgotten or superseded. The files still hold them.
    unmigrated: list[E]  # What only the monolith holds. Those are in the lists above too.


def read_files(root: Path, store: StoreLayout) -> StoreFiles:
    files = StoreFiles(store)
    grouped: _Texts = {}
    loose: _Texts = {}
    bucketed: _Texts = {}
    for path in [*markdown_in(root, store.folder, files.problems), *store.buckets]:
        unit, text = path.rpartition("/")[2][:-3], read_or_empty(root, path, files.problems)
        if unit.lower() == ORPHAN:
            files.orphan = text
        elif text.startswith("<!-- forge-bucket"):
            parts = _BUCKET_MEMBER.split(text)
            bucketed |= {name: (path, member) for name, member in zip(parts[1::2], parts[2::2], strict=True)}
        elif "\ngrouped_format:" in text.partition("\n---")[0]:
            grouped |= _group_members(path, text, files.problems)
        elif text.strip():
            loose[unit] = (path, text)
    for unit, (path, text) in (grouped | loose | bucketed).items():
        fields, body, damage = parse(text)
        if damage or not fields:
            line, message = damage or (1, "a fragment starts with frontmatter between two --- lines")
            files.problems.append(FileProblem(path, line, f"{message}."))
        if fields:
            files.fragments.append(Fragment(unit, path, fields, body))
    text = read_or_empty(root, store.monolith, files.problems)
    files.monolith = "" if has_valid_checksum(text) else text
    files.problems.sort(key=lambda problem: (problem.path, problem.line))
    return files


def _group_members(path: str, text: str, problems: list[FileProblem]) -> _Texts:
    """Splits a rollup into its fragments.

    A wrong size or count is reported, and whatever lies between the markers is still read.
    """
    data, position, members = text.encode(), 0, {}
    while start := _GROUP_MEMBER.search(data, position):
        marker, end = b"\n<!-- forge:endunit id=%s -->" % start[1], start.end() + int(start[2])
        if not data.startswith(marker, end):
            line = data.count(b"\n", 0, start.start()) + 1
            problems.append(
                FileProblem(path, line, f"{start[1].decode()} is not the {int(start[2])} bytes that it says.")
            )
            following = _GROUP_MEMBER.search(data, start.end())
            end = start.end() + len(data[start.end() : following and following.start()].partition(marker)[0])
        members[start[1].decode()] = (path, data[start.end() : end].decode())
        position = end
    if (promised := parse(text).fields.text("grouped_units")) != str(len(members)):
        problems.append(FileProblem(path, 1, f"this rollup should hold {promised} units, and holds {len(members)}."))
    return members


def markdown_in(root: Path, folder: str, problems: list[FileProblem]) -> list[str]:
    try:
        names = [path.name for path in (root / folder).iterdir()]
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        problems.append(FileProblem(folder, 1, f"this folder cannot be read: {error.strerror}."))
        return []
    notes = (name for name in names if name.lower().endswith(".md") and name.lower() != "readme.md")
    return sorted(f"{folder}/{name}" for name in notes if not name.startswith("."))


def editable_text(root: Path, path: str) -> str:
    """Returns a file as it is on disk, BOM and line ends included, or nothing. A damaged one is never written over."""
    problems: list[FileProblem] = []
    if damage := parse(read_or_empty(root, path, problems)).damage:
        problems.append(FileProblem(path, damage.line, f"{damage.message}."))
    if problems:
        raise ForgeError(str(problems[0]), "Repair that file and try again.")
    return (root / path).read_bytes().decode() if (root / path).is_file() else ""


def with_checksum(projection: str) -> str:
    """Returns a projection with its checksum.

    The last line lets us tell a stale projection, which may be replaced, from one that somebody has edited.
    """
    return f"{projection}\n<!-- Rebuilt by forge-tui from the fragments: {zlib.crc32(projection.encode()):08x} -->\n"


def has_valid_checksum(text: str) -> bool:
    return with_checksum(text.rpartition("\n<!-- ")[0]) == text


def version_problem(root: Path) -> FileProblem | None:
    stamp = re.search(r"@(\d{1,9})", read_or_empty(root, VERSION_FILE, []))
    if stamp and int(stamp[1]) > _NEWEST_MAJOR:
        return FileProblem(
            VERSION_FILE, 1, f"version {stamp[1]} of the stores is newer than ours, so they are only read."
        )
    return None


def require_writable(root: Path) -> None:
    if problem := version_problem(root):
        raise ForgeError(str(problem), "Update forge-tui.")
