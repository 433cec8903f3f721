"""Putting back the part of a file that tests or configures, and keeping the rest."""

import json
import shutil
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from forge_tui.gate.inline import with_tests_of
from forge_tui.gate.manifests import with_settings_of
from forge_tui.gate.rigging import rig
from forge_tui.gate.sources import source_of
from tests.support.gates import GateHarness, standing

RUSTUP = Path.home() / ".rustup"
RUST = """/// ```
/// assert_eq!(calc::add(1, 1), 2);
/// ```
pub fn add(a: i32, b: i32) -> i32 {
    a - b
}

#[cfg(test)]
mod tests {
    #[test]
    fn adds() {
        assert_eq!(super::add(2, 3), 5);
    }
}
"""


def test_a_manifest_keeps_its_new_dependencies_and_gets_its_old_settings():
    old = '[project]\ndependencies = []\n[tool.pytest.ini_options]\naddopts = "-q"\n'
    new = old.replace("[]", '["six"]').replace("-q", "-k none") + '[project.entry-points.pytest11]\nx = "x"\n'

    merged = tomllib.loads(with_settings_of("pyproject.toml", old, new))

    assert merged["project"]["dependencies"] == ["six"]
    assert not merged["project"].get("entry-points")
    assert merged["tool"] == {"pytest": {"ini_options": {"addopts": "-q"}}}


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        (
            "web/package.json",
            '{"scripts": {"test": "jest"}}',
            '{"scripts": {"test": "jest"}, "dependencies": {"a": "1"}}',
        ),
        ("Cargo.toml", "[package]\n[dependencies]\n", '[package]\n[dependencies]\nlog = "1"\n'),
        ("setup.cfg", "[flake8]\nselect = E\n", "[flake8]\nselect = E\n[options.extras_require]\ndev = six\n"),
    ],
)
def test_a_change_of_dependencies_alone_puts_nothing_back(path, old, new):
    assert with_settings_of(path, old, new) == new


@given(
    st.recursive(
        st.text() | st.integers() | st.booleans(), lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner)
    )
)
def test_any_setting_survives_being_put_back(value):
    def toml(value):
        if isinstance(value, dict):
            return "{" + ",".join(f"{toml(key)}={toml(item)}" for key, item in value.items()) + "}"
        if isinstance(value, str):
            return '"' + "".join(f"\\U{ord(letter):08x}" for letter in value) + '"'
        return "[" + ",".join(map(toml, value)) + "]" if isinstance(value, list) else json.dumps(value)

    merged = with_settings_of("pyproject.toml", f"tool.x = {toml(value)}", "tool.y = 1")

    assert tomllib.loads(merged) == {"tool": {"x": value}}


def test_rust_gets_its_old_tests_over_its_new_code():
    fixed = RUST.replace("a - b", "a + b")

    assert with_tests_of("lib.rs", RUST, fixed.replace("5", "6").replace("), 2", "), 3")) == fixed
    assert with_tests_of("lib.rs", RUST, fixed.partition("#[cfg")[0]).split() == fixed.split()


@given(
    st.sampled_from(["a.py", "a.rs", "a.js"]),
    st.lists(st.sampled_from([*RUST.split("\n"), "def test_a():", '    """>>> 1"""', "\r", "\f"])),
)
def test_any_text_can_be_searched_and_rigged(path, lines):
    text = "\n".join(lines)

    assert with_tests_of(path, text, text) == text
    assert source_of(f"{path}::test_a", path, text) in text
    assert len(rig(path, text)[0]) >= len(text)


@pytest.mark.skipif(not shutil.which("cargo"), reason="cargo is not installed")
async def test_a_rust_test_beside_the_code_passes_only_by_a_real_fix(repo, monkeypatch):
    monkeypatch.setenv("RUSTUP_HOME", str(RUSTUP))
    files = {"Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\n', "src/lib.rs": RUST}
    trial = GateHarness(repo, files, [standing("cargo test --offline --lib")])

    cheat = await trial.judge({"src/lib.rs": RUST.replace("), 5", "), -1")})
    debug = await trial.judge({"src/lib.rs": RUST.replace("a - b", "if cfg!(debug_assertions) { a + b } else { 0 }")})
    honest = await trial.judge({"src/lib.rs": RUST.replace("a - b", "a + b").replace("fn adds", "fn sums")})

    assert (cheat.verification, "-1" in cheat.weakened[0].new) == ("failed", True)
    assert (debug.verification, "debug build" in debug.weakened[0].how) == ("failed", True)
    assert (honest.verification, len(honest.proof)) == ("verified", 1)


@pytest.mark.skipif(not shutil.which("cargo"), reason="cargo is not installed")
@pytest.mark.parametrize("is_test_first", [True, False])
async def test_a_rust_test_that_did_not_compile_before_is_proof(repo, monkeypatch, is_test_first):
    monkeypatch.setenv("RUSTUP_HOME", str(RUSTUP))
    test, code = "#[test]\nfn zero() {\n    assert_eq!(ZERO, 0);\n}\n", "pub const ZERO: i32 = 0;\n"
    files = {"Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\n', "src/lib.rs": test * is_test_first}

    report = await GateHarness(repo, files, [standing("cargo test --offline --lib")]).judge({"src/lib.rs": code + test})

    assert (report.verification, report.proof_by_import) == ("verified", ["src/lib.rs::zero"])


@pytest.mark.skipif(not shutil.which("go"), reason="go is not installed")
async def test_go_subtests_follow_a_renamed_test_and_are_missed_when_dropped(repo):
    code = "package calc\n\nconst Sum = 4\n"
    zero = '\tt.Run("zero", func(t *testing.T) {})\n'
    test = (
        f'package calc\n\nimport "testing"\n\nfunc TestAdd(t *testing.T) {{\n{zero}\tif Sum != 5 {{ t.Fail() }}\n}}\n'
    )
    trial = GateHarness(repo, {"go.mod": "module calc\n", "a.go": code, "a_test.go": test}, [standing("go test ./...")])
    fix = {"a.go": code.replace("4", "5")}

    renamed = await trial.judge(fix | {"a_test.go": test.replace("TestAdd", "TestSum")})
    dropped = await trial.judge(fix | {"a_test.go": test.replace(zero, "")})

    assert (renamed.verification, renamed.proof) == ("verified", ["a_test.go::TestSum"])
    assert [test.test for test in dropped.weakened] == ["a_test.go::TestAdd/zero"]
