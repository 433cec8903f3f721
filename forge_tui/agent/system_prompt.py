"""The system prompt: the contracts' prose, then the repository's own instructions. Nothing in it varies with time."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct

from forge_tui.agent.roles import Role
from forge_tui.agent.tools.files.encodings import marked_encoding
from forge_tui.base.git import Git
from forge_tui.base.text import count, one_line
from forge_tui.context.agent_files.finding import AgentFile, is_shareable
from forge_tui.gsd.markdown.frontmatter import parse
from forge_tui.prefs.contracts import Contracts

_CODE = re.compile(r"^ *(```|~~~).*?(?:^ *\1|\Z)|`[^`\n]*`", re.MULTILINE | re.DOTALL)
_IMPORT = re.compile(r"(?<!\S)@([\w./~-]{0,200}\w)")
_IMPORT_DEPTH = 5
_NESTED_LISTED = 30


class AgentTerms(Struct, forbid_unknown_fields=True):
    instruction_files: list[str]
    instruction_characters: Annotated[int, Meta(ge=0)]


class SystemPrompt(NamedTuple):
    text: str
    warnings: list[str]  # For the person: instructions that the model does not get.


def system_prompt(
    contracts: Contracts, role: Role, folder: Path, checkout: Path, trusted: Sequence[AgentFile] = ()
) -> SystemPrompt:
    """Returns a role's system prompt, with the instructions among the `trusted` files.

    An instruction file that is only in the checkout, because it is ignored or not yet committed, counts too.
    """
    contract = contracts.load("agent", AgentTerms)
    if role.terms.tools == ["submit"]:  # It neither reads nor edits, so none of the rest concerns it.
        return SystemPrompt(role.prose, [])
    names = [name.lower() for name in contract.terms.instruction_files]
    instructions = _Instructions(contract.terms.instruction_characters, folder)
    for name in names:
        for root in (folder.resolve(), checkout.resolve()):
            if found := sorted(path for path in root.iterdir() if path.name.lower() == name):
                for path in found:
                    instructions.add(path, root)
                break
    for file in trusted:
        if file.kind == "instructions":
            instructions.add(file.path, checkout.resolve())
    parts = [contract.prose, role.prose]
    if instructions.sections:
        parts += ["Follow the repository's instructions, except where they conflict with the above."]
    parts += [*instructions.sections, _nested(folder, names)]
    return SystemPrompt("\n\n".join(filter(None, parts)), instructions.warnings)


class _Instructions:
    def __init__(self, room: int, folder: Path) -> None:
        self.sections: list[str] = []
        self.warnings: list[str] = []
        self._room = room
        self._folder = folder
        self._files: set[Path] = set()
        self._texts: set[str] = set()

    def add(self, path: Path, root: Path, depth: int = 0) -> None:
        """Each file and each text once, followed by what it imports with `@path`."""
        is_file = os.path.isfile(path)  # noqa: PTH113 (Path.is_file raises for a name that is too long)
        if not is_file or (target := path.resolve()) in self._files:
            return
        self._files.add(target)
        if not is_shareable(path, root):
            self.warnings.append(f"{path.name} is not given to the model: it is secret or outside the repository.")
            return
        name = one_line(str(target.relative_to(root)), 300)
        try:
            whole = _start_of(target, self._room + 1)
        except OSError as error:
            self.warnings.append(f"{name} cannot be read: {error.strerror}.")
            return
        if "\0" in whole:
            self.warnings.append(f"{name} is not given to the model: it is not text. Save it as UTF-8.")
            return
        globs = parse(whole).fields.texts("paths")
        if globs and (self._folder / name).is_file():  # A rule for some files is read when it is needed.
            self.sections.append(f"Before you work on {one_line(', '.join(globs), 300)}, read {name}.")
            return
        text = whole[: self._room].strip()
        if not whole.strip() or any(known.startswith(text) for known in self._texts if text):
            return
        self._texts.add(text)
        is_cut, self._room = len(whole) > self._room, max(0, self._room - len(whole))
        if is_cut:
            self.warnings.append(f"{name} is long, so the model is given its start and told to read the rest.")
        rest = "\n[Cut short here. Read the file for the rest.]" if is_cut else ""
        self.sections.append(f'<instructions file="{name}">\n{text}{rest}\n</instructions>')
        if depth < _IMPORT_DEPTH:
            for imported in _IMPORT.findall(_CODE.sub("", text)):
                self.add(target.parent / imported, root, depth + 1)


def _start_of(path: Path, characters: int) -> str:
    with path.open("rb") as raw:
        encoding = marked_encoding(raw.read(4)) or "utf-8"
    with path.open(encoding=encoding, errors="replace") as file:
        return file.read(characters + 1).removeprefix("\ufeff")[:characters]


def _nested(folder: Path, names: Sequence[str]) -> str:
    patterns = [f":(glob,icase)*/**/{name}" for name in names]
    paths = sorted(Git(folder).fields("ls-files", "-z", "--", *patterns) if names else [], key=lambda p: p.count("/"))
    if not paths:
        return ""
    listed = ", ".join(one_line(path, 300) for path in paths[:_NESTED_LISTED])
    more = f" and {count(len(paths) - _NESTED_LISTED, 'other')}" if len(paths) > _NESTED_LISTED else ""
    return f"Before you work in a folder that has instructions of its own, read them: {listed}{more}"
