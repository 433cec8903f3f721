"""Files that only look secret can be worked on. Their credentials, and files that are secret, stay out of sight."""

import pytest

from forge_tui.base.redaction.secret_names import HIDDEN
from tests.support.toolbox import ToolHarness, command

MADE_UP = "Zq7Lm2Xc9Vb4Nn8Rt5" + "Yw1Ke6Jh3Gf0DsAaPo"
HELM = "kind: Secret\nmetadata:\n  name: plain\ndata:\n  password: {{ .Values.password | b64enc }}\n"
COMMITTED = {
    "chart/templates/secret.yaml": HELM + f"  licence: {MADE_UP}\n",
    ".npmrc": f"tag=plain\n//r.invalid/:_authToken={MADE_UP}\n",
    ".env": f"MODE=plain\nDB_PASSWORD=postgres\nSIGNING_KEY={MADE_UP}\n",
    "tests/server.key": "plain\n-----BEGIN PRIVATE"
    + f" KEY-----\n{MADE_UP}\n{MADE_UP[::-1]}\n-----END PRIVATE KEY-----\n",
}


@pytest.mark.parametrize("path", COMMITTED)
async def test_a_committed_file_is_read_searched_and_edited_without_its_credentials(repo, path):
    repo.commit({path: COMMITTED[path]})
    results = await ToolHarness(repo, approve="all").calls(
        ("read_file", {"path": path}),
        ("search_text", {"pattern": "plain|Zq7"}),
        command(f"cat {path}"),
        ("edit_file", {"path": path, "old_text": "plain", "new_text": "other"}),
        ("git_diff", {}),
    )
    assert not any(result.failed or MADE_UP[:10] in result.output + result.diff for result in results)
    assert all("plain" in result.output and HIDDEN in result.output for result in results[:3])
    assert "other" in results[-1].output and repo.read(path) == COMMITTED[path].replace("plain", "other")


@pytest.mark.parametrize("path", COMMITTED)
async def test_the_same_file_is_closed_until_it_is_committed(repo, path):
    repo.write({path: COMMITTED[path]})
    repo.git("add", path)
    read, search, cat = await ToolHarness(repo, approve="all").calls(
        ("read_file", {"path": path}), ("search_text", {"pattern": "plain"}), command(f"cat {path}")
    )
    assert (read.summary, search.summary, cat.summary) == ("refused", "no matches", "refused")


async def test_a_new_template_can_be_written_but_not_filled_in(repo):
    results = await ToolHarness(repo).calls(
        ("write_file", {"path": "chart/secret.yaml", "content": HELM}),
        ("edit_file", {"path": "chart/secret.yaml", "old_text": "plain", "new_text": "other"}),
        ("edit_file", {"path": "chart/secret.yaml", "old_text": "data:\n  p", "new_text": "data:\n  a: c2VjcmV0\n  p"}),
        ("write_file", {"path": ".env", "content": "A=1\n"}),
    )
    assert [result.failed for result in results] == [False, False, True, True]


async def test_committed_fixtures_are_shown_as_they_are_and_the_same_text_elsewhere_is_not(repo):
    fixture = f'TOKEN = "ghp{"_"}{MADE_UP}"\n'
    compose = "url: postgres://app:devpass123@db/app\n"
    repo.commit({"tests/test_login.py": fixture, "compose.yaml": compose})
    repo.write({"local.yaml": compose.replace("dev", "real")})
    results = await ToolHarness(repo).calls(
        *(("read_file", {"path": path}) for path in ("tests/test_login.py", "compose.yaml", "local.yaml"))
    )
    expected = [fixture, compose, compose.replace("devpass123", HIDDEN)]
    assert [result.output for result in results] == [f"1\t{text.strip()}" for text in expected]
