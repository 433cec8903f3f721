import pytest

from forge_tui.hosts import api
from tests.support.forge import BUGGY
from tests.support.mock_host import MockHost


@pytest.fixture
def kind():
    return "github"


@pytest.fixture
def site(kind, repo, tmp_path, monkeypatch):
    """`repo` is its project, with the wrong answer in it, and the user is logged in."""
    repo.commit(BUGGY)
    monkeypatch.setattr(api, "RETRY_SECONDS", (0, 0))
    with MockHost(tmp_path, kind) as site:
        site.adopt(repo)
        for name, value in site.env.items():
            monkeypatch.setenv(name, value)
        yield site
