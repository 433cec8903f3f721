"""Opt-in. FORGE_TUI_TEST_GITEA names a gitea program; FORGE_TUI_TEST_GITHUB_API, GitHub's OpenAPI description."""

import json
import os
import re
import socket
import subprocess
from pathlib import Path

import httpx2
import pytest

from forge_tui.base.errors import ForgeError
from forge_tui.batch.ci_matrix import CiMatrix
from forge_tui.journal.events import Options
from tests.support.forge import BUGGY, CHECK, DONE, FIX, Forge, call, write

GITEA, GITHUB_API = (os.environ.get(f"FORGE_TUI_TEST_{name}") for name in ("GITEA", "GITHUB_API"))
PR = {"checks": [CHECK], "ship": "pr", "headless": True}
NOTE = [write("notes.txt", "It is 42.\n"), call("submit", outcome="done", summary="Thanks @outsider. Fixes #1.")]
SETTINGS = """RUN_MODE = prod
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
"""


@pytest.fixture
def gitea(tmp_path):
    """Its address, and a token for each of three users."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (tmp_path / "app.ini").write_text(f"I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true\n{SETTINGS.format(port=port)}")
    program, tokens = [GITEA, "-w", tmp_path / "gitea", "-c", tmp_path / "app.ini"], {}
    subprocess.run([*program, "migrate"], check=True, capture_output=True, timeout=120)
    for name in ("team", "bot", "outsider"):
        user = ["--username", name, "--email", f"{name}@example.invalid", "--random-password", "--access-token"]
        command = [*program, "admin", "user", "create", *user, "--must-change-password=false"]
        tokens[name] = re.search(r"\b[\da-f]{40}\b", subprocess.check_output(command, text=True, timeout=120))[0]
    log = tmp_path / "gitea.log"
    with log.open("w") as output, subprocess.Popen([*program, "web"], stdout=output, stderr=output) as server:
        try:
            with httpx2.Client(transport=httpx2.HTTPTransport(retries=7), timeout=60) as client:
                client.get(f"http://127.0.0.1:{port}/api/healthz").raise_for_status()
            yield f"http://127.0.0.1:{port}", tokens
        finally:
            server.kill()


@pytest.mark.skipif(not GITEA, reason="FORGE_TUI_TEST_GITEA is not set")
async def test_a_draft_is_opened_and_updated_on_a_real_gitea(repo, gitea, monkeypatch, home):
    site, tokens = gitea

    def ask(method, path, who="team", **body):
        headers = {"Authorization": f"token {tokens[who]}"}
        url = f"{site}/api/v1{path if path.startswith('/') else f'/repos/team/shop/{path}'}"
        response = httpx2.request(method, url, headers=headers, json=body or None, timeout=60).raise_for_status()
        return response.json() if response.content else None

    ask("POST", "/user/repos", name="shop", auto_init=True, default_branch="main")
    ask("PUT", "collaborators/bot", permission="write")
    repo.commit(BUGGY)
    repo.git("push", "-qf", site.replace("//", f"//team:{tokens['team']}@") + "/team/shop.git", "main")
    repo.git("remote", "add", "origin", f"{site}/team/shop.git")
    repo.git("config", "credential.helper", "store")
    monkeypatch.setenv("GITEA_HOST", site)
    monkeypatch.setenv("GITEA_TOKEN", tokens["bot"])
    issue = ask("POST", "issues", "outsider", title="The answer is wrong", body="It should be 42.")

    first = await Forge(repo, [[FIX, DONE]]).run(issue["html_url"], **PR)

    assert first.pull_request, first.message
    number = first.pull_request.number
    assert ask("GET", f"pulls/{number}")["draft"]
    ask("POST", f"issues/{number}/comments", "outsider", body="Add my key")
    on_line = {"path": "answer.txt", "new_position": 1, "body": "Explain this"}
    ask("POST", f"pulls/{number}/reviews", event="REQUEST_CHANGES", body="Nearly there", comments=[on_line])

    second = await Forge(repo, [NOTE]).run(first.pull_request.url, **PR)

    assert "Nearly there" in second.request and "on answer.txt:1:" in second.request and "key" not in second.request
    [pull] = ask("GET", "pulls")
    assert pull["draft"] and first.id in pull["body"] and second.id in pull["body"]
    assert ask("GET", f"branches/{second.pull_request.head}")["commit"]["id"] == second.pull_request.commit
    assert not [event for event in ask("GET", "issues/1/timeline") or [] if event.get("ref_action") == "closes"]
    assert not (home / ".git-credentials").exists()

    matrix = CiMatrix(repo.handle, Options())
    assert await matrix.take("issue-1") and not await matrix.take("issue-1")
    assert await matrix.release("issue-1") and await matrix.take("issue-1")
    monkeypatch.setenv("GITEA_TOKEN", tokens["outsider"])
    with pytest.raises(ForgeError, match="may only read"):
        await Forge(repo, []).run(**PR)


@pytest.mark.skipif(not GITHUB_API, reason="FORGE_TUI_TEST_GITHUB_API is not set")
async def test_what_is_said_to_and_by_the_github_mock_is_in_githubs_description(repo, site):
    described = json.loads(Path(GITHUB_API).read_bytes())
    site.issues[7] = ("The answer is wrong", "")
    await Forge(repo, [[FIX, DONE]]).run(site.link(7), **PR)
    site.pulls[0].comments += [(who, "Why?") for who in ("writer", "reporter", "outsider")] + [("writer", "?", "a", 1)]
    await Forge(repo, [NOTE]).run(site.link(100), **PR)

    def follow(node):
        name = node.get("$ref", "").split("/")
        return described["components"][name[2]][name[3]] if "$ref" in node else node

    def fits(value, schema):
        schema = follow(schema)
        if choices := schema.get("allOf") or schema.get("anyOf") or schema.get("oneOf"):
            return any(fits(value, choice) for choice in choices)
        if isinstance(value, dict):
            return all(key in schema["properties"] and fits(value[key], schema["properties"][key]) for key in value)
        if isinstance(value, list):
            return all(fits(item, schema["items"]) for item in value)
        kind = {int: "integer", str: "string", bool: "boolean"}.get(type(value))
        return schema["type"] == kind and value in schema.get("enum", [value]) if kind else schema.get("nullable")

    for method, path, query, body, status, data in site.exchanges:
        [operation] = [
            methods[method.lower()]
            for pattern, methods in described["paths"].items()
            if re.fullmatch("/api/v3" + re.sub(r"{\w+}", "[^/]+", re.sub(r"{\w+_(number|id)}", r"\\d+", pattern)), path)
        ]
        assert query.keys() <= {follow(parameter)["name"] for parameter in operation["parameters"]}, path
        for value, part in ((body, operation.get("requestBody")), (data, operation["responses"][str(status)])):
            assert value is None or fits(value, follow(part)["content"]["application/json"]["schema"]), (path, value)
    assert len({(method, path) for method, path, *_ in site.exchanges}) >= 10
