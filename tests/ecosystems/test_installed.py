"""What a change declares, set against what is installed."""

import json

import pytest

from forge_tui.ecosystems.dependencies import Installation
from forge_tui.ecosystems.environment.manifests import plan_install
from forge_tui.ecosystems.languages.node.installed import satisfies

INSTALLED = {
    "node_modules/@a/b/package.json": '{"version": "1.2.0"}',
    "site/a_b-1.2.0.dist-info/METADATA": "Name: a-b\nVersion: 1.2.0\n",
    "vendor/composer/installed.json": '{"packages": [{"name": "a/b", "version": "1.2.0"}]}',
}
DECLARATIONS = {
    "package.json": json.dumps({"dependencies": {"@a/b": "^V"}}),
    "package-lock.json": json.dumps({"packages": {"node_modules/@a/b": {"version": "V"}}}),
    "yarn.lock": '"@a/b@^1":\n  version "V"\n',
    "pnpm-lock.yaml": "packages:\n  '@a/b@V':\n",
    "requirements.txt": "A.b==V \\\n  --hash=sha256:00\n",
    "uv.lock": '[[package]]\nname = "a-b"\nversion = "V"\n',
    "composer.lock": json.dumps({"packages": [{"name": "a/b", "version": "V"}]}),
}


@pytest.mark.parametrize(("version", "unmet"), [("1.2.0", 0), ("1.3.0", len(DECLARATIONS))])
def test_a_version_is_unmet_unless_it_is_the_installed_one(repo, version, unmet):
    repo.commit({"README": ""})
    repo.commit({name: text.replace("V", version) for name, text in DECLARATIONS.items()})
    repo.write(INSTALLED)
    installed = Installation(repo.root, "3.11.0", [str(repo.root / "site")])

    found = plan_install(repo.handle.git, "HEAD~", "HEAD").unmet_in(lambda _path: installed)

    assert [(one.installed, one.is_optional) for one in found] == [("1.2.0", False)] * unmet


def test_npm_ranges():
    inside = ["", "*", "0.x", "^0.2.1", "~0.2", ">=0.1 <1", "<=0.2", "1 || 0.2.5", "0.1.0 - 0.3"]
    outside = ["^0.1.0", "~0.2.6", ">0.2", "0.2.4", "latest", "github:a/b#1"]
    assert [wanted for wanted in inside + outside if satisfies("0.2.5", wanted)] == inside


def test_what_a_version_cannot_settle_is_still_offered_for_install(repo):
    repo.commit({"README": ""})
    repo.commit({"requirements.txt": "a-b[fast]\n", "package.json": '{"dependencies": {"c": "1"}}'})
    repo.write(INSTALLED | {".pnp.cjs": ""})
    installed = Installation(repo.root, "3.11.0", [str(repo.root / "site")])

    found = plan_install(repo.handle.git, "HEAD~", "HEAD").unmet_in(lambda _path: installed)

    assert [(one.wanted, one.is_optional) for one in found] == [("c@1", True), ("a-b[fast]", True)]
