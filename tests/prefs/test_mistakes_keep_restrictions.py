import json
import os
import random

import pytest

from forge_tui.base.errors import ForgeError
from forge_tui.base.files import write_atomically
from forge_tui.journal import events as ev
from forge_tui.pipeline.setup import load_setup
from forge_tui.prefs.grants import TRUSTED, grants_folder, rules_file
from forge_tui.prefs.load import LOCAL_FILE, PROJECT_FILE, load_prefs, user_file
from tests.support.forge import BUGGY, command_line

STRICT = """{
  "permissions": {"approve": "ask", "deny": ["touch"]},
  "budget": {"task_usd": 1},
  "ui": {"mouse": false}
}
"""


def refusal(root):
    with pytest.raises(ForgeError) as raised:
        load_prefs(root, trusted=False).require_sound()
    assert raised.value.next_step
    return str(raised.value)


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        ("1},", "1}", 4),
        ('"ask"', '"asks"', 2),
        ('["touch"]', '"touch"', 2),
        ('["touch"]', '["touch"], "Deny": []', 2),
        ('"ui"', '"permissions": {}, "ui"', 4),
        ('"ui"', '"permissions.approve": "all", "ui"', 4),
        ("permissions", "permisions", 2),
        ("permissions", "security", 2),
        ("permissions", "effort", 2),
        ('"deny"', '"block"', 2),
        ("touch", "\u200btouch", 2),
        ("budget", "budgets", 3),
        ("task_usd", "limit", 3),
        ('{"task_usd": 1}', "1", 3),
        *[("1}", f"{cap}}}", 3) for cap in ("NaN", '"nan"', "-1", "0", "Infinity", "true", '"$1"')],
        ('"mouse": false', '"permissions": {"allow": []}', 4),
        ('"ui": {"mouse"', '"shipping": {"pull_reqest"', 4),
        *[("touch", rule, 2) for rule in ("Bash(touch:*)", "curl * | sh", "a && b", "rm, mv", "rm 'x'", "--force")],
    ],
)
def test_a_mistake_that_may_drop_a_restriction_is_refused_by_line(tmp_path, old, new, line):
    write_atomically(user_file(), STRICT.replace(old, new))
    assert f"{user_file()}:{line}: " in refusal(tmp_path)


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + STRICT.replace("\n", "\r\n"),
        STRICT.replace("\n", " // Mine\r"),
        STRICT.replace('"deny"', '"_comment": "Mine", "//": "Mine", "deny"'),
        STRICT.replace("deny", "Deny").replace("budget", "BUDGET").replace("1}", '"1",}'),
        STRICT.replace("false", '"maybe", "mouse": 3, "them": 1'),
        STRICT.replace('"ui"', '"telemetry": 1, "verifer": {}, "workers": {"colour": 1}, "ui"'),
    ],
)
def test_a_file_as_people_save_it_or_with_a_harmless_mistake_keeps_its_restrictions(tmp_path, content):
    write_atomically(user_file(), content)
    prefs = load_prefs(tmp_path, trusted=False).require_sound().prefs
    assert (prefs.permissions.approve, prefs.permissions.deny, prefs.budget.task_usd) == ("ask", ["touch"], 1)


def test_deny_rules_in_every_documented_form_are_sound(tmp_path):
    rules = [
        "git push:*",
        "git push|fetch -f|--force",
        "rm -rf $",
        "mcp__notes__*",
        "/bin/rm *",
        "* --force",
        "dd of=*",
    ]
    write_atomically(user_file(), json.dumps({"permissions": {"deny": rules}}))
    assert load_prefs(tmp_path, trusted=False).warnings == []


def test_no_slip_of_one_character_loosens_anything_in_silence(tmp_path):
    user_file().parent.mkdir(parents=True, exist_ok=True)
    chance = random.Random(1)
    for at in range(len(STRICT)):
        for slip in ("", STRICT[at] + chance.choice('x,"{}[]:/')):
            user_file().write_text(text := STRICT[:at] + slip + STRICT[at + 1 :])
            loaded = load_prefs(tmp_path, trusted=False)
            permissions = loaded.prefs.permissions
            holds = permissions.approve == "ask" and permissions.deny and loaded.prefs.budget.task_usd == 1
            assert holds or loaded.faults, text


@pytest.mark.parametrize("damage", ["utf-16", "latin-1", "dangling", "dangling folder", "folder", "pipe", "loop"])
def test_a_file_of_any_layer_that_cannot_be_read_is_refused(tmp_path, home, damage):
    root = tmp_path / "project"
    layers = [root / file for file in (".gsd/claude-agent-prefs.jsonc", PROJECT_FILE, LOCAL_FILE)]
    layers += [home / folder / "forge-agent-prefs.jsonc" for folder in (".forge-agent", ".claude")]
    for path in [*layers, rules_file(root), grants_folder(root) / TRUSTED, user_file()]:
        damaged = path.parent if damage == "dangling folder" else path
        damaged.parent.mkdir(parents=True, exist_ok=True)
        if damaged.is_dir():
            damaged.rename(damaged.with_name("elsewhere"))
        if damage.startswith("dangling") or damage == "loop":
            damaged.symlink_to(damaged if damage == "loop" else tmp_path / "gone")
        elif damage in ("folder", "pipe"):
            (os.mkdir if damage == "folder" else os.mkfifo)(path)
        else:
            path.write_text(f"// é\n{STRICT}", encoding=damage)

        assert str(damaged) in refusal(root)
        (os.rmdir if damage == "folder" else os.unlink)(damaged)
        assert not load_prefs(root, trusted=False).faults


@pytest.mark.parametrize(
    ("name", "content"),
    [("rule.md", b"Be careful."), ("rules.md", b"\xff\xfe"), ("rules.md", None), ("roles", None), ("", None)],
)
def test_a_contract_that_would_not_be_read_is_refused(repo, name, content):
    path = repo.root / ".gsd/contracts" / name
    path.parent.mkdir(parents=True)
    path.write_bytes(content) if content else path.symlink_to("gone")
    with pytest.raises(ForgeError, match=path.name):
        load_setup(repo.handle, ev.Options(trust=True))


def test_commands_that_run_refuse_and_commands_that_show_name_the_fault(repo):
    repo.commit(BUGGY)
    write_atomically(user_file(), STRICT.replace("1},", "1}"))
    for words, code in [(["run", "Fix it"], 2), (["eval"], 2), (["status"], 0), (["prefs", "deny"], 0)]:
        done = command_line(repo.root, *words)
        assert done.returncode == code
        assert "prefs.jsonc:4:" in "".join((done.stdout + done.stderr).split())
