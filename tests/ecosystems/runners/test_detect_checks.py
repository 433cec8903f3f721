import json
import shutil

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
        ({"package.json": package({"eslint-check": "eslint --max-warnings=0 ."})}, ["npm run eslint-check"]),
        ({"package.json": "{broken"}, []),
        ({"Cargo.toml": "[workspace]\n", "a/Cargo.toml": ""}, ["cargo test --workspace"]),
        (
            {"go.mod": "", ".golangci.yml": "", "testdata/go.mod": ""},
            ["golangci-lint run --allow-parallel-runners", "go test ./..."],
        ),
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


def workflow(*steps):
    return {".github/workflows/ci.yml": json.dumps({"jobs": {"test": {"steps": list(steps)}}})}


def detected(tmp_path, files):
    for name, text in files.items():
        (tmp_path / "project" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "project" / name).write_text(text)
    return [f"{check.kind}: {check.command}" for check in detect_checks(tmp_path / "project")]


CMAKE = 'project(a C)\noption(A_BUILD_TESTS "" OFF)\noption(A_NO_TESTS "" OFF)\nenable_testing()\n'
CTEST = (
    "tests: cmake -S . -B build/check -DA_BUILD_TESTS=ON && cmake --build build/check --parallel 4"
    " && ctest --test-dir build/check --output-on-failure"
)
TYPESCRIPT = {"devDependencies": {"typescript": "5"}}
UNINSTALLED = "GEM\n  specs:\n    rspec (99.0)\n\nDEPENDENCIES\n  rspec (~> 99)\n"
FORMATTED = package(
    {"lint": "eslint .", "fix": "prettier --write .", "tidy": "prettier -c .", "all": "npm run lint && npm run tidy"}
)
TOX_TABLE = """[tool.tox.env_run_base]
set_env = {SLOW = "1"}
commands = [["pytest", "-v", {replace = "posargs", default = ["t"]}], [], {replace = "ref"}]
"""
IN_CI = "uv run --group test pytest -n auto --cov src -m 'not slow' --python=${{ matrix.python }} tests"


@pytest.mark.parametrize(
    ("files", "checks"),
    [
        (
            {"src/a.py": "", "tests/test_a.py": BARE} | workflow({"run": "pip install pytest"}, {"run": IN_CI}),
            [f"tests: {PYTEST} -m 'not slow' tests"],
        ),
        ({"test_a.py": BARE} | workflow({"run": "pytest -m a"}, {"run": "pytest -m b"}), [f"tests: {PYTEST}"]),
        ({"test_a.py": BARE} | workflow({"run": "pytest -m benchmark"}), [f"tests: {PYTEST}"]),
        ({"test_a.py": BARE, "test_b.py": BARE} | workflow({"run": "pytest test_b.py"}), [f"tests: {PYTEST}"]),
        (
            {"test_a.py": BARE, "tox.ini": "[testenv]\ncommands = {envpython} -m pytest -Werror"},
            [f"tests: {PYTEST} -Werror"],
        ),
        (
            {"a/test_a.py": BARE, "tox.ini": "[testenv]\ncommands = pytest --doctest-modules {envsitepackagesdir}/a"},
            [f"tests: {PYTEST} --doctest-modules a"],
        ),
        ({"CMakeLists.txt": "project(a C)\nenable_testing()", "b/CMakeCache.txt": "A_BUILD_TESTS:BOOL=1"}, [CTEST]),
        (
            {"test_a.py": BARE, "tox.ini": "[testenv]\nsetenv =\n  SLOW = 1\ncommands = py.test"},
            [f"tests: SLOW=${{SLOW:-1}} {PYTEST}"],
        ),
        ({"t/test_a.py": BARE, "pyproject.toml": TOX_TABLE}, [f"tests: SLOW=${{SLOW:-1}} {PYTEST} t"]),
        ({"t/test_a.py": BARE} | workflow({"run": "cd t/ && pytest"}), [f"tests: {PYTEST} t"]),
        (
            {"t/test_a.py": BARE, "t/test_b.py": BARE, "u/test_c.py": BARE, "tox.ini": "[testenv]\ncommands = pytest"}
            | workflow({"run": "cd t && pytest"}),
            [f"tests: {PYTEST}"],
        ),
        ({"CMakeLists.txt": "project(a C)\nif(A_BUILD_TESTS)\n  enable_testing()\nendif()\n"}, [CTEST]),
        (
            {"Cargo.toml": "", "demo/Cargo.toml": "", "macros/Cargo.toml": "", "macros/src/lib.rs": "#[test]"},
            ["tests: cargo test", "tests: cargo test"],
        ),
        ({"test_a.py": BARE, ".github/workflows/ci.yml": "a: [", "tox.ini": "=\n["}, [f"tests: {PYTEST}"]),
        (
            {
                "tests/test_a.py": CLASSIC,
                "tox.ini": "[testenv]\r\nsetenv = DJANGO_SETTINGS_MODULE=t.s\r\ncommands = django-admin test {posargs}",
            },
            ["tests: DJANGO_SETTINGS_MODULE=${DJANGO_SETTINGS_MODULE:-t.s} python3 -m django test --noinput"],
        ),
        (
            {"api/pyproject.toml": "", "api/test_a.py": BARE, "api/scripts/test.sh": "mypy .\nMODE=dev pytest\n"},
            ["types: mypy .", f"tests: MODE=${{MODE:-dev}} {PYTEST}"],
        ),
        ({"manage.py": "", "app/tests.py": CLASSIC}, ["tests: python3 manage.py test --noinput"]),
        ({"test_a.py": CLASSIC, "runtests.py": "unittest.main()"}, ["tests: python3 runtests.py"]),
        (
            {".pre-commit-config.yaml": "repos:\n- hooks:\n  - id: ruff\n  - id: mypy\n"},
            ["lint: ruff check --no-fix ."],
        ),
        ({"test_a.py": BARE, "Makefile": "test:\n\tpytest\ntest: export A=1\nB = lint c:d\n"}, ["tests: make test"]),
        ({"CMakeLists.txt": CMAKE, "Makefile": "test: demo\n\t./demo\n"}, ["build: make test", CTEST]),
        ({"package.json": package({"test": "npm run style && tsc", "style": "xo"})}, ["lint: npm test"]),
        ({"package.json": package({"test": "node demo.js"})}, ["build: npm test"]),
        ({"package.json": package({"test": "xo && ava"})}, ["tests: npm test"]),
        (
            {
                "package.json": package({"typecheck": "tsc --noEmit", "build": "tsc -b && vite build"}, **TYPESCRIPT),
                "tsconfig.json": '{"files": [], "references": []}',
            },
            ["types: npx --no-install tsc -b"],
        ),
        ({"go.mod": ""} | workflow({"run": "go test -race -tags db ./..."}), ["tests: go test -tags db ./..."]),
        ({"ruff.toml": "", "mypy.ini": ""} | workflow({"run": "mypy ."}), ["types: mypy ."]),
        ({"ruff.toml": ""} | workflow({"run": "hatch run lint:all"}), ["lint: ruff check --no-fix ."]),
        ({"Cargo.toml": ""} | workflow({"run": "cargo test --all-features"}), ["tests: cargo test --all-features"]),
        ({"Gemfile": "", "Gemfile.lock": "", "spec/a_spec.rb": ""}, ["tests: bundle exec rspec"]),
        pytest.param(
            {"Gemfile": "", "Gemfile.lock": UNINSTALLED, "spec/a_spec.rb": ""},
            ["tests: rspec"],
            marks=pytest.mark.skipif(not shutil.which("ruby"), reason="there is no ruby"),
        ),
        (
            {"Gemfile": "", "Gemfile.lock": UNINSTALLED, ".bundle/config": "BUNDLE_PATH: gems", "spec/a_spec.rb": ""},
            ["tests: bundle exec rspec"],
        ),
        ({"package.json": FORMATTED}, ["lint: npm run lint", "lint: npm run tidy"]),
        ({"package.json": FORMATTED} | workflow({"run": "npm run all"}), ["lint: npm run lint", "lint: npm run tidy"]),
        ({"package.json": FORMATTED} | workflow({"run": "npm run lint"}), ["lint: npm run lint"]),
        ({"Rakefile": "Rake::TestTask.new(:unit)", "test/a_test.rb": ""}, ["tests: rake unit"]),
        ({"Gemfile": "", "bin/rails": "", "test/a_test.rb": ""}, ["tests: bin/rails test"]),
        ({"phpunit.xml.dist": "", "vendor/bin/phpunit": ""}, ["tests: vendor/bin/phpunit"]),
        ({"pom.xml": "", "core/pom.xml": ""}, ["tests: mvn --batch-mode --fail-at-end test"]),
        ({"settings.gradle.kts": "", "app/build.gradle.kts": ""}, ["tests: gradle test --continue"]),
    ],
)
def test_the_projects_own_commands_come_before_a_guess(tmp_path, files, checks):
    assert detected(tmp_path, files) == checks


def test_a_linter_runs_only_where_its_settings_are_and_unittest_needs_no_underscore(repo):
    workflow = "jobs:\n  ci:\n    steps:\n      - run: docker exec web python -m flake8 .\n"
    files = {"web/setup.cfg": "[flake8]\n", "web/tests/__init__.py": "", "web/tests/testapp.py": "import unittest\n"}
    repo.commit(files | {".github/workflows/ci.yml": workflow})

    assert [check.name for check in detect_checks(repo.root)] == ["flake8 (web)", "unittest (web)"]


def test_options_that_all_of_a_projects_commands_give_are_kept_though_the_rest_varies(repo):
    workflow = "jobs:\n  ci:\n    steps:\n      - run: flake8 --exclude=build --ignore=E501 .\n"
    tox = "[testenv:lint]\ncommands = flake8 --ignore=E501 app.py\n"
    repo.commit({".github/workflows/ci.yml": workflow, "tox.ini": tox, "app.py": ""})

    assert [check.command.partition("flake8 ")[2] for check in detect_checks(repo.root)] == ["--ignore=E501"]
