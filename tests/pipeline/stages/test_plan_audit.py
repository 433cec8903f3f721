import pytest

from forge_tui.gsd.plans.model import Artifact, KeyLink, MustHaves, PlannedTask
from forge_tui.journal.events import FileChange
from forge_tui.pipeline.review.plan_audit import unmet_must_haves, unplanned_files
from forge_tui.present.result import exit_code
from tests.support.forge import DONE, Forge, call, write
from tests.support.reviews import does, medium, rejects, submit, task, told

TEST = "grep -q hello hello.txt"
LOCKED = task(
    "Say hello",
    "hello.txt",
    "hello",
    verify=["sh tests/test_hello.sh"],
    locked_tests=[{"given": "a visitor", "when": "they arrive", "then": "they are greeted"}],
)
EXCUSE = submit(outcome="done", changed_tests=[{"test": "tests/test_hello.sh", "reason": "It was too strict."}])


@pytest.mark.parametrize(
    ("writes", "path", "is_stray"),
    [
        (["src/a.py"], "src/b.py", True),
        (["src"], "src2/b.py", True),
        (["src/a.py"], "tests/test_old.py", True),
        (["*.{ts,tsx}"], "a.js", True),
        (["src/*.py"], "src/deep/b.py", True),
        (["*.{ts, tsx}"], "src/a.tsx", False),
        ([], "anything.py", False),
        (["./src/"], "src/deep/b.py", False),
        (["src/**/*.{ts,tsx}"], "src/a.tsx", False),
        (["app/[id]/page.tsx"], "app/[id]/page.tsx", False),
        (["package.json"], "web/package-lock.json", False),
    ],
)
def test_what_is_outside_a_plan(writes, path, is_stray):
    assert unplanned_files(PlannedTask("A step", writes=writes), [FileChange(path)]) == [path] * is_stray


def test_must_haves_are_set_against_the_tree(repo):
    base = repo.commit({"old.py": "# TODO: later\n"})
    files = {"old.py": "# TODO: later\nimport index\n", "index.py": "password = 1\n", "cli.py": "x = []  # FIXME\n"}
    tree = repo.commit(files | {"slow.txt": "a" * 5000 + "!\n"})
    artifacts = [
        Artifact("gone.py"),
        Artifact("./old.py", stub_patterns=["TODO"]),
        Artifact("index.py", min_lines=2, stub_patterns=["pass", "(|", ""]),
        Artifact("cli.py", stub_patterns=["XXX|FIXME", "= []"]),
        Artifact("slow.txt", stub_patterns=["^(a+)+$"]),
    ]
    links = [KeyLink("old.py", "index.py"), KeyLink("cli.py", "index.py", "import"), KeyLink("cli.py", "/api/seeds")]

    assert unmet_must_haves(
        repo.handle.git, base, tree, PlannedTask("A", must_haves=MustHaves([], artifacts, links))
    ) == [
        "gone.py is missing.",
        "index.py has 1 line, and the plan expects at least 2.",
        "cli.py still has a stub: `XXX|FIXME`.",
        "cli.py still has a stub: `= []`.",
        "cli.py does not use index.py (import).",
    ]


async def test_straying_is_sent_back_once_and_then_pauses_and_a_stub_is_sent_back_too(repo):
    step = task("Say hello", "hello.txt", "hello")
    step["must_haves"]["artifacts"][0]["stub_patterns"] = ["TODO"]
    executor = [
        [write("README.md", "# Mine\n"), *does("hello.txt", "hello TODO")],
        [DONE],
        does("README.md", "# Sample"),
        does("hello.txt", "hello"),
    ]
    executor[0].insert(0, call("read_file", path="README.md"))
    forge = Forge(repo, medium(step, executor=executor))
    state = await forge.run(route="medium", ship="merge", approve="all")

    assert (state.cause, "README.md" in state.message) == ("scope_drift", True)
    assert exit_code(await forge.resume()) == 0
    assert (repo.read("hello.txt"), repo.read("README.md")) == ("hello\n", "# Sample\n")


async def test_locked_tests_are_seen_red_and_no_reason_unlocks_them_in_the_step_or_in_a_review_fix(repo):
    script = medium(
        LOCKED,
        **{
            "executor:Your task": [
                does("tests/test_hello.sh", "true"),
                does("tests/test_hello.sh", TEST),
                [write("tests/test_hello.sh", "true\n"), write("hello.txt", "hello\n"), *EXCUSE],
                does("tests/test_hello.sh", TEST),
            ],
            "reviewer:Earlier findings": [submit(verdict="approve")],
            "reviewer": [rejects("Too curt")],
            "executor:Done already": [
                [call("run_command", command="echo true > tests/test_hello.sh"), *EXCUSE],
                [call("run_command", command=f"echo '{TEST}' > tests/test_hello.sh"), DONE],
            ],
        },
    )
    state = await Forge(repo, script).run(route="medium", ship="merge", approve="all")

    step, fix = told(state, "executor")
    said = ("when they arrive", "prove nothing yet", "Now locked: tests/test_hello.sh", "These tests are locked")
    assert sorted(said, key=step.index) == list(said)
    assert "These tests are locked" in fix
    assert (exit_code(state), repo.read("tests/test_hello.sh")) == (0, f"{TEST}\n")


async def test_a_later_step_cannot_remove_a_locked_test(repo):
    later = task("Wave", "wave.txt", "wave", depends=["T01"])
    script = medium(
        LOCKED,
        later,
        **{
            "executor:T01: Say hello": [does("tests/test_hello.sh", TEST), does("hello.txt", "hello")],
            "executor": [[call("run_command", command="rm tests/test_hello.sh"), *does("wave.txt", "wave")]]
            + [EXCUSE] * 3,
        },
    )
    state = await Forge(repo, script).run(route="medium", approve="all")

    assert (state.cause, "T02: The locked tests in tests/test_hello.sh" in state.message) == (
        "verification_failed",
        True,
    )
