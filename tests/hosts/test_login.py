import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from forge_tui.base.errors import ForgeError
from forge_tui.hosts.login import find_login, parse_address


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """Stand-ins for gh, glab and ssh, so that none of this machine's is asked."""
    folder = tmp_path / "bin"
    folder.mkdir()
    monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)

    def install(name, script):
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)

    install("gh", 'printf %s "$GH_TOKEN$GH_ENTERPRISE_TOKEN"')
    install("glab", 'printf %s "$GITLAB_TOKEN"')
    install("ssh", '[ "$2" = work ] && echo hostname github.com')
    return install


def login(repo, monkeypatch, url, **variables):
    repo.git("config", "remote.origin.url", url)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    found = find_login(repo.handle, "origin")
    assert found.token not in repr(found)
    return found.kind, found.site, found.project, found.token


@pytest.mark.parametrize(
    ("url", "variables", "expected"),
    [
        ("git@github.com:a/b.git", {"GH_TOKEN": " T0\n"}, ("github", "https://github.com", "a/b")),
        ("work:a/b", {"GITHUB_TOKEN": "T0"}, ("github", "https://github.com", "a/b")),
        ("https://me:pw@GitLab.com/a/b/c.git/", {"GITLAB_TOKEN": "T0"}, ("gitlab", "https://gitlab.com", "a/b/c")),
        (
            "ssh://git@code.test:2222/a/b.git",
            {"GITLAB_TOKEN": "T0", "GITLAB_HOST": "code.test:8443"},
            ("gitlab", "https://code.test:8443", "a/b"),
        ),
        (
            "http://code.test/git/a/b",
            {"GITEA_TOKEN": "T0", "GITEA_HOST": "http://code.test:80/git/"},
            ("gitea", "http://code.test/git", "a/b"),
        ),
    ],
)
def test_the_site_and_the_project_are_read_from_the_remote(repo, monkeypatch, programs, url, variables, expected):
    assert login(repo, monkeypatch, url, **variables) == (*expected, "T0")


@pytest.mark.parametrize(
    ("url", "variables"),
    [
        ("https://github.com.code.test/a/b", {"GH_TOKEN": "T0", "GITLAB_TOKEN": "T0", "GITEA_TOKEN": "T0"}),
        ("http://github.com/a/b", {"GH_TOKEN": "T0"}),
        ("https://github.com/a/b", {"GITHUB_TOKEN": "T0", "GITHUB_SERVER_URL": "https://code.test"}),
        ("https://me:T0@code.test:444/a/b", {"GITEA_TOKEN": "T0", "GITEA_HOST": "code.test"}),
    ],
)
def test_a_token_is_not_used_for_another_site(repo, monkeypatch, programs, url, variables):
    with pytest.raises(ForgeError, match="No token was found") as refusal:
        login(repo, monkeypatch, url, **variables)
    assert "T0" not in str(refusal.value)


def test_the_logins_of_gh_glab_and_tea_are_used(repo, monkeypatch, programs, home):
    programs("gh", '[ "$4" = hub.test ] && echo from-gh')
    programs("glab", '[ "$6" = lab.test ] && echo from-glab')
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home))
    (home / "tea").mkdir()
    (home / "tea/config.yml").write_text("logins:\n- {name: mine, url: 'https://tea.test', token: from-tea}\n")

    found = [login(repo, monkeypatch, f"git@{host}.test:a/b")[::3] for host in ("hub", "lab", "tea")]

    assert found == [("github", "from-gh"), ("gitlab", "from-glab"), ("gitea", "from-tea")]


@given(
    st.lists(st.sampled_from(["https://", "ssh://", "me:secret@", "a.test", ":", "/", "[", "]", "9", "-o"])).map(
        "".join
    )
)
def test_any_remote_is_an_address_or_is_not(url):
    if address := parse_address(url):
        assert "secret@" not in address.origin and not address.host.startswith("-")
