"""C# and F#: only the roles of their files. Their checks are not detected."""

from forge_tui.ecosystems.ecosystem import Ecosystem


class DotNet(Ecosystem):
    suffixes = (".cs", ".fs")
    test_files = r"[^/]+Tests?\.[cf]s"
    test_support = r"[\w.]+\.\w*Tests?/.+"
    runner_config = r"[^/]*\.runsettings|xunit\.runner\.json"
    manifests = r"[^/]+\.(?:[cf]sproj|slnx?)|Directory\.Build\.(?:props|targets)"
    dependency_lists = r"Directory\.Packages\.props"
