import pytest

from forge_tui.journal.evidence import Check
from forge_tui.sandbox.backend import Sandbox
from tests.support.toolbox import ToolHarness, add_worktree

PRETEND = Sandbox("bubblewrap")  # These tests only judge commands; none is run.


@pytest.fixture
def work(repo):
    repo.commit({"sub/a.py": "x = 1\n", ".env.example": "KEY=\n"})
    folder = add_worktree(repo)
    (folder / ".env").write_text("KEY=value\n")
    (folder / "harmless").symlink_to(".env")
    (folder / "door").symlink_to(repo.root)
    return folder


def assert_all(desk, risk, commands):
    assert {command: desk.risk(command) for command in commands} == dict.fromkeys(commands, risk)


def test_chains_of_reading_commands_are_low_risk_even_with_no_sandbox(repo, work):
    commands = [
        "git status && cd sub && grep -n x a.py 2>/dev/null | head -5",
        'git -C sub log --oneline -3; echo "exit $?"',
        "sed -n '1,20p;/^def /,+3p' sub/a.py | sort | uniq -c",
        "find . -name '*.py' -not -path './.git/*' | wc -l",
        "cat <<'EOF'\n$(rm x) `rm y`\nEOF",
        "timeout 5 env LC_ALL=C bash -lc 'ls -la sub/*.py'",
        "[ -f .env ] && ls -l .env; cat .env.example; grep .env README.md",
        "git clean -nd; git stash list; git branch -a; git config user.name; command -v rm",
        "cd sub && ls 2>&1 | tail -1 && cat ../README.md",
    ]
    assert_all(ToolHarness(repo, work), "low", commands)


def test_a_denied_command_is_found_wherever_it_hides(repo, work):
    commands = [
        "git fetch && git clean -fd",
        "git -C . clean -fd",
        "git log $(git clean -fd)",
        'echo "`git clean -fd`"',
        "(cd sub; /usr/bin/git --no-pager clean -fd) &",
        "git 2>/dev/null clean -fd",
        "ls && git >/dev/null clean",
        "g'i't cl\\ean",
        "git cl\\\nean",
        "env -u X A=1 nice -n 5 timeout -s KILL 5 git clean",
        "ls | xargs -n 1 git clean",
        "find . -exec git clean {} +",
        "bash -ec 'eval \"git clean\"'",
        "f() { git clean; }; f",
        "f='git clean'; $f",
        "diff <(git clean) README.md",
        "cat <<EOF\n  $(git clean)\nEOF",
        "cat <<EOF\nsay `git clean`\nEOF",
        "echo ${x:-`git clean`}",
        "echo 'git clean' | sh",
        "git -c alias.x='!git clean' x; git clean",
        "git clean -fd; if",
        "echo #\\\n\\\ngit clean",
        "echo a\\\n#b | git clean",
        "echo ]\\\n$\ngit clean",
        "echo ==\ngit clean",
        "echo =~ a;git clean",
    ]
    assert_all(ToolHarness(repo, work, allow=["git *"], deny=["git clean"]), "refused", commands)


def test_an_allow_rule_covers_only_its_own_part(repo, work):
    desk = ToolHarness(repo, work, allow=["git *"])
    assert desk.risk("git fetch") == "low"
    assert_all(desk, "high", ["git log $(./deploy)", "git fetch && ./deploy", "git reset --hard"])


def test_an_allowed_network_command_cannot_carry_an_unknown_one_out_of_the_sandbox(repo, work):
    desk = ToolHarness(repo, work, allow=["git fetch *"], sandbox=PRETEND)
    assert (desk.risk("./deploy"), desk.risk("git fetch && ./deploy")) == ("medium", "high")


def test_what_cannot_be_parsed_asks_even_in_the_sandbox(repo, work):
    commands = [
        "echo 'open",
        "f=rm; $f x",
        "f='git reset --hard'; $f",
        "git $WHAT",
        "{rm,x}",
        "cat x | sh",
        "env -S 'rm x'",
        "(" * 500 + "ls" + ")" * 500,
    ]
    assert_all(ToolHarness(repo, work, sandbox=PRETEND), "high", commands)


def test_redirects_and_acting_flags_count_whatever_is_allowed(repo, work):
    desk = ToolHarness(repo, work, allow=["echo *", "find *"])
    writes = ["echo hi > notes.md", "echo hi &>> notes.md", "cat > n <<EOF\nx\nEOF", "sed -ni s/a/b/p README.md"]
    assert_all(desk, "medium", writes)
    acts = [
        "find . -delete",
        "find . -exec rm {} ;",
        "sort -o x README.md",
        "sed 'w x' README.md",
        "git diff --output=x",
    ]
    assert_all(desk, "high", [*acts, "uniq README.md x", "git -c core.pager=x log", "PATH=. ls", "./ls"])


def test_the_sandbox_takes_the_place_of_a_question_for_unknown_commands(repo, work):
    commands = [
        "python -c 'print(1)'",
        "./run.sh",
        "python - <<'EOF' 2>&1 | tail -5\nprint(1)\nEOF",
        "cat $FILE",
        'f="node cli.js"; $f --help',
        'for py in python3.11 python3.12; do "$py" -m pytest; done',
        "ls > /tmp/list",
        "git commit -am x",
        "cp README.md /tmp",
    ]
    assert_all(ToolHarness(repo, work, sandbox=PRETEND), "medium", commands)
    assert_all(ToolHarness(repo, work), "high", commands)


def test_deleting_installing_the_network_and_discarding_are_high_in_the_sandbox_too(repo, work):
    commands = [
        "rm README.md",
        "ls | xargs rm",
        "python3.11 -m pip -q install x",
        "npm --prefix sub i",
        "uv pip install x",
        "curl example.invalid",
        "git push",
        "git reset --har",
        "git checkout -- .",
        "git clean -fd -enode_modules",
        "git branch -D old",
    ]
    assert_all(ToolHarness(repo, work, sandbox=PRETEND), "high", commands)


def test_the_projects_checks_need_no_sandbox_even_when_narrowed(repo, work):
    desk = ToolHarness(repo, work, checks=[Check("tests", "python runtests.py"), Check("build", "make")])
    checks = [
        "python runtests.py -v sub/a.py",
        ".venv/bin/python -m pytest sub/a.py::t -q 2>&1 | tail",
        "npx jest a",
        "make",
    ]
    assert_all(desk, "medium", [*checks, "PYTHONPATH=src uv run pytest", "npm run test:unit -- a", "go test ./..."])
    assert_all(desk, "high", ["make deploy", "python other.py", "npm run deploy"])


def test_commands_cannot_reach_into_the_users_checkout(repo, work):
    commands = [
        f"cd {repo.root} && git commit -am x",
        f"git -C {repo.root} commit -am x",
        f"echo x > {repo.root}/README.md",
        f"python {repo.root}/sub/a.py",
        "cp README.md ../../project/",
        "(cd sub); echo x > ../../project/x",
        "echo x | tee door/README.md",
        "echo x >> ~/.profile",
    ]
    assert_all(ToolHarness(repo, work, approve="all"), "refused", commands)


def test_no_command_may_change_rights_or_records(repo, work):
    commands = [
        "echo x > .gsd/prefs.md",
        "cd .gsd && touch x",
        "sed -i s/a/b/ .git",
        f"cp README.md {repo.root}/.git/hooks/pre-commit",
        "echo 'rm *' >> $HOME/.config/forge-tui/rules",
        "git config core.hooksPath x",
        "git config --unset user.name",
        "forge-tui run x --approve all",
        "sudo ls",
    ]
    assert_all(ToolHarness(repo, work, approve="all", allow=["git *", "sudo *"]), "refused", commands)


def test_commands_cannot_name_a_secret_file(repo, work):
    commands = [
        "cat .env",
        "cat harmless",
        "cat .e*v",
        "wc < .env",
        "cd sub; cp ../.env x",
        ". ./.env",
        "git show @:.env",
    ]
    assert_all(ToolHarness(repo, work, approve="all", allow=["cat *"]), "refused", commands)
