import json

import pytest

from forge_tui.base.errors import ForgeError
from forge_tui.ecosystems.runners.detect import choose_checks, detect_checks
from forge_tui.prefs.schema import Prefs, Verification

BARE = "def test_a(): pass\n"
CLASSIC = "import unittest\nclass T(unittest.TestCase): pass\n"
PYTEST = "python3 -m pytest"


def package(scripts, **more):
    return json.dumps({"scripts": scripts, **more})


@pytest.mark.parametrize(
    ("files", "commands"),
    [
        ({}, []),
        ({"tests/test_a.py": BARE}, [PYTEST]),
        ({"test_a.py": BARE, "app/__init__.py": "", "app/setup.py": ""}, [PYTEST]),
        ({"tests/test_a.py": CLASSIC}, ["python3 -m unittest discover -s tests"]),
        ({"tests/test_a.py": CLASSIC, "tests/__init__.py": ""}, ["python3 -m unittest discover"]),
        ({"tests/test_a.py": CLASSIC, "pytest.ini": ""}, [PYTEST]),
        (
            {"pyproject.toml": "\ufeff[tool.ruff]\r\n[tool.mypy]\r\nfiles = ['a']\r\n"},
            ["ruff check --no-fix .", "mypy"],
        ),
        ({"test_a.py": BARE, "Makefile": "RUN = pytest\ntest:\n\t$(RUN) -q\n"}, ["make test"]),
        ({"test_a.py": BARE, "Makefile": "test: deps\n\tpytest\ndeps:\n\tpip install .\n"}, [PYTEST]),
        ({"package.json": package({"test": 'echo "Error: no test specified" && exit 1'})}, []),
        ({"package.json": package({"test": "jest --watch", "lint": "eslint --fix ."})}, []),
        (
            {"package.json": package({"test": "jest", "lint": "eslint ."}), "yarn.lock": ""},
            ["yarn run lint", "yarn test"],
        ),
        ({"package.json": "{broken"}, []),
        ({"Cargo.toml": "[workspace]\n", "a/Cargo.toml": ""}, ["cargo test --workspace"]),
        ({"go.mod": "", ".golangci.yml": "", "testdata/go.mod": ""}, ["go vet ./...", "go test ./..."]),
    ],
)
def test_what_a_project_evidently_uses(repo, files, commands):
    repo.write(files)
    assert [check.command for check in detect_checks(repo.root)] == commands


def test_each_package_of_a_monorepo_has_its_own_checks(repo):
    web = package({"test": "jest"})
    repo.write({"api/pyproject.toml": "", "api/test_a.py": BARE, "web/package.json": web, "examples/package.json": web})
    assert [(check.name, check.folder) for check in detect_checks(repo.root)] == [
        ("pytest (api)", "api"),
        ("npm test (web)", "web"),
    ]


def test_named_checks_replace_those_in_prefs_and_the_audit_stays(repo):
    prefs = Prefs(verification=Verification(preference_commands=["make test"], audit_command="./scan"))
    named = ["ruff check .", "cd a && python -m pytest | tail", "npm run typecheck", "./prove.sh", "mypy . && pytest"]
    checks = choose_checks(repo.root, repo.root, named, prefs)
    assert [(check.name, check.kind, check.required) for check in checks] == [
        ("ruff", "lint", True),
        ("pytest", "tests", True),
        ("npm typecheck", "types", True),
        ("prove.sh", "tests", True),
        ("pytest #2", "tests", True),
        ("scan", "audit", False),
    ]


def test_a_check_is_known_by_its_tool_under_a_path_with_spaces(repo):
    [check] = choose_checks(repo.root, repo.root, ["'/my code/.venv/bin/python' -m mypy ."], Prefs())
    assert (check.name, check.kind) == ("mypy", "types")


@pytest.mark.parametrize(
    "command", ["pytest || true", "cd a; pytest || echo no", "pytest; exit 0", "(pytest || :) | tail", "pytest &", ""]
)
def test_a_check_that_cannot_fail_is_refused(repo, command):
    with pytest.raises(ForgeError, match="cannot fail"):
        choose_checks(repo.root, repo.root, [command], Prefs())


@pytest.mark.parametrize(
    "command", ["pytest || exit 1", "set -e; pytest; echo ok", "pytest && echo ok", "grep -q the a", "make all test"]
)
def test_a_check_that_can_fail_is_accepted(repo, command):
    assert choose_checks(repo.root, repo.root, [command], Prefs())[0].command == command


@pytest.mark.parametrize("command", ["make sure the tests pass", "All tests pass.", "the user's page works"])
def test_a_sentence_is_refused(repo, command):
    with pytest.raises(ForgeError, match="a sentence"):
        choose_checks(repo.root, repo.root, [command], Prefs())
