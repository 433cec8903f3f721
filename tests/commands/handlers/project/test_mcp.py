import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from forge_tui.base.display.styled_lines import plain_text
from forge_tui.base.errors import ForgeError
from forge_tui.commands.handlers.project import mcp
from forge_tui.prefs.load import PROJECT_FILE, user_file
from forge_tui.prefs.mcp_servers import configured_servers, read_definition
from tests.support.forge import command_line
from tests.support.mcp import NotesServer, share


def trust_of(repo):
    return {name: server.trust for name, server in configured_servers(repo.root).servers.items()}


def test_adding_keeps_each_word_and_trusts_only_what_was_added(repo):
    share(repo, theirs={"command": "x", "forOtherTools": 1})

    command_line(repo.root, "mcps", "add", "mine", "--env", "A=b=c", "--", "npx", "-y", "My Notes")
    listed = command_line(repo.root, "mcps", "--json", env={"PYTHONPROFILEIMPORTTIME": "1"})

    assert json.loads((repo.root / ".mcp.json").read_text())["mcpServers"] == {
        "theirs": {"command": "x", "forOtherTools": 1},
        "mine": {"command": "npx", "args": ["-y", "My Notes"], "env": {"A": "b=c"}},
    }
    assert [server["trust"] for server in listed.result["servers"]] == ["untrusted", "trusted"]
    assert "msgspec" in listed.stderr and "mcp.client" not in listed.stderr


def test_a_secret_goes_only_into_the_users_own_file_whose_comments_stay(repo):
    web = {"name": "web", "target": ["https://example.invalid/mcp"], "header": ["Authorization: Bearer dummy-token"]}
    user_file().parent.mkdir(parents=True)
    user_file().write_text("// mine\n{}")

    with pytest.raises(ForgeError, match="looks secret"):
        mcp.add(repo.root, **web)
    mcp.add(repo.root, **web, scope="user")
    mcp.add(repo.root, "local", ["run 'my server'"], scope="user")
    assert "dummy-token" not in plain_text(mcp.list_servers(repo.root).lines)
    mcp.remove(repo.root, "web")

    assert configured_servers(repo.root).servers["local"].definition.args == ["my server"]
    assert "// mine" in user_file().read_text() and "dummy-token" not in user_file().read_text()


def test_removing_one_server_does_not_trust_the_others(repo):
    repo.commit({str(PROJECT_FILE): json.dumps({"mcp": {"servers": {"a": {"command": "a"}, "b": {"command": "b"}}}})})

    mcp.remove(repo.root, "a")

    assert trust_of(repo) == {"b": "untrusted"}


def test_only_a_trusted_server_is_started_by_a_test(repo, tmp_path):
    pytest.importorskip("mcp")
    notes = NotesServer(tmp_path)
    share(repo, notes=notes.definition())
    assert (mcp.try_servers(repo.root).exit_code, notes.starts) == (1, [])

    mcp.trust(repo.root, "notes")
    report = mcp.try_servers(repo.root, "notes")

    risks = {tool["name"]: tool["risk"] for tool in report.data["servers"][0]["tools"]}
    assert (report.exit_code, risks["mcp__notes__echo"], risks["mcp__notes__save"]) == (0, "medium", "high")


def test_a_bad_entry_spoils_no_other_and_a_broken_file_is_not_overwritten(repo):
    share(repo, good={"command": "x"}, old={"type": "sse", "url": "x"}, a__b={"command": "x"}, odd=3, none={})
    assert (trust_of(repo), len(configured_servers(repo.root).warnings)) == ({"good": "untrusted"}, 4)

    (repo.root / ".mcp.json").write_text('{"mcpServers": {\n oops')
    with pytest.raises(ForgeError, match=r"\.mcp\.json:\d"):
        mcp.add(repo.root, "new", ["x"])
    assert (repo.root / ".mcp.json").read_text().endswith("oops")


_TEXT = st.text(st.sampled_from("a \n\x1b\ud800'$"), max_size=4)
_KEYS = st.sampled_from(["command", "url", "args", "env", "type"])


@given(st.dictionaries(_KEYS, _TEXT | st.lists(_TEXT) | st.dictionaries(_TEXT, _TEXT) | st.none(), max_size=2))
def test_any_entry_is_refused_in_words_or_shown_on_one_harmless_line(entry):
    try:
        assert read_definition("name", entry).target.isprintable()
    except ForgeError as error:
        assert "cannot be used" in error.message
