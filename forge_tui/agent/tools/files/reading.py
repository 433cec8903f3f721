"""The `list_files`, `read_file` and `git_diff` tools."""

import os
from collections import Counter
from pathlib import Path

from forge_tui.agent.policy.path_boundary import PolicyRefusal, real_path
from forge_tui.agent.tools.files.common import (
    content_digest,
    missing_file_error,
    project_files,
    read_bytes,
    shown_line,
    shown_text,
)
from forge_tui.agent.tools.files.images import image_result
from forge_tui.agent.tools.files.source_redaction import redacted_source
from forge_tui.agent.tools.tool import CallContext, Tool, ToolContext, ToolResult
from forge_tui.base.errors import ForgeError
from forge_tui.base.globs import glob_matcher
from forge_tui.base.images import media_type_of
from forge_tui.base.redaction.secret_names import is_secret_path
from forge_tui.base.text import count, head_and_tail
from forge_tui.base.threads import in_thread
from forge_tui.git.snapshot import take_snapshot


class ReadOnlyTool(Tool):
    """A tool that changes nothing, so it runs in a thread beside other readers, and again after a crash."""

    effect = "reads"

    async def use(self, context: CallContext) -> ToolResult:
        context.start()
        return await in_thread(self._read_redacting, context.tool_context)

    def _read_redacting(self, tool_context: ToolContext) -> ToolResult:
        if tool_context.redactor.learnt_at is None:
            tool_context.redactor.learn_secret_files()
        return self.read(tool_context)

    def read(self, tool_context: ToolContext) -> ToolResult:
        """Carries out the call, in a thread. Each path must pass `tool_context.boundary.readable` first."""
        raise NotImplementedError


class ListFiles(ReadOnlyTool):
    """Lists the project's files under a path, or those that match a glob."""

    name = "list_files"
    path: str = ""
    glob: str = ""

    def read(self, tool_context: ToolContext) -> ToolResult:
        path = tool_context.boundary.readable(self.path)
        if not path.exists():
            raise missing_file_error(tool_context, self.path)
        under = tool_context.boundary.name(path)
        files = project_files(tool_context, under) if tool_context.boundary.holds(path) else []
        if not files and path.is_dir() and path != tool_context.folder:  # An ignored folder, asked for by name.
            files = sorted(
                f"{Path(self.path, entry.name)}{'/' if entry.is_dir() else ''}" for entry in os.scandir(path)
            )
        if self.glob:
            files = list(filter(glob_matcher(self.glob, anywhere=True), files))
        lines = _folded(files, len(Path(under).parts) + 1, tool_context.limits.listed_files)
        return ToolResult("\n".join(lines) or "No files.", count(len(files), "file"))


def _folded(files: list[str], shallowest: int, limit: int) -> list[str]:
    """Returns every file if they fit, or else as many levels as fit, with a count for each folder below them."""
    if len(files) <= limit:
        return files
    split = [file.split("/") for file in files]
    shown: Counter[str] = Counter()
    for depth in range(shallowest, max(map(len, split)) + 1):
        level = Counter("/".join(parts[:depth]) + ("/" if len(parts) > depth else "") for parts in split)
        if shown and len(level) > limit:
            break
        shown = level
    lines = [f"{name} ({count(number, 'file')})" if name[-1] == "/" else name for name, number in shown.items()]
    return [*lines[:limit], f"[{len(files):,} files in all. Give a path or a glob to see more.]"]


class ReadFile(ReadOnlyTool):
    """Shows an image, or a range of a file's lines, numbered."""

    name = "read_file"
    path: str
    start_line: int = 0
    end_line: int = 0
    encoding: str = ""

    def read(self, tool_context: ToolContext) -> ToolResult:
        path, is_log = self._locate(tool_context)
        content = read_bytes(tool_context, path, self.path)
        if media_type_of(content):
            return image_result(self.path, content)
        text, note = shown_text(self.path, content, self.encoding)
        # The whole file is redacted first, since a range or a cut could leave a secret without what marks it as one.
        text = (
            tool_context.redactor.hide_contents(text)
            if is_log
            else redacted_source(tool_context, tool_context.boundary.name(path), text)
        )
        lines = text.removesuffix("\n").split("\n") if text else []
        first = max(1, len(lines) + 1 + self.start_line if self.start_line < 0 else self.start_line)
        last = min(self.end_line if self.end_line > 0 else len(lines), len(lines))
        if lines and first > last:
            raise ForgeError(f"That range is empty: {self.path} has {count(len(lines), 'line')}.")

        shown, room = [], tool_context.limits.output_characters
        for number in range(first, min(last, first + tool_context.limits.read_lines - 1) + 1):
            shown.append(f"{number}\t{shown_line(lines[number - 1], tool_context.limits.line_characters)}")
            room -= len(shown[-1]) + 1
            if room < 0:
                shown.pop()
                break
        end, summary = first + len(shown) - 1, count(len(lines), "line")
        if len(shown) < len(lines):
            summary = f"lines {first}–{end} of {len(lines):,}"
            advice = f" Go on with start_line={end + 1}." if end < last else ""
            shown.append(f"[Lines {first}-{end} of {len(lines)}.{advice}]")
        if note:
            shown.append(f"[{note}]")
        return ToolResult(
            "\n".join(shown) or "[The file is empty.]",
            summary,
            seen={tool_context.boundary.name(path): content_digest(content)},
        )

    def _locate(self, tool_context: ToolContext) -> tuple[Path, bool]:
        """Returns the real path, and whether it is a command's log or a file in the sandbox's own /tmp."""
        path = tool_context.boundary.locate(self.path)
        if path.is_relative_to(real_path(tool_context.shell.logs)):
            return path, True
        try:
            return tool_context.boundary.readable(self.path), False
        except PolicyRefusal:
            tool_context.boundary.refuse_secret(self.path, path)
            if temporary := tool_context.shell.temporary_file(tool_context.folder, Path(self.path)):
                return temporary, True
            raise


class GitDiff(ReadOnlyTool):
    """Shows what the task has changed so far."""

    name = "git_diff"
    path: str = ""

    def read(self, tool_context: ToolContext) -> ToolResult:
        under = Path(tool_context.boundary.name(tool_context.boundary.readable(self.path)))
        base = tool_context.task.place.base
        snapshot = take_snapshot(tool_context.folder, base)
        files = [file for file in snapshot.files if Path(file.path).is_relative_to(under)]
        notes = [f"[{path} {why}, so it is left out.]" for path, why in snapshot.left_out.items()]
        if not files:
            return ToolResult("\n".join(["No changes.", *notes]), "no changes")
        closed = [file.path for file in files if tool_context.boundary.is_closed(tool_context.folder / file.path)]
        secrets = [f":(exclude,literal){path}" for path in closed]
        diff = tool_context.git.text("diff-tree", "-p", "-M", base, snapshot.tree, "--", f":(literal){under}", *secrets)
        has_secret_file = any(is_secret_path(file.path) for file in files)
        diff = tool_context.redactor.hide_contents(diff) if has_secret_file else tool_context.redactor.hide(diff)
        if len(diff) > tool_context.limits.output_characters:
            listing = "\n".join(f"{file.path} +{file.added} -{file.removed}" for file in files)
            notes.append(f"[The diff was cut. Give a path to see one file.]\n{head_and_tail(listing, 1500)}")
        output = "\n".join([head_and_tail(diff, tool_context.limits.output_characters), *notes])
        added, removed = sum(file.added for file in files), sum(file.removed for file in files)
        return ToolResult(output, f"{count(len(files), 'file')} +{added} −{removed}")
