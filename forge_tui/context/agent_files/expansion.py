"""Lists the commands and skills that can be typed as `/name arguments`, and expands a trusted one into its text."""

import re
from pathlib import Path

from forge_tui.base.errors import ForgeError
from forge_tui.context.agent_files.finding import AgentFile, find_agent_files
from forge_tui.context.agent_files.trust import by_trust

_WORD = re.compile(r"""(?:"([^"]*)"|'([^']*)')(?!\S)|(\S+)""")
_PLACEHOLDER = re.compile(r"\$ARGUMENTS\[(\d{1,3})\]|\$(\w+)")
_INLINE_COMMAND = re.compile(r"(?<!\S)!`[^`\n]+`|^```!", re.MULTILINE)
_RUN_THEM = "A command that is marked with ! above has not been run. Run it, and read its output in its place."


def slash_files(root: Path) -> dict[str, AgentFile]:
    """Returns the files that can be typed as slash commands, by name, whether or not they are trusted."""
    files = [file for file in find_agent_files(root).files if file.is_for_person]
    by_last_part = {file.name.rpartition(":")[2]: file for file in reversed(files)}
    return by_last_part | {file.name: file for file in files}


def expand_slash_file(root: Path, line: str, *, trust: bool = False) -> str:
    """Returns the line followed by the text that it stands for, or "" if it names no file. It reads the disk."""
    typed = re.fullmatch(r"/(\S+)\s*(.*)", line.strip(), re.DOTALL)
    file = slash_files(root).get(typed[1].lower()) if typed else None
    if not (typed and file):
        return ""
    if not trust and not by_trust(root, [file])["trusted"]:
        raise ForgeError(
            f"/{file.name} comes from this repository, and you have not trusted it as it is now.",
            f"Read {file.source}, then run `skills trust`.",
        )
    parts = [line.strip(), with_command_note(_with_arguments(file, typed[2]))]
    if file.kind == "skill":
        parts.append(f"That is the skill `{file.name}`. If you need the files that it names, use_skill gives them.")
    return "\n\n".join(parts)


def with_command_note(text: str) -> str:
    """Leaves a text's inline commands to the model, so that the sandbox and the approvals apply to them."""
    return f"{text}\n\n{_RUN_THEM}" if _INLINE_COMMAND.search(text) else text


def _with_arguments(file: AgentFile, typed: str) -> str:
    """Fills in `$ARGUMENTS`, numbered and named arguments. Anything else after a `$` stays, as in a shell script."""
    words = ["".join(groups) for groups in _WORD.findall(typed)]
    first = 0 if re.search(r"\$0\b", file.body) else 1  # Older files count from one.
    values = {str(number): word for number, word in enumerate(words, first)}
    names = " ".join(file.fields.texts("arguments")).split()
    values |= dict.fromkeys(names, "") | dict(zip(names, words, strict=False)) | {"ARGUMENTS": typed}

    def value_of(found: re.Match[str]) -> str:
        if found[1]:
            return words[int(found[1])] if int(found[1]) < len(words) else ""
        return values.get(found[2], found[0])

    return _PLACEHOLDER.sub(value_of, file.body)
