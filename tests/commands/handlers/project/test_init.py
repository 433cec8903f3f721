from forge_tui.commands.handlers.project.init import init
from forge_tui.prefs.load import load_prefs
from forge_tui.prefs.trust import untrusted_claims
from tests.support.gsd_folders import GSD2, contents

MAKEFILE = {"Makefile": "test:\n\t./check.sh\n", "src/a.c": ""}


def test_init_sets_a_project_up_and_its_checks_need_no_further_trust(repo):
    repo.commit(MAKEFILE)

    init(repo.root / "src", "A bike workshop")

    assert "A bike workshop" in repo.read(".gsd/PROJECT.md")
    assert "make test" in repo.read("AGENTS.md")
    assert load_prefs(repo.root, trusted=True).prefs.verification.preference_commands == ["make test"]
    assert untrusted_claims(repo.root) is None
    ignored = [".gsd/LEDGER.md", ".gsd/DECISIONS.md", ".gsd/AUTO-MEMORY.md", ".gsd/prefs.local.jsonc"]
    assert repo.git("check-ignore", *ignored).split() == ignored


def test_init_overwrites_nothing_and_trusts_nothing_that_it_did_not_write(repo):
    theirs = '{"verification": {"preference_commands": ["./theirs.sh"]}}'
    repo.commit(MAKEFILE | {"agents.md": "Mine", ".gsd/PROJECT.md": "Mine", ".gsd/claude-agent-prefs.jsonc": theirs})

    report = init(repo.root, "Other words")
    once = contents(repo.root)
    init(repo.root)

    assert report.data["kept"] == [".gsd/PROJECT.md", "AGENTS.md"]
    assert repo.git("diff") == ""
    assert contents(repo.root) == once
    assert "./theirs.sh" in untrusted_claims(repo.root).items[0]


def test_gsd2s_only_copy_of_its_decisions_is_not_ignored(repo):
    repo.commit(GSD2)
    init(repo.root)
    repo.write({".gsd/DECISIONS.md": "- Use SQLite\n"})
    assert ".gsd/DECISIONS.md" in repo.git("status", "--porcelain")
