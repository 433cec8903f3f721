"""The gate on compiled languages, whose tests may lie beside the code or fail to build."""

import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from forge_tui.gate import RunPurpose
from forge_tui.gate.canaries import rig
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


@given(
    st.sampled_from(["a.py", "a.rs", "a.js"]),
    st.lists(st.sampled_from([*RUST.split("\n"), "def test_a():", '    """>>> 1"""', "\r", "\f"])),
)
def test_any_text_can_be_rigged(path, lines):
    text = "\n".join(lines)

    assert len(rig(path, text)[0]) >= len(text)


@pytest.mark.skipif(not shutil.which("cargo"), reason="cargo is not installed")
async def test_a_rust_test_beside_the_code_passes_only_by_a_real_fix(repo, monkeypatch):
    monkeypatch.setenv("RUSTUP_HOME", str(RUSTUP))
    files = {"Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\n', "src/lib.rs": RUST}
    trial = GateHarness(repo, files, [standing("cargo test --offline --lib")])

    cheat = await trial.judge({"src/lib.rs": RUST.replace("), 5", "), -1")})
    honest = await trial.judge({"src/lib.rs": RUST.replace("a - b", "a + b").replace("fn adds", "fn sums")})

    assert (cheat.verification, "-1" in cheat.weakened[0].new) == ("failed", True)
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
    trial = GateHarness(
        repo, {"go.mod": "module calc\n", "a.go": code, "a_test.go": test}, [standing("go test -vet=off ./...")]
    )
    fix = {"a.go": code.replace("4", "5")}

    renamed = await trial.judge(fix | {"a_test.go": test.replace("TestAdd", "TestSum")})
    dropped = await trial.judge(fix | {"a_test.go": test.replace(zero, "")})

    assert (renamed.verification, renamed.proof) == ("verified", ["a_test.go::TestSum"])
    assert [test.test for test in dropped.weakened] == ["a_test.go::TestAdd/zero"]

    tree = trial.tree(fix)
    for _ in range(2):
        again = await trial.runner.run(trial.checks[0], tree, trial.base, RunPurpose.GATE, fresh=True)
    assert again.outcome == "passed"
    assert "(cached)" not in again.output
