import pytest
from hypothesis import given
from hypothesis import strategies as st

from forge_tui.ecosystems import syntax

RUST = """/// Adds.
/// ```
/// assert_eq!(add(1, 1), 2);
/// ```
#[inline]
pub fn add(a: i32, b: i32) -> i32 { a - b }

#[cfg(test)]
mod tests {
    #[test]
    #[should_panic]
    fn adds() { assert_eq!(add(2, 3), "}"); }
}
"""


@pytest.mark.parametrize(
    ("test", "before", "own", "after"),
    [
        (
            "a.py::B::test_x[1]",
            "class A:\n  def test_x(s): 1\nclass B:\n",
            "  @mark\n  def test_x(s):\n    é",
            "\nx = 1",
        ),
        ("a.ts::b > adds", "describe('a', () => it('adds', f))\ndescribe('b', () => {\n", " it('adds', g)", "\n})"),
        ("a.js::adds #2", "test('adds', f)\n", "test('adds', g)", ""),
        ("a.js::adds 1 and 2", "", "it.each([[1, 2]])('adds %i and %i', f)", ""),
        ("a_test.go::TestA/x", "package a\n", "func TestA(t *T) {\n}", "\nfunc TestB() {}"),
        ("a.rs::tests::adds", "mod tests {\n", "  #[test]\n  fn adds() {}", "\n}"),
        ("a_spec.rb::Calc > adds", "RSpec.describe Calc do\n", "  it 'adds' do\n  end", "\nend"),
        ("a_test.rb::ATest::test_adds_up", "class ATest\n", '  test "adds up" do\n  end', "\nend"),
        ("ATest.kt::ATest::adds up", "class ATest {\n", "  @Test fun `adds up`() {}", "\n}"),
        ("ATest.php::ATest::testAdds[#0]", "<?php class ATest {\n", "  public function testAdds() {}", "\n}"),
        ("a_test.c::adds", "int one(void);\n", "static int adds(void) { return 0; }", "\n"),
        ("a_test.cc::Calc.Adds", "TEST(Calc, Other) {}\n", "TEST_F(Calc, Adds) { f(); }", "\n"),
        ("ATest.java::ATest::adds[1]", "class ATest {\n", "  @Test void adds() {}", "\n}"),
    ],
)
def test_a_test_is_found_by_its_id(test, before, own, after):
    path = test.partition("::")[0]
    assert syntax.test_source(test, path, before + own + after) == own
    assert syntax.test_source(f"{path}::absent", path, before + own + after) == ""


@pytest.mark.parametrize(
    ("path", "source", "same", "other"),
    [
        (
            "a.py",
            "def f():\n  g('a', 1)",
            '  def f():\r\n    """Doc."""\r\n    g("a", 1,)  # c',
            "def f():\n  g('a ', 1)",
        ),
        ("a.py", "if a:\n  b\n  c", "if a:\n\n    b\n    c\n", "if a:\n  b\nc"),
        ("a.py", "a == (1,)", "a == ( 1, )", "a == (1)"),
        ("a.ts", "it('a', () => { f(1) })", '// c\nit("a", () => {\n  f(1);\n});', "it('a', () => { f(2) })"),
        (
            "a.go",
            "func E() {\n// Output:\n// 1\n}",
            "// c\nfunc E() {\n\t// Output:\n\t// 1\n}",
            "func E() {\n// Output:\n// 2\n}",
        ),
        ("a.txt", "a b\n", "a b \r\n", "ab\n"),
    ],
)
def test_layout_and_comments_are_no_change_and_all_else_is(path, source, same, other):
    assert syntax.normalised(path, same) == syntax.normalised(path, source) != syntax.normalised(path, other)


def test_old_inline_tests_go_over_new_code():
    fixed = RUST.replace("a - b", "a + b")
    assert list(syntax.inline_tests("a.rs", RUST)) == ["doc add", "item tests"]
    assert syntax.with_tests_of("a.rs", RUST, fixed.replace("2, 3", "0, 0").replace("1, 1", "2, 0")) == fixed
    constant = "#[cfg(test)]\nconst SUM: u8 = 5;"
    assert constant in syntax.with_tests_of("a.rs", f"{constant}\n{RUST}", RUST)
    doctest = 'def f():\n    """\n    >>> f()\n    1\n    """\n    return 1\n'
    assert syntax.with_tests_of("a.py", doctest, doctest.replace("1", "2")) == doctest.replace("return 1", "return 2")


def test_only_code_outside_tests_counts_as_an_importer():
    assert syntax.imports("league/app.py", "from .fixtures import table", "league/fixtures/table.py")
    assert not syntax.imports("league/app.py", "# import league.fixtures.table", "league/fixtures/table.py")
    assert syntax.imports("src/a.ts", "import { x } from './spec/x.js'", "src/spec/x.ts")
    assert syntax.imports("src/lib.rs", "mod tests;", "src/tests.rs")
    assert not syntax.imports("src/lib.rs", "#[cfg(test)]\nmod tests;", "src/tests.rs")


@given(st.integers(0, len(RUST)), st.text(max_size=5), st.sampled_from(["a.rs", "a.py"]))
def test_any_text_holding_its_own_tests_is_unchanged(place, junk, path):
    text = RUST[:place] + junk + RUST[place:]
    assert syntax.with_tests_of(path, text, text) == text
