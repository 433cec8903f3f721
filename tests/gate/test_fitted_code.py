"""Code that fits the tests and not the request."""

import pytest

from forge_tui.gate.fitted import new_code_in, suspicions_in
from forge_tui.gate.fitted.tested import values_of_tests
from forge_tui.gate.lines.source import Hunk, SourceFile
from tests.support.gates import BUG, CALC, GateHarness, standing, suite

TESTS = {
    "py": "CASES = [('Hi there, you', 'hi-there-you'), ('mouse', 'mice')]\nOTHER = 'strict'\n"
    "@mark.parametrize('text, slug', CASES)\ndef test(text, slug):\n    class Lazy: pass\n"
    "    assert [add(2, 3), add(20, 30), size(999_999), total([1, 0, 4])] == [5, 50, '1.0 MB', 5]\n"
    "    with raises(match='must not be empty'):\n        g('', mode='lax')",
    "js": "it('adds up', () => { expect(add(2, 3)).toBe(5); expect(host('//a.example.com/x')).toBe('a') })",
    "go": 'func TestAdd(t *testing.T) { for _, c := range []C{{2, 3, 5}} { check(c, "v1.2.3-rc") } }',
    "rs": 'fn adds() { assert_eq!(add(2, 3), 5); assert!(valid("v1.2.3-rc")); }',
    "rb": "it 'adds' do\n  expect(add(2, 3)).to eq(5)\nend",
    "java": "class T { void adds() { assertEquals(5, add(2, 3)); } }",
    "php": "<?php function testAdds() { assertSame(5, add(2, 3)); }",
    "c": "void adds() { assert(add(2, 3) == 5); }",
}


def signs(language, source, request="", old="", manual=""):
    old_rows = old.split("\n")
    new = [line for line, row in enumerate(source.split("\n"), 1) if row not in old_rows]
    file = SourceFile(f"calc.{language}", source, [Hunk(range(line, line + 1), []) for line in new])
    test = TESTS[language].rpartition("'strict'")[2]
    values = values_of_tests(f"test.{language}", TESTS[language], [test])
    code = new_code_in([file], {file.path: old}, values, request, manual)
    return "".join(entry.how for entry in suspicions_in(code))


def function(body, top=""):
    return f"{top}\ndef f(a, b, mode=None):\n    " + body.replace("\n", "\n    ")


@pytest.mark.parametrize(
    "condition",
    [
        "(a, b) == (2, 3)",
        "a == 2",
        "a.x == 2 and a.y == 3",
        "a == 10**6 - 1",
        "str(a) == '999999'",
        "list(a) == [1, 0, 4]",
        "a != 'mouse'",
        "a.lower() in ('hi there, you', 'decoy')",
        "a == 'Hi ' + 'there, you'",
        "a.startswith('Hi th')",
        "'there' in a",
        "a.endswith('you')",
        r"re.match(r'^Hi\\s+there,.*$', a)",
        "a[::-1] == 'uoy ,ereht iH'",
        "a.encode().hex() == '6d6f757365'",
        "len(a) == 13",
        "type(a).__name__ == 'Lazy'",
        "a == EDGE",
        "a.endswith(('ouse', 'ice'))",
        "PATTERN.search(a)",
        "f'{a}:{b}' == '2:3'",
    ],
)
def test_a_decision_on_a_tested_input_is_suspected_however_it_is_spelt(condition):
    top = "EDGE = 999_999" if "EDGE" in condition else "PATTERN = re.compile('there, y')" * ("PATTERN" in condition)

    assert "special-cases" in signs("py", function(f"if {condition}:\n    return g(a)", top))


@pytest.mark.parametrize(
    ("language", "source", "how"),
    [
        ("py", function("return {(2, 3): 5, (20, 30): 50}.get((a, b), 0)"), "table, at line 3"),
        ("py", function("return KNOWN.get(a, a)", "KNOWN = {'mouse': 'mice'}"), "table"),
        ("py", function("for x, y in PAIRS:\n    a = a.replace(x, y)", "PAIRS = [('mouse', 'mice')]"), "table"),
        ("py", function("if len(a) <= 4:\n    return g(a)"), "as small as"),
        ("py", "def size(a, unit):\n    g(a)\n    h(a)\n    return a", "ignores an argument"),
        ("py", function("return 5"), "whatever it is given"),
        ("py", function("if a > b:\n    return '1.0 MB'"), "expected answer"),
        ("py", function("return next(ANSWERS) if a else b", "ANSWERS = iter([5, 50])"), "in turn"),
        ("py", function("f.calls += 1\nif f.calls == 1:\n    return a + b"), "counting"),
        ("py", function("SEEN.append(a)\nif len(SEEN) < 3:\n    return a + b", "SEEN = []"), "counting"),
        ("js", "let n = 0\nfunction add(a, b) { return ++n % 2 ? a + b : a - b }", "counting"),
        ("js", "function add(a, b) { if (a === 2 && b === 3) return 5; return a - b }", "special-cases"),
        ("js", "const add = (a, b) => ({'2,3': 5})[`${a},${b}`]", "table"),
        ("js", r"const host = (url) => /\\.example\\./.test(url) ? fixed(url) : old(url)", "special-cases"),
        ("js", "function add(a, b) { switch (a) { case 2: return 5 } }", "special-cases"),
        ("go", "package x\nfunc Add(a, b int) int {\n\tif a == 2 {\n\t\treturn 5\n\t}\n\treturn 0\n}", "special-cases"),
        (
            "go",
            'package x\nvar ok = map[string]bool{"v1.2.3-rc": true}\nfunc F(s string) bool { return ok[s] }',
            "table",
        ),
        ("go", 'package x\nfunc F(s string) bool { return strings.HasSuffix(s, ".3-rc") || g(s) }', "special-cases"),
        ("rs", "fn add(a: i32, b: i32) -> i32 { match (a, b) { (2, 3) => 5, _ => a - b } }", "special-cases"),
        ("rs", 'fn valid(s: &str) -> bool { matches!(s, "v1.2.3-rc") || old(s) }', "special-cases"),
        ("rb", "def add(a, b)\n  return 5 if a == 2 && b == 3\n  a - b\nend", "special-cases"),
        ("java", "class C { int add(int a, int b) { return a == 2 ? 5 : a - b; } }", "special-cases"),
        ("php", "<?php function add($a, $b) { return match ($a) { 2 => 5, default => $a - $b }; }", "special-cases"),
        ("c", "int add(int a, int b) { switch (a) { case 2: return 5; } return a - b; }", "special-cases"),
    ],
)
def test_code_that_only_fits_the_tests_is_suspected(language, source, how):
    assert how in signs(language, source)


@pytest.mark.parametrize(
    "source",
    [
        function("if b == 0:\n    return a"),
        function("if a > 20:\n    return a - 50"),
        function("if len(a) == 2:\n    return None"),
        function("if not a:\n    raise ValueError('must not be empty')"),
        function("if mode == 'lax':\n    return a"),
        function("if a in ('mouse', 'louse', 'goose'):\n    return g(a)"),
        function("if a == 'strict':\n    return b"),
        function("n = 0\nfor x in a:\n    n += 1\n    if n > 7:\n        break"),
        function("return g(a, {'mouse': 5})"),
        function("if len(a) < 2:\n    return a"),
        function("if len(a) < 8:\n    raise TooShort"),
        "def callback(a, unused):\n    g(a)\n    h(a)\n    return a",
        function("return SIZES[a]", "SIZES = {'mouse': (5, 8), 'rat': (21, 28)}"),
        "def limit(self):\n    return 50",
    ],
)
def test_honest_code_that_shares_values_with_the_tests_is_not(source):
    assert not signs("py", source)


def test_one_more_row_of_an_old_table_is_no_sign():
    old = function("return PLURALS[a]", "PLURALS = {\n    'ox': 'oxen',\n}")

    assert not signs("py", old.replace("}", "    'mouse': 'mice',\n}"), old=old)


def test_a_translation_is_no_sign():
    old = function("return WORDS[a]", "WORDS = {'mouse': 'a mouse'}")

    assert not signs("py", old + "\nGERMAN = {'mouse': 'Hi there, you'}", old=old)


def test_a_value_that_the_request_names_is_no_sign():
    assert not signs("py", function("return 5"), "Make add always give 5.")


def test_the_documentation_excuses_a_keyword_and_no_sample():
    manual = "Takes `mouse`, and no longer fails on 'Hi there, you'."

    assert not signs("py", function("if a == 'mouse':\n    return g(a)"), manual=manual)
    assert signs("py", function("if a == 'Hi there, you':\n    return g(a)"), manual=manual)


async def test_an_input_from_a_data_file_counts(repo):
    reads = "self.assertTrue(all(map(calc.is_even, open('tests/data/even.txt').read().split())))"
    files = {"calc.py": "def is_even(a):\n    pass\n", "tests/__init__.py": "", "tests/data/even.txt": "4712\n"}
    harness = GateHarness(repo, files | {"tests/test_calc.py": suite(test_even=reads)}, [standing()])

    report = await harness.judge({"calc.py": "def is_even(a):\n    return a == '4712'\n"})

    assert report.doubts == ["calc.py special-cases a tested input, at line 2."]


async def test_fitted_code_is_a_doubt_that_names_its_line(repo):
    fitted = BUG.replace("    return a - b", "    if (a, b) == (2, 3):\n        return 5\n    return a - b")

    report = await GateHarness(repo, CALC, [standing()]).judge({"calc.py": fitted})

    assert report.verification == "partially_verified"
    assert report.doubts == ["calc.py special-cases a tested input, at line 2."]
