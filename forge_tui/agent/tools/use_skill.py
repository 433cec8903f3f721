"""The `use_skill` tool."""

import os
import re
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from forge_tui.agent.tools.tool import CallContext, Tool, ToolContext, ToolResult
from forge_tui.base.errors import ForgeError
from forge_tui.base.text import did_you_mean, first_few, one_line
from forge_tui.base.threads import in_thread
from forge_tui.context.agent_files.expansion import with_command_note
from forge_tui.context.agent_files.finding import AgentFile, is_shareable

_LIST_CHARACTERS = 6000
_TEXT_CHARACTERS = 35_000  # A longer tool result would lose its middle.
_SHORTEST_DESCRIPTION = 60
_MOST_NAMED_FILES = 30
_MOST_BYTES = 50 << 20
_NOT_COPIED = {".git", ".venv", "node_modules", "__pycache__"}
_FOLDER_VARIABLE = re.compile(r"\$\{CLAUDE_SKILL_DIR\}|\{baseDir\}")


class UseSkill(Tool):
    """Gives a skill's text, and a copy of its files in the scratch folder, since the sandbox hides the user's home."""

    name = "use_skill"
    effect = "reads"

    skill: str

    @classmethod
    def is_available(cls, tool_context: ToolContext) -> bool:
        return bool(tool_context.skills)

    async def use(self, context: CallContext) -> ToolResult:
        tool_context = context.tool_context
        state, skills = tool_context.run.state, {skill.name: skill for skill in tool_context.skills}
        skill = skills.get(self.skill.strip().lower().removeprefix("/"))
        if not skill:
            raise ForgeError(f"There is no skill named `{one_line(self.skill)}`.", did_you_mean(self.skill, [*skills]))
        said = [state.request, *state.guidance, *(turn.said for turn in state.earlier)]
        if not skill.is_for_model and not any(words.lower().startswith(f"/{skill.name}") for words in said):
            raise ForgeError(f"Only the user can start the skill `{skill.name}`.")
        context.start()
        return ToolResult(await in_thread(_skill_text, skill, tool_context.boundary.scratch), skill.source)


def skill_list(skills: Sequence[AgentFile]) -> str:
    """Returns a line for each skill that a model may take up. The more there are, the shorter their descriptions."""
    offered = [skill for skill in skills if skill.is_for_model]
    room = _LIST_CHARACTERS // max(len(offered), 1)
    if room < _SHORTEST_DESCRIPTION:
        return " " + ", ".join(skill.name for skill in offered)
    return "".join(f"\n- {skill.name}: {one_line(skill.description, room)}" for skill in offered)


def _skill_text(skill: AgentFile, scratch: Path) -> str:
    folder, text = skill.path.parent.resolve(), with_command_note(skill.body)
    files, is_long = _files_in(folder), len(text) > _TEXT_CHARACTERS
    if is_long:
        text = f"{text[:_TEXT_CHARACTERS]}\n[Cut short here. Read {skill.path.name} among its files for the rest.]"
    elif files in ([], [folder / skill.path.name]):
        return text
    if sum(path.stat().st_size for path in files) > _MOST_BYTES:
        return f"{text}\n\nThe skill's other files are not available, as they are over {_MOST_BYTES >> 20} MB."
    scratch.mkdir(parents=True, exist_ok=True)
    copy = Path(tempfile.mkdtemp(prefix=f"{skill.name}-", dir=scratch))  # New, so no command has put a link in it.
    names = [str(path.relative_to(folder)) for path in files]
    for name in names:
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(folder / name, copy / name)
    heading = f"The skill's own files are in {copy}: {first_few(names, _MOST_NAMED_FILES)}."
    return f"{heading}\n\n{_FOLDER_VARIABLE.sub(lambda _: str(copy), text)}"


def _files_in(folder: Path) -> list[Path]:
    files: list[Path] = []
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(set(folders) - _NOT_COPIED)
        files += [Path(parent, name) for name in sorted(names)]
    return [path for path in files if is_shareable(path, folder) and path.is_file()]
