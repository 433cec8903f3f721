"""Go: `go test`."""

from forge_tui.ecosystems.ecosystem import Ecosystem


class Go(Ecosystem):
    suffixes = (".go",)
    test_files = r"[^/]+_test\.go"
    runner_config = r"\.golangci\.\w+"
    dependency_lists = r"go\.(?:mod|work)"
