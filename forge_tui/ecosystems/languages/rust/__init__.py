"""Rust: `cargo test` and nextest."""

import tomllib

import tomli_w

from forge_tui.ecosystems.ecosystem import Ecosystem
from forge_tui.ecosystems.manifest_formats import ManifestFormat


class Rust(Ecosystem):
    suffixes = (".rs",)
    test_files = r"(?:tests?|[^/]+_tests?|test_[^/]+|tests/(?!(?:common|support|utils?|helpers?)[./]).+)\.rs"
    runner_config = r"\.?(?:nextest|clippy|rustfmt)\.toml|\.cargo/config(?:\.toml)?"
    manifests = r"Cargo\.toml"
    manifest_formats = (
        ManifestFormat(
            "Cargo.toml",
            tomllib.loads,
            tomli_w.dumps,
            "package workspace dependencies dev-dependencies build-dependencies target features patch lib bin example",
            "package.autotests workspace.lints workspace.default-members lib.test lib.doctest lib.harness",
        ),
    )
