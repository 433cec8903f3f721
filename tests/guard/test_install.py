import json
from pathlib import Path

import pyjson5
import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from forge_tui.base.errors import ForgeError
from forge_tui.commands.handlers.guard import install, remove
from forge_tui.guard.agents import AGENT_HOSTS
from forge_tui.guard.install.agent_settings import AgentSettings

SETTINGS = ".claude/settings.json"
THEIRS = {"hooks": [{"type": "command", "command": "say done"}]}
WITH_COMMENTS = (
    '\ufeff{\r\n\t// Mine.\r\n\t"hooks": { // All.\r\n\t\t"Stop": [' + json.dumps(THEIRS) + ",],\r\n\t}\r\n}"
)


@pytest.mark.parametrize("host", [*AGENT_HOSTS, "git", "github", "gitlab"])
def test_install_is_done_once_and_remove_leaves_nothing(repo, host):
    assert install(repo.root, host).data["changed_files"]
    assert not install(repo.root, host).data["changed_files"]
    assert remove(repo.root, host).data["changed_files"]

    assert sorted(path.name for path in repo.root.iterdir()) == [".git", "README.md"]
    assert not (repo.root / ".git/hooks/pre-push").exists()


@pytest.mark.parametrize(
    ("host", "path", "text"),
    [
        *(("claude", SETTINGS, text) for text in ("", "{}", '{"hooks":{"Stop":[]}}', "// Only this", WITH_COMMENTS)),
        ("gitlab", ".gitlab-ci.yml", "include:\r\n# Ours\r\n- local: a.yml\r\n"),
        ("gitlab", ".gitlab-ci.yml", "test:\n  script: [make]"),
    ],
)
def test_remove_gives_the_file_back_byte_for_byte(repo, host, path, text):
    repo.write({path: text})

    install(repo.root, host)
    installed = repo.read(path).removeprefix("\ufeff")
    remove(repo.root, host)

    if host == "gitlab":
        assert {"local": ".gitlab/forge-tui-guard.yml"} in yaml.safe_load(installed)["include"]
    else:
        assert set(pyjson5.decode(installed)["hooks"]) == {"Stop", "UserPromptSubmit"}
    assert (repo.root / path).read_bytes() == text.encode()


def test_edits_made_since_the_install_are_kept(repo):
    repo.write({SETTINGS: WITH_COMMENTS})
    install(repo.root, "claude")
    repo.write({SETTINGS: (repo.root / SETTINGS).read_bytes().replace(b"say done", b"say ready")})

    remove(repo.root, "claude")

    assert (repo.root / SETTINGS).read_bytes().decode() == WITH_COMMENTS.replace("say done", "say ready")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=30)
@given(
    st.dictionaries(st.sampled_from(["Stop", "UserPromptSubmit", "Other"]), st.just([THEIRS]), min_size=1),
    st.text(alphabet='"\\/*{[,: \n'),
    st.sampled_from([None, 0, 4]),
    st.booleans(),
)
def test_the_users_settings_survive_however_a_host_has_rewritten_them(repo, hooks, text, indent, is_reversed):
    edit, before = AgentSettings(repo.handle, "claude"), {"note": text, "hooks": hooks}
    installed = json.loads(edit.added(json.dumps(before, indent=indent)))
    if is_reversed:
        installed["hooks"] = {event: entries[::-1] for event, entries in reversed(installed["hooks"].items())}

    assert json.loads(edit.removed(json.dumps(installed, indent=indent))) == before


@pytest.mark.parametrize("text", ["{", "[]", '{"hooks": []}', '{"hooks": {"Stop": 1}}'])
def test_settings_that_cannot_take_a_hook_are_left_alone(repo, text):
    repo.write({SETTINGS: text})

    with pytest.raises(ForgeError, match="settings"):
        install(repo.root, "claude")
    assert repo.read(SETTINGS) == text


def test_a_push_hook_that_git_would_not_run_is_not_taken_for_a_guard(repo):
    repo.write({".git/hooks/pre-push": "#!/bin/sh\nexit 1\n"})

    with pytest.raises(ForgeError, match="not executable"):
        install(repo.root, "git")


def test_the_plugin_has_the_hooks_that_install_writes(repo):
    install(repo.root, "claude")

    assert json.loads((Path(__file__).parents[2] / "plugin/hooks/hooks.json").read_text()) == json.loads(
        repo.read(SETTINGS)
    )
