import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis.internal.conjecture import providers

from tests.support.repos import SampleRepo

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")
# Hypothesis mixes in constants from whichever of our modules are loaded, so its examples would depend on earlier tests.
providers._get_local_constants = lambda: providers._local_constants

KEPT_VARIABLES = ("PATH", "LANG", "TMPDIR", "PYTEST_CURRENT_TEST")
# Newer gits do their maintenance in the background, and write to the repository while a test reads it.
GIT_SETTINGS = "[user]\nname = Test\nemail = test@example.invalid\n[maintenance]\nauto = false\n"


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Every test gets a scrubbed environment and an empty home, so no real credential or setting is in reach."""
    folder = tmp_path_factory.mktemp("home")
    (folder / ".gitconfig").write_text(GIT_SETTINGS)
    for name in [name for name in os.environ if name not in KEPT_VARIABLES]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    return folder


@pytest.fixture
def repo(tmp_path, home):
    """A real repository on `main`, with one commit."""
    sample = SampleRepo(tmp_path / "project")
    sample.commit({"README.md": "# Sample\n"})
    return sample
