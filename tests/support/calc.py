"""A fixture for the tests of `prove` and the guards."""

import pytest

from tests.support.gates import CALC, FIXED


@pytest.fixture
def calc(repo, monkeypatch):
    """A project whose two tests pass."""
    monkeypatch.setenv("FORGE_TUI_SANDBOX", "off")
    repo.commit(CALC | {"calc.py": FIXED})
    return repo
