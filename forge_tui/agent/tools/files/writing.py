"""The `edit_file` and `write_file` tools."""

import os
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from forge_tui.agent.policy.path_boundary import PolicyRefusal
from forge_tui.agent.tools.files.common import (
    PLACEHOLDER_PATTERN,
    content_digest,
    missing_file_error,
    read_bytes,
    refuse_binary,
)
from forge_tui.agent.tools.files.diffs import diff_of
from forge_tui.agent.tools.files.encodings import BOM, exact_text, is_utf8, marked_encoding
from forge_tui.agent.tools.files.notebook import Notebook, open_notebook
from forge_tui.agent.tools.files.replacing import ReplacedText, replace_text, with_line_ends
from forge_tui.agent.tools.files.shown_lines import WHOLE, lines_of, may_have_seen, unshown_lines
from forge_tui.agent.tools.files.source_redaction import allow_source, redacted_source
from forge_tui.agent.tools.tool import CallContext, Tool, ToolResult
from forge_tui.base.errors import ForgeError
from forge_tui.base.files import write_atomically
from forge_tui.base.redaction.secret_names import is_secret_path
from forge_tui.base.redaction.secret_values import is_template
from forge_tui.base.text import count, escape_controls
from forge_tui.base.threads import in_thread

_MOST_UNREAD_BYTES = 2000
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


class NewContent(NamedTuple):
    content: bytes
    report: str


class WritingTool(Tool):
    """A tool that changes one file, atomically and after any approval."""

    effect = "writes"
    path: str

    @property
    def model_written_text(self) -> str:
        """The text that the model gave."""
        raise NotImplementedError

    def leaves_it_known(self, context: CallContext, name: str, before: bytes) -> bool:
        """Whether the model knows all of the file once this call has changed it."""
        return True

    def change(self, context: CallContext, name: str, before: bytes | None) -> NewContent:
        """Returns the file's new content, or raises ForgeError. `before` is None if there is no file yet."""
        raise NotImplementedError

    async def use(self, context: CallContext) -> ToolResult:
        path = await in_thread(context.tool_context.boundary.writable, self.path)
        name = context.tool_context.boundary.name(path)
        started = context.call.started
        if started and path.is_file() and content_digest(path.read_bytes()) == started.digest.removesuffix(WHOLE):
            return ToolResult(f"Changed {name}.", "written", seen={name: started.digest})

        before, change, (diff, summary), knows_it = await in_thread(self._plan, context, path, name)
        await context.tool_context.policy.for_edit(context.key, self.name, context.call.arguments, name, diff)
        if (path.read_bytes() if path.is_file() else None) != before:
            raise PolicyRefusal(f"{name} changed while this call waited, so nothing was written.", "Read it again.")
        after = content_digest(change.content) + (WHOLE if knows_it else "")
        context.start(after)
        write_atomically(path, change.content)  # Not in a thread: a stop must not fall between this and its record.
        was_current = context.unit.seen.get(name, "").startswith(content_digest(before or b""))
        seen = {name: after} if knows_it or was_current else {}
        return ToolResult(change.report, summary, diff=diff, seen=seen)

    def _plan(
        self, context: CallContext, path: Path, name: str
    ) -> tuple[bytes | None, NewContent, tuple[str, str], bool]:
        before = read_bytes(context.tool_context, path, self.path) if os.path.lexists(path) else None
        refuse_binary(self.path, before or b"")
        change = self.change(context, name, before)
        old, new = map(exact_text, (before or b"", change.content))
        if added := Counter(PLACEHOLDER_PATTERN.findall(new)) - Counter(PLACEHOLDER_PATTERN.findall(old)):
            raise PolicyRefusal(
                f"The new text holds {next(iter(added))}, which only stands for what was not shown to you.",
                "Change the text around that part with edit_file. To mean it literally, write it with an escape.",
            )
        if is_secret_path(name) and not is_template(name, new) and not context.tool_context.boundary.is_committed(name):
            raise PolicyRefusal(
                f"A new {name} is taken for a file of secrets, unless it is a template that spells out no value.",
                "Leave each value to a variable, as in {{ .Values.password }} or ${TOKEN}, or name it as an example.",
            )
        if not is_secret_path(name):
            allow_source(context.tool_context, name, self.model_written_text)
        knows_it = not before or self.leaves_it_known(context, name, before)
        return before, change, diff_of(name, before, change.content), knows_it


class EditFile(WritingTool):
    """Replaces a piece of a file's text."""

    name = "edit_file"
    old_text: str
    new_text: str
    replace_all: bool = False

    @property
    def model_written_text(self) -> str:
        return self.new_text

    def leaves_it_known(self, context: CallContext, name: str, before: bytes) -> bool:
        replaces_all_of_it = before.strip() == self.old_text.encode().strip()
        return replaces_all_of_it or not unshown_lines(context, name, before, by_next_reply=True)

    def change(self, context: CallContext, name: str, before: bytes | None) -> NewContent:
        if not self.old_text:
            if before:
                raise ForgeError("old_text is empty.", "Give the text to replace, or use write_file for a whole file.")
            return NewContent(self.new_text.encode(), f"Wrote {name}.")
        if before is None:
            raise missing_file_error(context.tool_context, self.path)
        if self.old_text == self.new_text:
            raise ForgeError("old_text and new_text are the same, so there is nothing to change.")
        encoding = marked_encoding(before)
        if not encoding and not is_utf8(before) and not (self.old_text + self.new_text).isascii():
            raise PolicyRefusal(
                f"{name} is not UTF-8, so old_text and new_text must be ASCII.", "Edit around the rest."
            )
        if len(self.new_text) < len(self.old_text):
            _refuse_placeholder(self.old_text, self.new_text)
        text = exact_text(before)
        if (marker := PLACEHOLDER_PATTERN.search(self.old_text)) and marker[0] not in text:
            raise PolicyRefusal(
                f"old_text holds {marker[0]}, which stands for what was not shown to you and is not in the file.",
                "Choose old_text from before or after that part.",
            )
        if notebook := open_notebook(name, before):
            return self._change_notebook(name, notebook, text)
        bom = _bom_of(text)
        done = self._replace_in(text.removeprefix(bom))
        return NewContent((bom + done.text).encode(encoding or "utf-8", "surrogateescape"), _report(name, done))

    def _change_notebook(self, name: str, notebook: Notebook, raw: str) -> NewContent:
        """Edits the cells as read_file shows them, or else the JSON, which is where a notebook's settings are."""
        if self.old_text in notebook.text or self.old_text not in raw:
            done = self._replace_in(notebook.text)
            report = f"{_report(name, done)} A cell that changed has no output until it is run again."
            return NewContent(notebook.with_text(done.text), report)
        done = self._replace_in(raw)
        if not open_notebook(name, done.text.encode()):
            raise ForgeError(f"{name} would no longer be a notebook.", "Edit the text that read_file shows.")
        return NewContent(done.text.encode(), f"Edited the JSON of {name}.")

    def _replace_in(self, text: str) -> ReplacedText:
        return replace_text(text, self.old_text, self.new_text, every=self.replace_all)


def _report(name: str, done: ReplacedText) -> str:
    where = f"line {done.lines[0]}" if len(done.lines) == 1 else f"{len(done.lines)} places"
    note = " The whitespace differed, and the file's own was kept." if done.loosely else ""
    return f"Edited {name} at {where}.{note}"


class WriteFile(WritingTool):
    """Writes a whole file, unless that could lose lines that the model has not been shown."""

    name = "write_file"
    content: str

    @property
    def model_written_text(self) -> str:
        return self.content

    def change(self, context: CallContext, name: str, before: bytes | None) -> NewContent:
        if not before:
            return NewContent(self.content.encode(), f"Wrote {name}.")
        seen = context.unit.seen.get(name, "").removesuffix(WHOLE)
        if seen and seen != content_digest(before):
            raise PolicyRefusal(
                f"{name} has changed since you last read it.", "Read it again, so that the change is kept."
            )
        if not is_utf8(before):
            raise PolicyRefusal(f"{name} is not UTF-8, and rewriting it would change its encoding.", "Use edit_file.")
        text = before.decode()
        if open_notebook(name, before) and not open_notebook(name, self.content.encode()):
            raise PolicyRefusal(f"{name} is a notebook, and this is not a notebook's JSON.", "Use edit_file.")
        if unshown := unshown_lines(context, name, before):
            # A small file that the model never looked at is being replaced, not copied back with a part missing.
            is_small = len(before) <= _MOST_UNREAD_BYTES and context.tool_context.redactor.hide(text) == text
            if not is_small or is_secret_path(name) or may_have_seen(context, name):
                raise _partly_shown(context, name, before, unshown)
            if context.tool_context.boundary.is_checkout and _is_uncommitted(context, name):
                raise PolicyRefusal(f"{name} holds uncommitted work that you have not read.", "Read it first.")
        _refuse_placeholder(text, self.content)
        bom, body = _bom_of(text), self.content.removeprefix(BOM)
        content = bom + (body if "\r\n" in body else with_line_ends(text.removeprefix(bom), body))
        return NewContent(content.encode(), f"Wrote {name}.")


def _partly_shown(context: CallContext, name: str, content: bytes, unshown: list[int]) -> PolicyRefusal:
    if open_notebook(name, content):
        return PolicyRefusal(f"Writing {name} whole would lose the outputs and settings in it.", "Use edit_file.")
    lines, tool_context = lines_of(content), context.tool_context
    shown = redacted_source(tool_context, name, "\n".join(lines)).split("\n")
    for number in unshown:
        line = lines[number - 1]
        if (
            len(line) > tool_context.limits.line_characters
            or escape_controls(line) != line
            or shown[number - 1] != line
        ):
            return PolicyRefusal(
                f"Line {number} of {name} cannot be shown to you as it is, so writing the whole file would damage it.",
                "Change the file with edit_file.",
            )
    return PolicyRefusal(
        f"You have not been shown {count(len(unshown), 'line')} of the {len(lines):,} that {name} has now, "
        "so writing it whole could lose them.",
        f"Use edit_file, or read on with start_line={unshown[0]} and write it in a later reply.",
    )


def _bom_of(text: str) -> str:
    return BOM if text.startswith(BOM) else ""


def _is_uncommitted(context: CallContext, name: str) -> bool:
    return bool(context.tool_context.git.raw("status", "--porcelain", "--ignored", "-uall", "--", f":(literal){name}"))


def _refuse_placeholder(old: str, new: str) -> None:
    for found in _PLACEHOLDER.finditer(new):
        if (line := found[0].strip()) not in old:
            raise PolicyRefusal(
                f"`{line}` is a placeholder: writing it would delete the text that it stands for.",
                "Send the text in full, or change only the part that differs with edit_file.",
            )
