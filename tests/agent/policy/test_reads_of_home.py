from forge_tui.agent.policy.assessment import AssessmentRules, CommandAssessor
from forge_tui.agent.policy.path_boundary import PathBoundary
from forge_tui.agent.policy.rules import CommandRules, RuleTerms
from forge_tui.prefs.contracts import Contracts

SEARCHES = [
    *("grep -r x ~", "grep -r x ~/", "grep -r x $HOME", 'grep -r x "${HOME}"/code', "grep -r x ~/*", "grep -r x /"),
    *("grep -r x ..", "grep -r -e x ~", "grep -rex ~", "grep -r --regexp=x ~", "grep -r x -- ~", "grep -r x ~root"),
    *("rg x ~", "rg --files ~", "cd; grep -r x", "cd ~ && rg x", "env -C ~ grep -r x", "diff -r ~ .", "cp -r ~/code ."),
    *("find ~ -exec cat {} +", "ls -d ~/code/* | xargs cat", "git -C ~/code grep x", "git grep --no-index x ~"),
    *("git diff --no-index ~ .", "grep -r x link/", "grep -R x .", "rg -L x", "grep -r x ~/{code,none}"),
]


def test_with_no_sandbox_a_search_of_home_is_asked_about(repo, home):
    (home / "code").mkdir()
    (home / "code/notes").touch()
    (repo.root / "link").symlink_to(home)
    rules = CommandRules(Contracts().load("rules", RuleTerms).terms)
    ground_rules = AssessmentRules(
        rules, PathBoundary(repo.handle, repo.root, rules.terms, repo.root / ".git/scratch"), [], [], []
    )

    def asks(command):
        found = CommandAssessor(ground_rules, command, confined=False).assess(repo.root)
        return any(concern.risk == "high" for concern in found.concerns)

    assert [command for command in SEARCHES if not asks(command)] == []
    assert not asks("grep -r x .")
