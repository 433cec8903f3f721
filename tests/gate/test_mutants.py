"""Statements, mutants and probes, without running anything."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from forge_tui.ecosystems.syntax.nodes import parse
from forge_tui.gate.fitted import new_code_in, suspicions_in
from forge_tui.gate.fitted.tested import values_of_tests
from forge_tui.gate.lines.source import Hunk, SourceFile

SOURCES = {
    "a.py": (
        "import os\ndef f(a, b=2):\n    'Doc.'\n    logger.info(a)\n    for x in [\n        a,\n    ]:\n"
        "        b += x\n    return 5 if a == 2 else {3: 'é'}[b]\n",
        [2, 4, 5, 6, 8, 9],
    ),
    "a.ts": (
        "type N = number\nexport const f = (a: N): N => {\n  switch (a) {\n    case 2:\n      return 5\n  }\n"
        "  if (a) g(x =>\n    x + 1)\n  else\n    throw new Error('é')\n}\n",
        [3, 4, 5, 7, 8, 10],
    ),
    "a.go": (
        "package a\nconst K = 1\nfunc F(a int) (n, m int) {\n\tif a == 2 {\n\t\ta++\n\t} else if a > K {\n"
        '\t\tprintln("é")\n\t}\n\treturn a, 5\n}\n',
        [2, 4, 5, 6, 7, 9],
    ),
    "a.rs": (
        "use std::fmt;\nfn f(a: u8) -> u8 {\n    let b = match a {\n        2 => 5,\n        _ => a + 1,\n    };\n"
        "    b\n}\n#[test]\nfn t() { f(1); }\n",
        [3, 4, 5, 7],
    ),
}


def all_new(path, text):
    return SourceFile(path, text, [Hunk(range(1, 99), [])])


def variants(file):
    mutants = [one for statement in file.statements for found in file.mutants(statement).values() for one in found]
    probed = file.syntax.probed(file.path, file.text, file.running_statements)
    return [probed, *(file.with_mutant(mutant).text for mutant in mutants)]


@pytest.mark.parametrize("path", SOURCES)
def test_executable_lines_are_found_and_their_mutants_and_probes_parse(path):
    text, lines = SOURCES[path]
    file = all_new(path, text)

    assert list(file.executable_lines()) == lines
    assert len(variants(file)) > len(lines)
    assert not [variant for variant in variants(file) if parse(path, variant).has_error]


def test_logging_is_not_broken():
    file = all_new("a.py", "log.debug('a' + b)\n")

    assert not file.mutants(file.statements[0])


@pytest.mark.parametrize(
    ("path", "old", "new", "demands"),
    [
        ("a.py", "x = a + b * 6", "x = a - b * 60", ["x = a + b * 60", "x = a - b * 6"]),
        ("a.py", "x = f(a) + 1", "x = min(f(a), 9) + 1", ["x = f(a) + 1"]),
        (
            "a.py",
            "x = 'é' if a else b",
            "x = 'é' if a and b < 9 else b",
            ["x = 'é' if a else b", "x = 'é' if a and b <= 9 else b"],
        ),
        ("a.py", "x = 'a'  # Old.", 'x = "a"  # New.', []),
        ("a.py", "", "def f(a): a = a.strip()", ["def f(a): pass"]),
        ("a.js", "", "if (a) f()", ["if ((false && (a))) f()", "if ((true || (a))) f()"]),
        (
            "a.rb",
            "",
            "f if a || b",
            ["f if (true || (a || b))", "f if (false && (a)) || b", "f if a || (false && (b))"],
        ),
    ],
)
def test_each_thing_that_the_change_did_to_a_line_is_taken_away(path, old, new, demands):
    file = SourceFile(path, new, [Hunk(range(1, 2), [old])])

    breaks = file.breaks(1, file.executable_lines()[1])

    assert [variant.description for variant in breaks.demands] == demands


def test_a_new_parameter_is_judged_by_its_default():
    file = SourceFile("a.py", "def f(a=1, b=False): ...", [Hunk(range(1, 2), ["def f(a=1): ..."])])

    demands, fallbacks = file.breaks(1, file.executable_lines()[1])

    assert [variant.description for variant in demands + fallbacks] == ["def f(a=1, b=True): ..."]


@given(st.sampled_from(sorted(SOURCES)), st.integers(0, 170), st.integers(1, 30))
def test_source_with_a_piece_missing_is_still_read(path, start, length):
    text = SOURCES[path][0]
    file = all_new(path, text[:start] + text[start + length :])

    assert set(file.executable_lines()) <= set(range(1, file.text.count("\n") + 2))
    assert variants(file)
    assert len(suspicions_in(new_code_in([file], {}, values_of_tests(path, text, [text]), ""))) <= 1
