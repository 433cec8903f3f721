"""edit_file and write_file."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from forge_tui.agent.policy.boundary import Refusal
from forge_tui.agent.tools.diffs import diff_of
from forge_tui.agent.tools.files import digest, missing, read_text_bytes
from forge_tui.agent.tools.replacing import replace, with_line_ends
from forge_tui.agent.tools.tool import CallContext, Result, Tool
from forge_tui.base.errors import ForgeError
from forge_tui.base.files import write_atomically
from forge_tui.base.secret_files import HIDDEN
from forge_tui.base.threads import in_thread

_BOM = "\ufeff"
_COMMENT = r"(?:#|//|/\*|\{/\*|<!--|--|;|\[|\(|\.\.\.|…)"
_PLACEHOLDER = re.compile(
    rf"^[ \t]*{_COMMENT}[ .…(\[]*(?:"
    r"(?:the )?(?:rest|remainder|remaining|everything else|all other|other|existing|previous|original)\b[\w ]{0,40}"
    r"(?:unchanged|the same|as before|as is|omitted|goes here|\.\.\.|…)"
    r"|(?:the )?rest of (?:the )?(?:file|code|class|function|module|implementation)"
    r"|(?:keep )?existing code(?: here)?|(?:code )?(?:unchanged|omitted for brevity) ?(?:\.\.\.|…)"
    r")[ .…)\]*/}>-]*\r?$",
    re.IGNORECASE | re.MULTILINE,
)


class Rewrite(NamedTuple):
    content: bytes
    report: str


class Writer(Tool):
    effect = "writes"
    path: str

    def change(self, context: CallContext, name: str, before: bytes | None) -> Rewrite:
        """Blocks. `before` is None if there is no file yet."""
        raise NotImplementedError

    async def use(self, context: CallContext) -> Result:
        path = context.bench.boundary.writable(self.path)
        name = context.bench.boundary.name(path)
        if (started := context.call.started) and path.is_file() and digest(path.read_bytes()) == started.digest:
            return Result(f"Changed {name}.", "written", seen={name: started.digest})

        before, change, (diff, summary) = await in_thread(self._plan, context, path, name)
        await context.bench.policy.for_edit(context.key, self.name, context.call.arguments, name, diff)
        if (path.read_bytes() if path.is_file() else None) != before:
            raise Refusal(f"{name} changed while this call waited, so nothing was written.", "Read it again.")
        # After an edit the model knows the whole file only if it did before.
        knows_it = isinstance(self, WriteFile) or context.unit.seen.get(name) == digest(before or b"")
        after = digest(change.content)
        context.start(after)
        write_atomically(path, change.content)  # Not in a thread: a stop must not fall between this and its record.
        return Result(change.report, summary, diff=diff, seen={name: after} if knows_it else {})

    def _plan(self, context: CallContext, path: Path, name: str) -> tuple[bytes | None, Rewrite, tuple[str, str]]:
        before = read_text_bytes(context.bench, path, self.path) if os.path.lexists(path) else None
        change = self.change(context, name, before)
        if any(mark.encode() in change.content and mark.encode() not in (before or b"") for mark in ("\ufffd", HIDDEN)):
            raise Refusal(
                f"The new text holds \ufffd or {HIDDEN}, which only stand for what could not be shown to you.",
                "Edit around that part. To mean the character itself, write it as an escape.",
            )
        return before, change, diff_of(name, before, change.content)


class EditFile(Writer):
    name = "edit_file"
    old_text: str
    new_text: str
    replace_all: bool = False

    def change(self, context: CallContext, name: str, before: bytes | None) -> Rewrite:
        if not self.old_text:
            if before:
                raise ForgeError("old_text is empty.", "Give the text to replace, or use write_file for a whole file.")
            return Rewrite(self.new_text.encode(), f"Wrote {name}.")
        if before is None:
            raise missing(context.bench, self.path)
        if self.old_text == self.new_text:
            raise ForgeError("old_text and new_text are the same, so there is nothing to change.")
        if not _is_utf8(before) and not (self.old_text + self.new_text).isascii():
            raise Refusal(f"{name} is not UTF-8, so old_text and new_text must be ASCII.", "Edit around the rest.")
        if len(self.new_text) < len(self.old_text):
            _refuse_placeholder(self.old_text, self.new_text)
        text = before.decode(errors="surrogateescape")
        bom = _bom_of(text)
        done = replace(text.removeprefix(bom), self.old_text, self.new_text, every=self.replace_all)
        where = f"line {done.lines[0]}" if len(done.lines) == 1 else f"{len(done.lines)} places"
        note = " The whitespace differed, and the file's own was kept." if done.loosely else ""
        return Rewrite((bom + done.text).encode(errors="surrogateescape"), f"Edited {name} at {where}.{note}")


class WriteFile(Writer):
    name = "write_file"
    content: str

    def change(self, context: CallContext, name: str, before: bytes | None) -> Rewrite:
        if not before:
            return Rewrite(self.content.encode(), f"Wrote {name}.")
        seen = context.unit.seen.get(name)
        if seen and seen != digest(before):
            raise Refusal(f"{name} has changed since you last read it.", "Read it again, so that the change is kept.")
        if not seen and context.bench.boundary.is_checkout and _is_uncommitted(context, name):
            raise Refusal(f"{name} holds uncommitted work that you have not read.", "Read it first.")
        if not _is_utf8(before):
            raise Refusal(f"{name} is not UTF-8, and rewriting it would change its encoding.", "Use edit_file.")
        text = before.decode()
        _refuse_placeholder(text, self.content)
        bom, body = _bom_of(text), self.content.removeprefix(_BOM)
        content = bom + (body if "\r\n" in body else with_line_ends(text.removeprefix(bom), body))
        return Rewrite(content.encode(), f"Wrote {name}.")


def _bom_of(text: str) -> str:
    return _BOM if text.startswith(_BOM) else ""


def _is_utf8(content: bytes) -> bool:
    return content.decode(errors="replace").encode() == content


def _is_uncommitted(context: CallContext, name: str) -> bool:
    return bool(context.bench.git.raw("status", "--porcelain", "--ignored", "-uall", "--", f":(literal){name}"))


def _refuse_placeholder(old: str, new: str) -> None:
    for found in _PLACEHOLDER.finditer(new):
        if (line := found[0].strip()) not in old:
            raise Refusal(
                f"`{line}` is a placeholder: writing it would delete the text that it stands for.",
                "Send the text in full, or change only the part that differs with edit_file.",
            )
