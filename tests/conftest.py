import gc
import os
import sys
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import settings
from hypothesis.internal.conjecture import providers
from slipcover import Slipcover

from tests.support.repos import SampleRepo

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")
# Hypothesis mixes in constants from whichever of our modules are loaded, so its examples would depend on earlier tests.
# It has no setting for that.
patch.object(providers, "_get_local_constants", lambda: providers._local_constants).start()
# On Python 3.11, slipcover walks every module each time a line gets hot, to take out a probe that costs far less.
# `--threshold=-1` stops that, but does not reach the workers.
patch.object(Slipcover, "deinstrument_seen", lambda _: None, create=True).start()

KEPT_VARIABLES = ("PATH", "LANG", "TMPDIR", "PYTEST_CURRENT_TEST")
# Newer gits do their maintenance in the background, and write to the repository while a test reads it.
GIT_SETTINGS = "[user]\nname = Test\nemail = test@example.invalid\n[maintenance]\nauto = false\n"
# Without it, rustup's `cargo` looks for its toolchains in the test's empty home.
RUSTUP_HOME = os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Keeps the garbage collector from walking all that the imports made, again and again."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.set_threshold(50_000)
        gc.enable()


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
    monkeypatch.setenv("RUSTUP_HOME", RUSTUP_HOME)
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")  # A sample project's pytest needs none of our plugins.
    monkeypatch.setenv("FORGE_TUI_MARKS", "off")  # Only the tests of marks pay for mutants.
    return folder


@pytest.fixture
def no_sandbox(home, monkeypatch):
    """For whole runs that are about something else. Starting a sandbox for each check is a third of their cost."""
    monkeypatch.setenv("FORGE_TUI_SANDBOX", "off")


@pytest.fixture
def repo(tmp_path, home):
    """A real repository on `main`, with one commit."""
    sample = SampleRepo(tmp_path / "project")
    sample.commit({"README.md": "# Sample\n"})
    return sample
