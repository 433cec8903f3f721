import pytest

from forge_tui.sandbox.backend import find_sandbox


@pytest.fixture(autouse=True)
def sandbox_only_where_it_matters(request, home, monkeypatch):
    """Starting one takes longer than these tiny suites do."""
    if "sandboxed" not in request.fixturenames:
        monkeypatch.setenv("FORGE_TUI_SANDBOX", "off")


@pytest.fixture
def sandboxed(home):
    if not find_sandbox().name:
        pytest.skip("there is no sandbox here")
