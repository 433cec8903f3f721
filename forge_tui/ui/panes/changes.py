"""The task's change as it would be committed, with the reviewer's findings and the person's comments."""

import asyncio
from collections import defaultdict
from collections.abc import Hashable, Sequence
from copy import copy
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from textual import work
from textual.binding import BindingType
from textual.message import Message

from forge_tui.base.errors import ForgeError
from forge_tui.base.git import Repo
from forge_tui.base.text import count
from forge_tui.commands.prompt_history import PromptHistory
from forge_tui.journal.events import Finding
from forge_tui.journal.evidence import LineMark
from forge_tui.journal.state import RunState, TaskState
from forge_tui.ui.draw.blocks import Block, text_block
from forge_tui.ui.draw.diff import DiffLayout, HunkBlock, diff_blocks
from forge_tui.ui.draw.diff_parser import FileDiff, parse_diff
from forge_tui.ui.draw.rows import Row
from forge_tui.ui.keys import bind, label
from forge_tui.ui.panes.review.annotations import DiffPosition, annotate, position_name, relocate_line, review_text
from forge_tui.ui.panes.review.marked_diff_view import MarkedDiffView

_MOST_BYTES = 8 << 20
_FIRST_LINES = 200
_TIME_TO_PAINT = 0.03
_OPTIONS = ("--no-color", "--no-ext-diff", "--no-textconv", "--find-renames", "--src-prefix=a/", "--dst-prefix=b/")


def read_patch(repo: Repo, base: str, tree: str, paths: Sequence[str] = ()) -> tuple[str, list[Block]]:
    """Returns the patch between two trees, and blocks that say what is missing from it. Does blocking I/O."""
    try:
        patch = repo.git.raw("diff", *_OPTIONS, base, tree, "--", *(f":(literal){path}" for path in paths))
    except ForgeError as error:
        return "", [text_block(f"The diff cannot be shown. {error}", "warn")]
    rest = [text_block(f"The rest is too long to show: git diff {base[:12]} {tree[:12]}", "warn", gap=True)]
    return patch[:_MOST_BYTES].decode(errors="replace"), rest if len(patch) > _MOST_BYTES else []


def change_blocks(repo: Repo, base: str, tree: str, marks: Sequence[LineMark] = ()) -> list[Block]:
    """Draws the diff between two trees. Does blocking I/O."""
    patch, missing = read_patch(repo, base, tree)
    return diff_blocks(patch, marks=marks) + missing


def left_out_blocks(task: TaskState) -> list[Block]:
    left_out = task.changes.left_out if task.changes else {}
    return [
        text_block(f"Left out: {path} ({why})", "warn", gap=not at) for at, (path, why) in enumerate(left_out.items())
    ]


def _first_screen(repo: Repo, task: TaskState) -> list[FileDiff]:
    """Returns the start of a long diff, so that it opens at once, and nothing for a short one."""
    if not task.changes or sum(file.added + file.removed for file in task.changes.files) < 10 * _FIRST_LINES:
        return []
    patch, _ = read_patch(repo, task.place.base, task.changes.tree, [task.changes.files[0].path])
    return parse_diff("\n".join(patch.split("\n", _FIRST_LINES)[:_FIRST_LINES]))


class Changes(MarkedDiffView):
    HINTS = (
        ("pane.next pane.previous", "hunk"),
        ("diff.previous_file diff.next_file", "file"),
        ("diff.comment", "comment"),
        ("diff.layout", "sides"),
        ("diff.edit", "edit"),
        ("pane.find", "find"),
        ("diff.next_remark", "remarks"),
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("diff.comment", "comment"),
        bind("pane.choose", "comment"),
        bind("diff.review", "review"),
        bind("diff.next_remark", "next_remark"),
        bind("diff.layout", "switch_layout"),
        bind("diff.scope", "switch_scope"),
        bind("diff.edit", "edit"),
    ]
    _NOTHING = text_block("No changes yet. Edits appear here as they are made.", "faint", gap=True)

    @dataclass
    class Reviewed(Message):
        text: str

    @dataclass
    class Edited(Message):
        task: str

    def __init__(self, repo: Repo) -> None:
        super().__init__([self._NOTHING])
        self._repo = repo
        self._given: tuple[TaskState | None, RunState | None] = (None, None)
        self._subject: TaskState | None = None
        self._trees: tuple[str, str] | None = None
        self._whole_slice = False
        self._sides = ""  # Until the person switches, as their settings say.
        self._findings: list[Finding] = []
        self._drafts: dict[Hashable, dict[DiffPosition, str]] = defaultdict(dict)
        self._remarked: list[DiffPosition] = []
        self._footer: list[Block] = []

    @property
    def _comments(self) -> dict[DiffPosition, str]:
        state = self._given[1]
        return self._drafts[state and state.id]

    @property
    def _slice(self) -> TaskState | None:
        task, state = self._given
        return state.tasks.get(task.parent) if task and state else None

    def update(self, task: TaskState | None, state: RunState | None) -> None:
        self._given = task, state
        subject = (self._whole_slice and self._slice) or task
        trees = (subject.place.base, subject.changes.tree) if subject and subject.changes else None
        findings = subject.findings if subject else []
        is_another = (subject and subject.id) != (self._subject and self._subject.id)
        if is_another:
            self.show_diff([], [self._NOTHING])
        self._subject = subject
        has_new_marks = self.take_marks(subject.report.marks.lines if subject and subject.report else ())
        if has_new_marks or findings != self._findings:
            self._findings = [*map(copy, findings)]
            self.restyle()
        if is_another or trees != self._trees:
            self._trees = trees
            self._load(subject, trees)

    @work(exclusive=True)
    async def _load(self, task: TaskState | None, trees: tuple[str, str] | None) -> None:
        files: list[FileDiff] = []
        self._footer = []
        if task and trees:
            if not self.files and (start := await asyncio.to_thread(_first_screen, self._repo, task)):
                self.show_diff(start, annotate(start, [], {}, DiffLayout(self._layout_name)).blocks)
                await asyncio.sleep(_TIME_TO_PAINT)
            patch, missing = await asyncio.to_thread(read_patch, self._repo, *trees)
            files = await asyncio.to_thread(parse_diff, patch)
            self._footer = missing + left_out_blocks(task)
        self._show(files)

    @property
    def _layout_name(self) -> str:
        return self._sides or self.cockpit.looks.diff

    def _show(self, files: list[FileDiff]) -> None:
        layout = DiffLayout(self._layout_name, marks=self.marks, folds_proved=self.folds_proved)
        blocks, self._remarked = annotate(files, self._findings, self._comments, layout)
        self.show_diff(files, (blocks + self._footer) or [self._NOTHING])

    def restyle(self) -> None:
        self._show(self.files)

    def status(self) -> tuple[Row, Row]:
        left = [(f" · {count(len(self._findings), 'finding')}", "warn")] if self._findings else []
        if self._comments:
            comments = (f" · {count(len(self._comments), 'comment')} ", "accent")
            return [*left, comments, *_offer("diff.review", "to the prompt")], ()
        if self._slice:
            return left, _offer("diff.scope", "this task" if self._whole_slice else "whole slice")
        return left, ()

    def action_comment(self) -> None:
        from forge_tui.ui.dialogs.text_input import InputDialog  # Kept off the start-up path.

        if not (spot := self.spot):
            return
        comments, (path, line) = self._comments, spot
        file = self.files[self._numbers[path]]
        earlier = next(
            (old for old in comments if old[0] == path and (old[1] and relocate_line(file, old[1])) == line), spot
        )

        def keep(text: str | None) -> None:
            if text is not None:
                comments.pop(earlier, None)
                comments.update({spot: text} if text else {})
                self.restyle()

        quoted = [[(f"{line.sign} {line.text.strip()}", "literal")]] if line else []
        hint = "Enter keeps it, or drops it if empty"
        self.app.push_screen(
            InputDialog(f"Comment on {position_name(spot)}", quoted, comments.get(earlier, ""), hint), keep
        )

    def action_review(self) -> None:
        if not self._comments:
            self.cockpit.remark(f"There are no comments yet. Press {label('diff.comment')} on a line.")
            return
        self.post_message(self.Reviewed(review_text(self._comments)))
        self._comments.clear()
        self.restyle()

    def on_unmount(self) -> None:
        """Saves the comments that were never sent to the prompt's history."""
        for comments in filter(None, self._drafts.values()):
            PromptHistory().add(review_text(comments))

    def action_next_remark(self) -> None:
        stops = [stop for spot in self._remarked if (stop := self._locate(spot))]
        if self._cursor and stops:
            here = self._position(self._cursor)
            self._jump(min(stops, key=lambda stop: (self._position(stop) <= here, self._position(stop))))
        else:
            self.cockpit.remark("There are no findings or comments at any line.")

    def action_switch_layout(self) -> None:
        self._sides = "unified" if DiffLayout(self._layout_name).is_split(self._text_width) else "split"
        self.restyle()

    def action_switch_scope(self) -> None:
        if self._slice:
            self._whole_slice = not self._whole_slice
            self.update(*self._given)
        else:
            self.cockpit.remark("This is the whole change: it is not a task inside a slice.")

    def action_copy(self) -> None:
        if self._cursor and isinstance(block := self.blocks[self._cursor[0]], HunkBlock):
            self.cockpit.copy("\n".join(line.sign + line.text for line in block.hunk))
        elif spot := self.spot:
            self.cockpit.copy(spot[0])

    def action_edit(self) -> None:
        """Opens the line in the editor: in the task's worktree while it exists, and otherwise in the checkout."""
        from forge_tui.ui.terminal.editor import open_in_editor  # Kept off the start-up path.

        if not (self._subject and self._cursor and (spot := self.spot)):
            return
        folder = Path(self._subject.place.folder)
        path = (folder if folder.is_dir() else self._repo.root) / spot[0]
        block, line = self.blocks[self._cursor[0]], spot[1]
        if line and isinstance(block, HunkBlock):  # A removed line has no place in the file, but its neighbours do.
            at = block.hunk.index(line)
            line = next((near for near in block.hunk[at:] + block.hunk[at::-1] if near.sign != "-"), None)
        if not path.is_file():
            self.cockpit.remark(f"{spot[0]} is not there to edit.")
            return
        saved_at = path.stat().st_mtime_ns
        if problem := open_in_editor(self.app, path, line.number if line else 1):
            self.cockpit.remark(problem)
        elif folder.is_dir() and not (path.exists() and path.stat().st_mtime_ns == saved_at):
            self.post_message(self.Edited(self._subject.id))


def _offer(key: str, does: str) -> Row:
    return [(f" {label(key)}", "key"), (f" {does}", "muted")]
