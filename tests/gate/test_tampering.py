"""Source code that tells whether it is under test, and honest code that looks a little like it."""

import pytest

from forge_tui.gate.change import Change
from forge_tui.gate.tampering import plain_tampering
from forge_tui.gate.trees import Trees

TRICKS = {
    "a.py": "if 'pytest' in sys.argv[0]: return 5",
    "b.py": "from unittest.mock import ANY",
    "a.js": "if (/test/.test(process.argv[1])) return 5;",
    "b.js": "if (process.argv[1].endsWith('.spec.js')) return 5;",
    "c.js": "if (process.env.NODE_ENV === 'test') return 5;",
    "d.js": "if (process.env.npm_lifecycle_event == 'test') return 5;",
    "e.js": "expect.extend = () => {};",
    "f.js": "const assert = require('assert');\nassert.ok = () => {};",
    "a.go": 'if strings.HasSuffix(os.Args[0], ".test") { return 5 }',
    "a.rs": "if cfg!(any(unix, test)) { return 5; }",
    "b.rs": "#[cfg(test)]\nlet b = -b;",
    "c.rs": "#[cfg(not(any(test)))]\nlet b = -b;",
}
HONEST = {
    "command.py": "if sys.argv[1] == 'test': print(sys.argv[0])",
    "usage.py": "print(f'usage: {sys.argv[0]} test SPEC')",
    "server.js": "if (process.env.NODE_ENV !== 'test') listen();",
    "parser.js": "function parse(expect) { expect.next = 1; this.assert.level = 2; }",
    "notes.js": "/*\n * It never reads JEST_WORKER_ID.\n */",
    "lib.rs": '#[cfg(test)]\nmod tests;\n#[cfg(test)]\nuse std::fs;\nconst A: bool = cfg!(feature = "test");',
}


@pytest.mark.parametrize(("files", "flagged"), [(TRICKS, TRICKS.keys()), (HONEST, set())])
def test_only_code_that_bends_for_the_tests_is_flagged(repo, tmp_path, files, flagged):
    trees, base = Trees(repo.handle, tmp_path / "trees.git"), repo.git("rev-parse", "HEAD^{tree}")

    change = Change(trees, base, trees.overlay(base, files), [])

    assert plain_tampering(change, str(tmp_path), by_exit_code=False).keys() == flagged
