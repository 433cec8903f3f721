"""Where findings and comments go in a diff, and the review that the comments make."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from forge_tui.journal.events import Finding
from forge_tui.ui.draw.blocks import Block
from forge_tui.ui.draw.diff import DiffAnnotation, DiffLayout, annotation_rows, header_block, hunk_blocks
from forge_tui.ui.draw.diff_parser import DiffLine, FileDiff

DiffPosition = tuple[str, DiffLine | None]  # A path, and a line unless the whole file is meant.
_STANDING = ("open", "conceded", "disputed")


class AnnotatedDiff(NamedTuple):
    blocks: list[Block]
    remarked: list[DiffPosition]  # In the order of the diff.


def position_name(spot: DiffPosition) -> str:
    path, line = spot
    if not line:
        return path
    return f"{path}:{line.number} (removed)" if line.sign == "-" else f"{path}:{line.number}"


def review_text(comments: Mapping[DiffPosition, str]) -> str:
    """Joins the comments into one message. Each line is quoted, since its number may go out of date."""
    parts = ["I have reviewed the change. Address each of these comments."]
    for (path, line), text in sorted(comments.items(), key=lambda item: _order(item[0])):
        quote = f"> {line.text.strip()[:200]}\n" if line else ""
        parts.append(f"{position_name((path, line))}\n{quote}{text}")
    return "\n\n".join(parts)


def annotate(
    files: Sequence[FileDiff], findings: Sequence[Finding], comments: Mapping[DiffPosition, str], layout: DiffLayout
) -> AnnotatedDiff:
    """Draws the diff with each finding and comment under its line.

    If the line is not in the diff, the remark goes under its file's name, or at the top.
    """
    by_path = {file.path: file for file in files}
    at_lines: dict[tuple[str, DiffLine], list[DiffAnnotation]] = defaultdict(list)
    loose: dict[str, list[Block]] = defaultdict(list)
    for (path, line), name, remark in _placed(by_path, findings, comments):
        if line:
            at_lines[path, line].append(remark)
        else:
            titled = remark._replace(title=" · ".join(filter(None, [remark.title, name])))
            loose[path if path in by_path else ""].append(Block(partial(annotation_rows, titled, 0), 2))
    blocks = loose.pop("", [])
    for file in files:
        blocks.append(header_block(file, gap=bool(blocks)))
        blocks += loose.get(file.path, []) + hunk_blocks(file, layout._replace(remarks=at_lines))
    spots: list[DiffPosition] = [*at_lines, *((path, None) for path in loose)]
    return AnnotatedDiff(blocks, sorted(spots, key=_order))


def _order(spot: DiffPosition) -> tuple[str, int]:
    return spot[0], spot[1].number if spot[1] else 0


def _placed(
    files: Mapping[str, FileDiff], findings: Sequence[Finding], comments: Mapping[DiffPosition, str]
) -> Iterator[tuple[DiffPosition, str, DiffAnnotation]]:
    for finding in findings:
        path = finding.path.removeprefix("./")
        lines = _lines_of(files.get(path))
        line = next((line for line in lines if line.number == finding.line and line.sign != "-"), None)
        mark, role = ("✗", "bad") if finding.severity == "blocking" else ("!", "warn")
        mark, role = (mark, role) if finding.status in _STANDING else ("·", "muted")
        remark = DiffAnnotation(f"{mark} Reviewer · {finding.severity} · {finding.status}", role, finding.text)
        yield (path, line), f"{path}:{finding.line}" if finding.line else path, remark
    for (path, line), text in comments.items():
        remark = DiffAnnotation("✎ You · not sent yet", "accent", text)
        yield (path, line and relocate_line(files.get(path), line)), position_name((path, line)), remark


def _lines_of(file: FileDiff | None) -> Iterator[DiffLine]:
    return (line for hunk in (file.hunks if file else ()) for line in hunk)


def relocate_line(file: FileDiff | None, line: DiffLine) -> DiffLine | None:
    """Returns where `line` is now, since edits above it may have moved it."""
    copies = (other for other in _lines_of(file) if (other.sign, other.text) == (line.sign, line.text))
    return min(copies, key=lambda other: abs(other.number - line.number), default=None)
