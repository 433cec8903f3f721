import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from forge_tui.ecosystems.environment.manifests import plan_install

EXTRA = '[project]\nname = "shop"\n[project.optional-dependencies]\ntest = ["x", "shop[cli]"]\n'
MAVEN = "mvn --batch-mode dependency:resolve"
NODE = '{"dependencies": {"x": "1"}}'


def command_for(repo, before, after):
    plan = plan_install(repo.handle.git, repo.commit(before), repo.commit(after))
    return plan.command if plan else ""


@pytest.mark.parametrize(
    ("before", "after", "command"),
    [
        ({}, {"pyproject.toml": EXTRA}, "pip install x"),
        ({"uv.lock": ""}, {"pyproject.toml": EXTRA}, "uv sync --inexact --extra=test"),
        ({}, {"pyproject.toml": '[tool.poetry.dependencies]\nx = "^1"'}, "poetry install"),
        ({}, {"pyproject.toml": '[project]\ndependencies = ["x; $(y)", "--pre"]'}, "pip install 'x; $(y)'"),
        ({}, {"setup.py": "setup(install_requires=['x>1'])"}, "pip install 'x>1'"),
        ({}, {"setup.cfg": "[options]\ninstall_requires =\n  x"}, "pip install x"),
        ({}, {"requirements/dev.txt": "x"}, "pip install -r ./requirements/dev.txt"),
        ({"pnpm-lock.yaml": ""}, {"packages/a/package.json": NODE}, "pnpm install --no-frozen-lockfile"),
        ({}, {"my app/package.json": NODE}, "(cd './my app' && npm install)"),
        (
            {},
            {"Cargo.toml": '[target.a.dependencies]\nx = "1"', "go.mod": "require x v1"},
            "cargo fetch && go mod download",
        ),
        ({"Gemfile": "gem 'a'"}, {"Gemfile": 'gem "a" # Why.\ngem "x", "~> 1"'}, "bundle install"),
        ({"composer.lock": ""}, {"composer.json": '{"require": {"php": "8", "a/x": "1"}}'}, "composer update a/x"),
        ({}, {"pom.xml": "<project><dependency><version>1</version></dependency></project>"}, MAVEN),
        ({"pyproject.toml": EXTRA}, {"pyproject.toml": EXTRA + "[tool.ruff]\n"}, ""),
        ({"package.json": NODE}, {"package.json": '{"scripts": {}, ' + NODE[1:]}, ""),
        ({"requirements.txt": "x\ny\n"}, {"requirements.txt": "\ufeff# why\r\nx\r\n\r\n"}, ""),
        ({}, {"tests/fixtures/package.json": NODE}, ""),
    ],
)
def test_only_a_new_dependency_needs_an_install(repo, before, after, command):
    assert command_for(repo, before, after) == command


@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text(max_size=30) | st.sampled_from(["[]", "project = 1", '{"dependencies": 1}', "[options"]))
def test_a_manifest_that_makes_no_sense_declares_nothing(repo, text):
    names = ("package.json", "pyproject.toml", "setup.py", "setup.cfg", "Cargo.toml", "composer.json", "pom.xml")
    assert command_for(repo, {}, dict.fromkeys(names, text)) == ""
