"""Which of a repository's instructions, skills and commands the user trusts.

These decisions are kept apart from those about prefs, so that a new skill never puts a trusted setting out of effect.
"""

from collections.abc import Iterable
from pathlib import Path

from forge_tui.base.text import count, first_few
from forge_tui.context.agent_files.finding import AgentFile
from forge_tui.prefs.grants import append_lines, grants_folder, read_lines
from forge_tui.prefs.mcp_servers import Trust

_DECISIONS = "agent-files.txt"
_MOST_NAMED = 40
_CLAIMS = {
    "instructions": ("file of instructions", "files of instructions", "which agents follow"),
    "skill": ("skill", "skills", "which agents may take up"),
    "command": ("slash command", "slash commands", "which you may type"),
}


def by_trust(root: Path, files: Iterable[AgentFile]) -> dict[Trust, list[AgentFile]]:
    """Sorts the files by the user's decision about them. The user's own need none."""
    decisions = set(read_lines(grants_folder(root) / _DECISIONS))
    groups: dict[Trust, list[AgentFile]] = {"trusted": [], "untrusted": [], "declined": []}
    for file in files:
        if file.is_users_own or f"trusted {file.digest}" in decisions:
            groups["trusted"].append(file)
        else:
            groups["declined" if f"declined {file.digest}" in decisions else "untrusted"].append(file)
    return groups


def set_file_trust(root: Path, files: Iterable[AgentFile], trust: Trust) -> None:
    """Records the user's decision about the files, exactly as they were read."""
    append_lines(grants_folder(root) / _DECISIONS, [f"{trust} {file.digest}" for file in files])


def claims_of(files: list[AgentFile]) -> list[str]:
    """Returns what the person is asked to trust, with a line for each kind of file."""
    claims = []
    for kind, (noun, plural, effect) in _CLAIMS.items():
        if sources := [file.source for file in files if file.kind == kind]:
            claims.append(f"{count(len(sources), noun, plural)}, {effect}: {first_few(sources, _MOST_NAMED)}")
    return claims
