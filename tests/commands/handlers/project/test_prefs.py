import pytest

from forge_tui.base.errors import ForgeError
from forge_tui.commands.handlers.project.prefs import prefs, set_value
from forge_tui.prefs.load import load_prefs
from forge_tui.prefs.trust import grant_trust, untrusted_claims
from tests.support.gsd_stores import shown

FILE = ".gsd/forge-prefs.jsonc"


@pytest.mark.parametrize(
    ("key", "words", "value"),
    [
        ("budget.task_usd", "12.5", 12.5),
        ("worktree.setup", "true", "true"),
        ("worktree.setup", "[ -f x ] || make", "[ -f x ] || make"),
        ("verification.preference_commands", "pytest -q", ["pytest -q"]),
        ("verification.preference_commands", '["a", "b"]', ["a", "b"]),
        ("repair.budget", "null", None),
    ],
)
def test_a_value_is_read_as_it_was_meant_and_needs_no_trust(tmp_path, key, words, value):
    set_value(tmp_path, key, words)

    assert load_prefs(tmp_path, trusted=True).settings[key][1:] == (value, FILE)
    assert untrusted_claims(tmp_path) is None


def test_ones_own_edit_neither_asks_again_nor_trusts_the_rest(repo):
    repo.write({FILE: '{\n  // Ours\n  "worktree": {"setup": "make"},\n  "ids": 1\n}'})

    assert "still need your trust" in shown(set_value(repo.root, "budget.task_usd", "9"))
    assert [row["key"] for row in prefs(repo.root).data["untrusted"]] == ["worktree.setup", "budget.task_usd"]

    grant_trust(repo.root, untrusted_claims(repo.root))
    set_value(repo.root, "worktree.setup", "make all", "local")
    assert "sets it to 9.0" in shown(set_value(repo.root, "budget.task_usd", "20", "user"))

    page = " ".join(shown(prefs(repo.root / ".gsd")).split())
    assert 'worktree.setup "make all" .gsd/prefs.local.jsonc' in page
    assert "unused ids 1" in page and "Waiting" not in page
    assert "// Ours" in repo.read(FILE)


@pytest.mark.parametrize(
    ("text", "key", "words", "complaint"),
    [
        ("{}", "task_usd", "3", "Did you mean `budget.task_usd`"),
        ("{}", "permissions.approve", "maybe", "one of `all`, `ask`, `safe`"),
        ("{}", "permissions.allow", '["a", "b', "not a complete list"),
        ("{}", "review.mode", "off", "no effect here"),
        ("{\n\n!", "budget.task_usd", "3", "forge-prefs.jsonc:3"),
    ],
)
def test_a_refused_edit_changes_nothing(repo, text, key, words, complaint):
    repo.write({FILE: text})

    with pytest.raises(ForgeError, match=complaint):
        set_value(repo.root, key, words)
    assert repo.read(FILE) == text


def test_local_prefs_stay_out_of_git(repo):
    for _ in range(2):
        set_value(repo.root, "worktree.setup", "make", "local")

    assert (repo.git("status", "--porcelain"), repo.read(".git/info/exclude").count("prefs.local")) == ("", 1)
