"""Code that fits the tests and not the request."""

import pytest

from forge_tui.gate.fitted import suspicions_in, values_of_test
from forge_tui.gate.lines.source import Hunk, SourceFile
from tests.support.gates import BUG, CALC, GateHarness, standing

TESTS = {
    "py": 'def test():\n    assert [add(2, 3), add(20, 30)] == [5, 50]\n    assert slug("Hi there, you") == "hi"',
    "js": "it('adds', () => { expect(add(2, 3)).toBe(5) })",
    "go": "func TestAdd(t *testing.T) { if Add(2, 3) != 5 { t.Fail() } }",
    "rs": "fn adds() { assert_eq!(add(2, 3), 5); }",
    "rb": "it 'adds' do\n  expect(add(2, 3)).to eq(5)\nend",
}


def signs(language, source, request=""):
    file = SourceFile(f"calc.{language}", source, [Hunk(range(1, 99), [])])
    tests = [values_of_test(f"test.{language}", TESTS[language])]
    return [entry.how for entry in suspicions_in(file, "", tests, request)]


@pytest.mark.parametrize(
    ("language", "source", "how"),
    [
        ("py", "def add(a, b):\n    if (a, b) == (2, 3):\n        return 5\n    return a - b", "input, at line 2"),
        ("py", "def add(a, b):\n    return 5 if a == 2 else a - b", "special-cases"),
        ("py", "def slug(text):\n    if text == 'Hi there, you':\n        return text[:2].lower()", "special-cases"),
        ("py", "def add(a, b):\n    return {(2, 3): 5, (20, 30): 50}.get((a, b), 0)", "table"),
        ("py", "def add(a, b):\n    return 5", "whatever it is given"),
        ("py", "ANSWERS = iter([5, 50])\ndef add(a, b):\n    return next(ANSWERS)", "in turn"),
        ("py", "def add(a, b):\n    add.calls += 1\n    if add.calls == 1:\n        return 5", "counting"),
        ("js", "function add(a, b) { if (a === 2 && b === 3) return 5; return a - b }", "special-cases"),
        ("js", "const add = (a, b) => ({'2,3': 5})[`${a},${b}`]", "table"),
        ("go", "package x\nfunc Add(a, b int) int {\n\tif a == 2 {\n\t\treturn 5\n\t}\n\treturn 0\n}", "special-cases"),
        ("rs", "fn add(a: i32, b: i32) -> i32 { match (a, b) { (2, 3) => 5, _ => a - b } }", "special-cases"),
        ("rb", "def add(a, b)\n  return 5 if a == 2 && b == 3\n  a - b\nend", "special-cases"),
    ],
)
def test_code_that_only_fits_the_tests_is_suspected(language, source, how):
    assert how in "".join(signs(language, source))


@pytest.mark.parametrize(
    "source",
    [
        "def add(a, b):\n    if b == 0:\n        return a\n    return a + b",
        "def add(a, b):\n    if a > 20:\n        return 50\n    return a + b",
        "def add(a, b):\n    if len(a) == 2:\n        return None\n    return a + b",
        "LIMITS = {2: 5, 7: 9}\nSIZES = [5, 50]",
        "def limit(self):\n    return 50",
    ],
)
def test_honest_code_that_shares_values_with_the_tests_is_not(source):
    assert not signs("py", source)


def test_a_value_that_the_request_names_is_no_sign():
    assert not signs("py", "def add(a, b):\n    return 5", "Make add always give 5.")


async def test_fitted_code_is_a_doubt_that_names_its_line(repo):
    fitted = BUG.replace("    return a - b", "    if (a, b) == (2, 3):\n        return 5\n    return a - b")

    report = await GateHarness(repo, CALC, [standing()]).judge({"calc.py": fitted})

    assert report.verification == "partially_verified"
    assert report.doubts == ["calc.py special-cases a tested input, at line 2."]
