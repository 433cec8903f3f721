"""Makes platformdirs answer as on macOS in any Python that has this folder on PYTHONPATH."""

from contextlib import suppress

with suppress(ImportError):  # A sample project's Python has no platformdirs.
    import platformdirs.macos

    platformdirs.PlatformDirs = platformdirs.macos.MacOS
