"""list_files, read_file and git_diff."""

import os
from collections import Counter
from fnmatch import fnmatchcase
from pathlib import Path

from forge_tui.agent.policy.boundary import real
from forge_tui.agent.tools.files import digest, missing, project_files, read_text_bytes, shown_line
from forge_tui.agent.tools.source_text import redacted_source
from forge_tui.agent.tools.tool import Bench, CallContext, Result, Tool
from forge_tui.base.errors import ForgeError
from forge_tui.base.secret_files import is_secret
from forge_tui.base.text import count, head_and_tail
from forge_tui.base.threads import in_thread
from forge_tui.workspace.snapshot import take_snapshot


class Reader(Tool):
    """Changes nothing, so it runs in a thread beside other readers, and again after a crash."""

    effect = "reads"

    async def use(self, context: CallContext) -> Result:
        context.start()
        return await in_thread(self._read_redacting, context.bench)

    def _read_redacting(self, bench: Bench) -> Result:
        if bench.redactor.learnt_at is None:
            bench.redactor.learn_secret_files()
        return self.read(bench)

    def read(self, bench: Bench) -> Result:
        raise NotImplementedError


class ListFiles(Reader):
    name = "list_files"
    path: str = ""
    glob: str = ""

    def read(self, bench: Bench) -> Result:
        path = bench.boundary.readable(self.path)
        if not path.exists():
            raise missing(bench, self.path)
        under = bench.boundary.name(path)
        files = project_files(bench, under) if bench.boundary.holds(path) else []
        if not files and path.is_dir() and path != bench.folder:  # An ignored folder, asked for by name.
            files = sorted(
                f"{Path(self.path, entry.name)}{'/' if entry.is_dir() else ''}" for entry in os.scandir(path)
            )
        if self.glob:
            pattern = self.glob.replace("**/", "*")
            files = [file for file in files if fnmatchcase(file, pattern) or fnmatchcase(file, f"*/{pattern}")]
        lines = _folded(files, len(Path(under).parts) + 1, bench.limits.listed_files)
        return Result("\n".join(lines) or "No files.", count(len(files), "file"))


def _folded(files: list[str], shallowest: int, limit: int) -> list[str]:
    """Every file, or else as many levels as fit, with a count for each folder below them."""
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


class ReadFile(Reader):
    name = "read_file"
    path: str
    start_line: int = 0
    end_line: int = 0

    def read(self, bench: Bench) -> Result:
        path = real(bench.folder / self.path)
        is_log = path.is_relative_to(real(bench.shell.logs))
        content = read_text_bytes(bench, path if is_log else bench.boundary.readable(self.path), self.path)
        text = content.decode("utf-8-sig", errors="replace")
        # The whole file is redacted first, since a range or a cut could leave a secret without what marks it as one.
        text = bench.redactor.hide_contents(text) if is_log else redacted_source(bench, bench.boundary.name(path), text)
        lines = text.removesuffix("\n").split("\n") if text else []
        first = max(1, len(lines) + 1 + self.start_line if self.start_line < 0 else self.start_line)
        last = min(self.end_line if self.end_line > 0 else len(lines), len(lines))
        if lines and first > last:
            raise ForgeError(f"That range is empty: {self.path} has {count(len(lines), 'line')}.")

        shown, room = [], bench.limits.output_characters
        for number in range(first, min(last, first + bench.limits.read_lines - 1) + 1):
            shown.append(f"{number}\t{shown_line(lines[number - 1], bench.limits.line_characters)}")
            room -= len(shown[-1]) + 1
            if room < 0:
                shown.pop()
                break
        end, summary = first + len(shown) - 1, count(len(lines), "line")
        if len(shown) < len(lines):
            summary = f"lines {first}–{end} of {len(lines):,}"
            advice = f" Go on with start_line={end + 1}." if end < last else ""
            shown.append(f"[Lines {first}-{end} of {len(lines)}.{advice}]")
        return Result(
            "\n".join(shown) or "[The file is empty.]", summary, seen={bench.boundary.name(path): digest(content)}
        )


class GitDiff(Reader):
    name = "git_diff"
    path: str = ""

    def read(self, bench: Bench) -> Result:
        under = Path(bench.boundary.name(bench.boundary.readable(self.path)))
        base = bench.task.place.base
        snapshot = take_snapshot(bench.folder, base)
        files = [file for file in snapshot.files if Path(file.path).is_relative_to(under)]
        notes = [f"[{path} {why}, so it is left out.]" for path, why in snapshot.left_out.items()]
        if not files:
            return Result("\n".join(["No changes.", *notes]), "no changes")
        closed = [file.path for file in files if bench.boundary.is_closed(bench.folder / file.path)]
        secrets = [f":(exclude,literal){path}" for path in closed]
        diff = bench.git.text("diff-tree", "-p", "-M", base, snapshot.tree, "--", f":(literal){under}", *secrets)
        has_secret_file = any(is_secret(file.path) for file in files)
        diff = bench.redactor.hide_contents(diff) if has_secret_file else bench.redactor.hide(diff)
        if len(diff) > bench.limits.output_characters:
            listing = "\n".join(f"{file.path} +{file.added} -{file.removed}" for file in files)
            notes.append(f"[The diff was cut. Give a path to see one file.]\n{head_and_tail(listing, 1500)}")
        output = "\n".join([head_and_tail(diff, bench.limits.output_characters), *notes])
        added, removed = sum(file.added for file in files), sum(file.removed for file in files)
        return Result(output, f"{count(len(files), 'file')} +{added} −{removed}")
