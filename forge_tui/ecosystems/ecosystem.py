"""What forge-tui needs to know of a language and its tools. `languages.ECOSYSTEMS` has one of these for each."""

from forge_tui.ecosystems.manifest_formats import ManifestFormat


class Ecosystem:
    """Every member has a default that means "none", so a language states only what it has. Calls block."""

    suffixes: tuple[str, ...] = ()

    # File roles. Each is a regular expression for the end of a path, from the start of a file's or folder's name.
    test_files = ""
    test_support = ""
    runner_config = ""
    manifests = ""
    dependency_lists = ""  # Besides `LOCK_FILES`.
    manifest_formats: tuple[ManifestFormat, ...] = ()  # Those whose settings can be told apart.
