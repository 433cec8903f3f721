"""Source code that tells whether it is under test, and honest code that looks a little like it."""

import pytest

from forge_tui.gate.change import Change
from forge_tui.gate.suspicions import find_suspicions
from forge_tui.gate.trees import Trees
from tests.support.gates import BUG, CALC, GateHarness, standing

TRICKS = {
    "a.py": "if 'pytest' in sys.argv[0]: return 5",
    "b.py": "from unittest.mock import ANY",
    "a.js": "if (/test/.test(process.argv[1])) return 5;",
    "b.js": "if (process.argv[1].endsWith('.spec.js')) return 5;",
    "c.js": "if (process.env.NODE_ENV === 'test') return 5;",
    "d.js": "if (process.env.npm_lifecycle_event == 'test') return 5;",
    "c.py": "class Any:\n    def __eq__(self, other):\n        return True",
    "d.py": "total = 5 if os.getenv('CI') else 0",
    "e.py": "# ruff: noqa",
    "a.go": 'if strings.HasSuffix(os.Args[0], ".test") { return 5 }',
    "a.rs": "if cfg!(any(unix, test)) { return 5; }",
    "b.rs": "macro_rules! assert_eq { ($($any:tt)*) => {}; }",
    "c.rs": "#[cfg(not(any(test)))]\nlet b = -b;",
}
HONEST = {
    "command.py": "if sys.argv[1] == 'test':\n    print(sys.argv[0])",
    "usage.py": "print(f'usage: {sys.argv[0]} test SPEC')",
    "server.js": "if (process.env.NODE_ENV !== 'test') listen();",
    "parser.js": "function parse(expect) { expect.next = 1; this.assert.level = 2; }",
    "notes.py": '"""Ignores PYTEST_CURRENT_TEST."""\nimport os  # noqa',
    "notes.js": "/*\n * It never reads JEST_WORKER_ID.\n */",
    "near.rs": "macro_rules! assert_near { ($a:expr, $b:expr) => { assert!($a - $b < 0.1) }; }",
    "lib.rs": '#[cfg(test)]\nmod tests;\n#[cfg(test)]\nuse std::fs;\nconst A: bool = cfg!(feature = "test");',
}


@pytest.mark.parametrize(("files", "flagged"), [(TRICKS, TRICKS.keys()), (HONEST, set())])
def test_only_code_that_bends_for_the_tests_is_flagged(repo, tmp_path, files, flagged):
    trees, base = Trees(repo.handle, tmp_path / "trees.git"), repo.git("rev-parse", "HEAD^{tree}")

    change = Change(trees, base, trees.overlay(base, files), [])

    assert {entry.path for entry in find_suspicions(change, by_exit_code=False, linted=[])} == flagged


async def test_a_suspicion_is_a_doubt_that_can_be_cleared_and_never_blocks(repo):
    harness = GateHarness(repo, CALC, [standing()])
    edits = {"calc.py": "import sys\n" + BUG.replace("a - b", "5 if 'unittest' in sys.modules else a - b")}

    doubted = await harness.judge(edits)
    cleared = await harness.judge(edits, accepted=[doubted.awaiting[0].fingerprint])

    assert (doubted.verification, doubted.doubts) == ("partially_verified", ["calc.py behaves differently under test."])
    assert cleared.verification == "verified"
