"""Runs tests under the folder layout of macOS. For all of them: `./forge test -p tests.support.macos_folders`."""

from pathlib import Path

import platformdirs.macos
import pytest


def use_macos_folders(monkeypatch):
    """In this process, and in those that it starts."""
    monkeypatch.setattr(platformdirs, "PlatformDirs", platformdirs.macos.MacOS)
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).with_name("macos_site")))


@pytest.fixture(autouse=True)
def _macos_folders(home, monkeypatch):
    use_macos_folders(monkeypatch)
