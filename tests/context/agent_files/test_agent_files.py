import json
from pathlib import Path

import pytest

from forge_tui.base.errors import ForgeError
from forge_tui.commands.handlers.knowledge.skills import trust
from forge_tui.context.agent_files.expansion import expand_slash_file
from forge_tui.context.agent_files.finding import find_agent_files
from forge_tui.journal.questions import Answer
from tests.support.forge import Forge, call, say

NOTES = "---\nname: notes\ndescription: Writes notes: short ones.\n---\nRun ${CLAUDE_SKILL_DIR}/make.sh first.\n"
FILES = {
    ".agents/skills/notes/SKILL.md": NOTES,
    ".agents/skills/notes/make.sh": "echo made\n",
    ".agents/skills/notes/.env": "TOKEN=hunter2\n",
    ".claude/skills/deploy/SKILL.md": "---\ndescription: Ships it.\ndisable-model-invocation: true\n---\nDeploy.\n",
    ".claude/CLAUDE.md": "Use tabs.\n",
    "CLAUDE.local.md": "Call me Sam.\n",
    ".claude/rules/style/money.md": "Prices are in cents.\n",
    ".claude/rules/api.md": '---\npaths:\n  - "api/**"\n---\nValidate input.\n',
}


def opening(state):
    return state.unit.started.system + json.dumps(state.unit.started.tools)


async def test_trusted_instructions_are_given_and_a_skill_is_loaded_only_when_used(repo):
    repo.commit(FILES)
    replies = [[call("use_skill", skill="notes"), call("use_skill", skill="deploy")], [say("Done.")]]

    state = await Forge(repo, replies).run("Hello", kind="ask", trust=True)

    for words in ("Use tabs.", "Call me Sam.", "in cents", "api/**, read .claude/rules/api.md", "short ones"):
        assert words in opening(state)
    for words in ("Validate input.", "make.sh", "Ships it."):
        assert words not in opening(state)
    refused, loaded = sorted((used.finished for used in state.unit.past_calls), key=lambda done: not done.failed)
    script = Path(loaded.output.rpartition("Run ")[2].removesuffix(" first."))
    assert {path.name for path in script.parent.iterdir()} == {"SKILL.md", "make.sh"}, loaded.output
    assert "Only the user" in refused.output


async def test_a_script_goes_on_without_untrusted_files_and_a_person_is_asked_once(repo):
    repo.commit(FILES)

    scripted = await Forge(repo, [[say("Hi.")]]).run("Hello", kind="ask")
    asked = await Forge(repo, [[say("Hi.")]], answers=[Answer("approve")]).run("Hello", kind="ask")
    later = await Forge(repo, [[say("Hi.")]]).run("Hello", kind="ask")

    assert scripted.status == "completed"
    assert "Use tabs." not in opening(scripted)
    assert "use_skill" not in opening(scripted)
    assert "short ones" in opening(asked)
    assert "short ones" in opening(later)


def test_a_command_needs_trust_again_once_it_changes_and_the_users_own_needs_none(repo):
    repo.write({".claude/commands/git/Sync.MD": "\ufeff---\r\ndescription: Sync\r\n---\r\nSync $ARGUMENTS.\r\n"})
    trust(repo.root)
    assert expand_slash_file(repo.root, "/git:sync a b") == "/git:sync a b\n\nSync a b."

    repo.write({".claude/commands/git/Sync.MD": "Something else."})
    with pytest.raises(ForgeError, match="not trusted"):
        expand_slash_file(repo.root, "/sync")

    (Path.home() / ".claude/commands").mkdir(parents=True)
    (Path.home() / ".claude/commands/sync.md").write_text("Mine.")
    assert expand_slash_file(repo.root, "/sync").endswith("Mine.")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("$1 to $2, for $5 in $HOME", "a b to $1, for $5 in $HOME"),
        ("$0 to $1", "a b to $1"),
        ("$ARGUMENTS[0]$ARGUMENTS[7]", "a b"),
        ("---\narguments: [old, new, why]\n---\n$new $old$why", "$1 a b"),
    ],
)
def test_arguments_are_filled_in_once(repo, text, expected):
    repo.write({".claude/commands/move.md": text})

    assert expand_slash_file(repo.root, '/move "a b" $1', trust=True).endswith(f"\n\n{expected}")


def test_a_file_that_cannot_be_used_is_named_and_holds_up_no_other(repo):
    repo.write({**FILES, ".claude/commands/wide.md": "Hi".encode("utf-16"), "../outside.md": "Private."})
    (repo.root / ".claude/commands/leak.md").symlink_to(repo.root / "../outside.md")
    (repo.root / ".claude/skills/notes").symlink_to("../../.agents/skills/notes")

    files, problems = find_agent_files(repo.root)

    assert [file.name for file in files if file.kind != "instructions"] == ["notes", "deploy"]
    assert [problem.split()[0] for problem in problems] == [".claude/commands/leak.md", ".claude/commands/wide.md"]
