"""Finds the files below `.claude/` and `.agents/`, in the repository and in the user's home folder."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from forge_tui.base.digests import digest
from forge_tui.base.errors import ForgeError
from forge_tui.base.files import read_document
from forge_tui.base.redaction.secret_names import is_secret_path
from forge_tui.base.text import one_line
from forge_tui.gsd.markdown.frontmatter import FrontmatterFields, parse

AgentFileKind = Literal["instructions", "skill", "command"]
_SKILL_FOLDERS = (".agents/skills", ".claude/skills")
_DEEPEST = 4
_DESCRIPTION_CHARACTERS = 1024


class AgentFile(NamedTuple):
    """One such file. Only a skill or a command has been read, and has `fields` and a `body`."""

    kind: AgentFileKind
    name: str
    path: Path
    source: str  # Its path from the repository's root, or from `~`.
    fields: FrontmatterFields = FrontmatterFields()
    body: str = ""

    @property
    def is_users_own(self) -> bool:
        return self.source.startswith("~")

    @property
    def description(self) -> str:
        given = " ".join(filter(None, [self.fields.text("description"), self.fields.text("when_to_use")]))
        first_line = self.body.strip().partition("\n")[0].lstrip("# ")
        return one_line(given or first_line, _DESCRIPTION_CHARACTERS)

    @property
    def is_for_model(self) -> bool:
        """Whether a model may take it up without the person naming it."""
        return self.kind == "skill" and self.fields.text("disable-model-invocation").lower() not in ("true", "yes")

    @property
    def is_for_person(self) -> bool:
        """Whether it is a slash command."""
        return self.kind != "instructions" and self.fields.text("user-invocable").lower() not in ("false", "no")

    @property
    def digest(self) -> str:
        """What trust is given to. Instructions are trusted by their path, as they can do no more than `AGENTS.md`."""
        return digest(self.source, self.fields, self.body)


class FoundFiles(NamedTuple):
    """The files that can be used, and what is wrong with the others."""

    files: list[AgentFile]
    problems: list[str]


def find_agent_files(root: Path) -> FoundFiles:
    """Returns the user's files and then the repository's, and never fails. Of two with one name, the first is kept."""
    files: dict[tuple[bool, str], AgentFile] = {}
    problems = []
    for file in (*_prompts_in(Path.home(), "~/"), *_instructions_in(root), *_prompts_in(root, "")):
        key = (file.kind == "instructions", file.name)
        try:
            if key not in files:
                files[key] = _read(file, root)
        except ForgeError as error:
            problems.append(f"{file.source} is not used. {error}")
        except OSError as error:
            problems.append(f"{file.source} cannot be read: {error.strerror}.")
    return FoundFiles(list(files.values()), problems)


def is_shareable(path: Path, root: Path) -> bool:
    """Whether a model may be given the file: with links followed, it is inside `root`, and neither git's nor secret."""
    target = Path(os.path.realpath(path))
    if not target.is_relative_to(root):
        return False
    inside = target.relative_to(root)
    return ".git" not in inside.parts and not is_secret_path(inside) and not is_secret_path(path.name)


def _read(file: AgentFile, root: Path) -> AgentFile:
    if not file.is_users_own and not is_shareable(file.path, root.resolve()):
        raise ForgeError("It is secret or outside the repository.")
    if file.kind == "instructions":
        return file
    document = parse(read_document(file.path))
    if document.damage:
        raise ForgeError(f"Line {document.damage.line}: {document.damage.message}.")
    if "\0" in document.body:
        raise ForgeError("This is not UTF-8 text.", "Save the file as UTF-8.")
    if not (document.fields or document.body.strip()):
        raise ForgeError("It is empty.")
    return file._replace(fields=document.fields, body=document.body.strip())


def _instructions_in(root: Path) -> Iterator[AgentFile]:
    rules = _markdown_below(root / ".claude/rules")
    for path in (*_named(root / ".claude", "claude.md"), *rules, *_named(root, "claude.local.md")):
        source = _source_of(path, root)
        yield AgentFile("instructions", source, path, source)


def _prompts_in(base: Path, prefix: str) -> Iterator[AgentFile]:
    """Yields skills, each named by its folder, and then commands, where `git/sync.md` is named `git:sync`."""
    for folder in _SKILL_FOLDERS:
        for path in _skills_below(base / folder):
            yield AgentFile("skill", _as_name(path.parent.name), path, prefix + _source_of(path, base))
    commands = base / ".claude/commands"
    for path in _markdown_below(commands):
        name = ":".join(path.relative_to(commands).with_suffix("").parts)
        yield AgentFile("command", _as_name(name), path, prefix + _source_of(path, base))


def _skills_below(folder: Path, depth: int = 1) -> Iterator[Path]:
    for entry in _entries(folder):
        if found := _named(entry, "skill.md"):
            yield found[0]
        elif depth < _DEEPEST:
            yield from _skills_below(entry, depth + 1)


def _markdown_below(folder: Path, depth: int = 1) -> Iterator[Path]:
    for entry in _entries(folder):
        if entry.suffix.lower() == ".md" and os.path.isfile(entry):  # noqa: PTH113 (Path.is_file can raise)
            yield entry
        elif depth < _DEEPEST:
            yield from _markdown_below(entry, depth + 1)


def _named(folder: Path, name: str) -> list[Path]:
    return [entry for entry in _entries(folder) if entry.name.lower() == name and os.path.isfile(entry)]  # noqa: PTH113


def _entries(folder: Path) -> list[Path]:
    try:
        return sorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))
    except OSError:
        return []


def _source_of(path: Path, base: Path) -> str:
    return one_line(path.relative_to(base).as_posix(), 300)


def _as_name(text: str) -> str:
    return re.sub(r"[^\w:.-]+", "-", text.lower())
