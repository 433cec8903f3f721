import pytest

from forge_tui.context.ranking import commit_history


@pytest.fixture(autouse=True)
def no_deadlines(monkeypatch):
    """A busy machine must not change an answer."""
    monkeypatch.setattr("forge_tui.context.finder._PATIENCE_SECONDS", 100)
    monkeypatch.setattr(commit_history, "_SECONDS", 100)
