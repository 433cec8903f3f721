import pytest

from forge_tui.ecosystems.affected import affected_checks
from forge_tui.ecosystems.audit import audit_checks
from forge_tui.journal.evidence import Check

FILES = {
    "core/package.json": '{\n"name": "@shop/money"}',
    "web/package.json": '{"dependencies": {"@shop/money": "*"}}',
    "site/a.js": "import '../web/a.js'",
    "api/pyproject.toml": "",
}
ALL = ["", "api", "core", "site", "web"]


@pytest.mark.parametrize(
    ("changed", "folders"),
    [(["api/a.py"], ["", "api"]), (["core/a.js"], ["", "core", "site", "web"]), (["api/a.py", "shared/a.json"], ALL)],
)
def test_only_the_packages_that_a_change_can_reach_are_checked(repo, changed, folders):
    repo.write(FILES)
    checks = [Check("tests", "run", folder=folder, origin="detected") for folder in ALL]
    assert [check.folder for check in affected_checks(checks, changed, repo.root)] == folders


def test_a_changed_manifest_is_audited_once_from_its_workspace_if_the_tool_is_installed(repo, tmp_path, monkeypatch):
    repo.write(FILES | {"pnpm-lock.yaml": ""})
    (tmp_path / "pnpm").touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    checks = audit_checks(["web/package.json", "pnpm-lock.yaml", "api/pyproject.toml"], repo.root)
    assert [(check.command, check.folder, check.kind) for check in checks] == [("pnpm audit", "", "audit")]
    assert audit_checks(["web/a.js"], repo.root) == []


def test_a_node_workspace_s_scripts_are_left_out_for_a_back_end_that_is_no_member(repo):
    repo.write({"package.json": '{"workspaces": ["web"]}', "web/package.json": "{}", "api/pyproject.toml": ""})
    node, python = (
        Check("npm test", "npm test", origin="detected"),
        Check("pytest", "pytest", folder="api", origin="detected"),
    )
    assert affected_checks([node, python], ["api/app.py"], repo.root) == [python]
    assert affected_checks([node, python], ["web/app.js"], repo.root) == [node, python]
