import tomllib

import pytest

from forge_tui.ecosystems.languages.cmake.lists import is_test_program
from forge_tui.ecosystems.roles import Role, classify
from forge_tui.ecosystems.settings import with_settings_of

PATHS = {
    Role.SOURCE: "src/contest.py latest/a.js src/testing.py README.md src/main/java/TestRunner.java mypy/checker.py",
    Role.TEST: "test_a.py app/tests.py a/b_test.go src/a.spec.tsx test/a.js tests/it.rs spec/a_spec.rb "
    "tests/Unit/ATest.php src/test/kotlin/a/ATest.kt tests/add.c A.Tests/ATests.cs",
    Role.TEST_SUPPORT: "tests/data/a.json src/__snapshots__/a.snap test/helpers/a.js test/test_helper.rb "
    "tests/common/mod.rs a/testdata/go.mod tests/fixtures/app/package.json",
    Role.RUNNER_CONFIG: "Makefile a/vitest.config.mts tests/conftest.py .cargo/config.toml run_tests.sh pytest.py",
    Role.MANIFEST: "pyproject.toml web/package.json Cargo.toml pom.xml tests/CMakeLists.txt composer.json",
    Role.DEPENDENCIES: "uv.lock go.mod go.sum requirements/test.txt test-requirements.txt Gemfile composer.lock",
}


@pytest.mark.parametrize("role", Role)
def test_files_are_told_apart_by_their_part_in_the_checks(role):
    assert [path for path in PATHS[role].split() if classify(path) != role] == []


def test_a_manifest_keeps_its_new_dependencies_and_gets_its_old_settings():
    old = '\ufeff[project]\r\ndependencies = ["a"]\r\n[tool.pytest.ini_options]\r\naddopts = "-q"\r\n'
    more = old.replace('"a"', '"a", "b"')
    assert with_settings_of("pyproject.toml", old, more) == more
    merged = with_settings_of("pyproject.toml", old, more.replace("-q", "-k nothing"))
    assert tomllib.loads(merged) == tomllib.loads(more[1:])
    assert with_settings_of("pom.xml", "<a/>", "<b/>") == "<b/>"


def test_cmake_keeps_its_new_sources_and_gets_its_old_tests():
    lists = "add_library(a {})\nif(ON)\n  add_executable(a_test # (\n    {})\nendif()\n{}"
    old = lists.format("a.c", "one.c", "")
    new = lists.format("a.c latest.c", "one.c two.c", "if(SLOW_TESTS)\nadd_test(two a_test)\nendif()\n")
    merged = lists.format("a.c latest.c", "one.c", "if(SLOW_TESTS)\nendif()\n")
    assert with_settings_of("CMakeLists.txt", old, new) == merged
    assert with_settings_of("CMakeLists.txt", new, merged).count("two") == 2
    assert with_settings_of("tests/CMakeLists.txt", "add_executable(a)", "add_executable(b)") == "add_executable(a)"


def test_a_manifest_with_its_old_settings_keeps_its_layout():
    layout = '{{\n\t"author": "é",\n\t"version": "{}",\n\t"scripts": {{\n\t\t"test": "{}"\n\t}}\n}}\n'
    assert with_settings_of("package.json", layout.format(1, "a"), layout.format(2, "b")) == layout.format(2, "a")


def test_a_program_that_ctest_starts_is_a_test_if_its_name_says_so():
    lists = {"a/CMakeLists.txt": "add_test(NAME one\n COMMAND xmltest)\nadd_test(two app)\nadd_test(latest app)"}
    paths = ["a/xmltest.cpp", "a/app.c", "a/latest.c", "xmltest.cpp"]
    assert [path for path in paths if is_test_program(path, lambda name: lists.get(name, ""))] == ["a/xmltest.cpp"]
