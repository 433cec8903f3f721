"""Tasks from a repository's own commits: the message is the request, and the commit's tests are the judge."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from forge_tui.base.errors import ForgeError
from forge_tui.base.git import Repo, find_repo
from forge_tui.base.text import count, one_line
from forge_tui.base.threads import gather_all, in_thread
from forge_tui.ecosystems.roles import is_runner_config, is_test_material
from forge_tui.ecosystems.runners.detect import choose_checks
from forge_tui.ecosystems.runners.run import test_file
from forge_tui.evals.judging import TrialVerdict, listed
from forge_tui.evals.tasks import HistoryTask
from forge_tui.evals.trial_repo import copy_tree
from forge_tui.gate import CheckRunner, RunPurpose, open_runner
from forge_tui.git.worktree import head_commit
from forge_tui.journal.evidence import Check, CheckResult
from forge_tui.prefs.schema import Prefs

COMMITS_SEARCHED = 500
_MOST_FILES = 20
_FEWEST_WORDS = 3  # "wip" and "fix tests" are not requests.
_TRIES_PER_TASK = 5
_MOST_CAUSE = 300
_PROSE = re.compile(r"\.(?:md|rst|txt|adoc)$|^docs?/", re.IGNORECASE)


async def find_tasks(repo: Repo, prefs: Prefs, limit: int, say: Callable[[str], None]) -> list[HistoryTask]:
    """Newest first. No model is called, and nothing is written to the repository."""
    head = await in_thread(head_commit, repo)
    checks = [
        check for check in await in_thread(choose_checks, repo.root, repo.root, [], prefs) if check.kind == "tests"
    ]
    if not checks:
        raise ForgeError("No test command was found here.", "Name one in `verification.preference_commands`.")
    log = await in_thread(repo.git.text, "rev-list", "--min-parents=1", "--max-parents=1", f"-{COMMITS_SEARCHED}", head)
    tasks: list[HistoryTask] = []
    tried = 0
    async with open_runner(repo, prefs, own_code=True) as runner:
        examiner = _CommitExaminer(repo, runner, checks)
        for commit in log.split():
            if len(tasks) == limit or tried == limit * _TRIES_PER_TASK:
                break
            if candidate := await in_thread(examiner.candidate, commit):
                tried += 1
                task = await examiner.validate_candidate(*candidate)
                tasks += [task] if task else []
                found = f"{count(len(task.to_fix), 'test')} went from red to green" if task else examiner.why_no_task()
                say(f"{commit[:10]} {one_line(candidate[0].request, 60)}: {found}")
    if not tasks:
        raise ForgeError(
            f"No test went from red to green in the last {count(len(log.split()), 'commit')}.",
            "A commit must change code and tests, and its tests must run with what is installed now.",
        )
    return tasks


async def judge_tree(task: HistoryTask, prefs: Prefs, worked_in: Repo, tree: str) -> TrialVerdict:
    repo = await in_thread(find_repo, Path(task.root))
    async with open_runner(repo, prefs) as runner:
        examiner = _CommitExaminer(repo, runner, task.checks)
        await in_thread(lambda: copy_tree(tree, worked_in.git, runner.trees.git))
        passed = await examiner.passing(tree, task.commit) or set()
        if passed.issuperset(task.to_fix) and not passed.issuperset(task.to_keep):  # It may be a flaky test.
            passed |= await examiner.passing(tree, task.commit) or set()
        changed = await in_thread(examiner.trees.edits, f"{task.commit}^", task.commit)
    wanted = [*task.to_fix, *task.to_keep]
    failing = [test for test in wanted if test not in passed]
    return TrialVerdict(
        len(wanted) - len(failing),
        len(wanted),
        listed("Failing", failing),
        advanced=not passed.isdisjoint(task.to_fix),
        unchecked=any(test not in passed and test_file(test) not in changed for test in task.to_keep),
    )


class _CommitExaminer:
    def __init__(self, repo: Repo, runner: CheckRunner, checks: list[Check]) -> None:
        self.trees = runner.trees
        self._repo, self._runner, self._checks = repo, runner, checks
        self._last: list[CheckResult] = []

    def why_no_task(self) -> str:
        """Returns why the last candidate is no task. If none of its tests passed, that is what stopped them."""
        if any(result.outcome == "passed" or "passed" in (result.tests or {}).values() for result in self._last):
            return "no test turned green"
        result = self._last[0]
        cause = result.reason or next(iter(result.errors.values()), "") or result.output.strip()[-_MOST_CAUSE:]
        return f"no test passed under `{result.check.command}`: {one_line(cause, _MOST_CAUSE)}"

    def candidate(self, commit: str) -> tuple[HistoryTask, list[str]] | None:
        """A task whose tests are still to be found, and the test files that the commit wrote. Blocks."""
        edits = self.trees.edits(self.trees.code_of(f"{commit}^"), self.trees.code_of(commit))
        tests = [path for path, edit in edits.items() if edit.new and is_test_material(path)]
        code = [path for path in edits if not _is_judging_file(path) and not _PROSE.search(path)]
        if not tests or not code or len(edits) > _MOST_FILES:
            return None
        shown = self._repo.git.text("show", "-s", "--no-show-signature", "--format=%B%x00%(trailers)", commit)
        message, _, trailers = shown.partition("\0")
        request = message.strip().removesuffix(trailers.strip()).strip()
        if len(request.split()) < _FEWEST_WORDS:
            return None
        existing = [path for path in code if edits[path].old]
        return HistoryTask(commit[:10], request, str(self._repo.root), commit, self._checks, existing, [], []), tests

    async def validate_candidate(self, task: HistoryTask, tests: list[str]) -> HistoryTask | None:
        """Most commits fall at the cheap runs of their own test files. What turned green must then pass again."""
        green = await self.passing(task.commit, task.commit, tests)
        red = await self.passing(f"{task.commit}^", task.commit, tests) if green else None
        if not green or red is None or green <= red:
            return None
        whole = await self.passing(task.commit, task.commit) or set()
        task.to_fix = sorted(whole & (green - red))
        task.to_keep = sorted(whole - (green - red))
        return task if task.to_fix else None

    async def passing(self, code: str, commit: str, only: Sequence[str] = ()) -> set[str] | None:
        """Those of `commit`'s tests that pass on `code`, or None if none could run. A silent runner is one test."""
        tree = await in_thread(self._with_tests_of, commit, code)
        runs = (self._runner.run(check, tree, commit, RunPurpose.GATE, only=only, fresh=True) for check in self._checks)
        self._last = results = await gather_all(runs)
        if not any(result.ran for result in results):
            return None
        silent = {result.check.name for result in results if not result.tests and result.outcome == "passed"}
        return silent | {test for ran in results for test, status in (ran.tests or {}).items() if status == "passed"}

    def _with_tests_of(self, commit: str, code: str) -> str:
        tree = self.trees.code_of(code)
        edits = self.trees.edits(tree, self.trees.code_of(commit))
        return self.trees.overlay(tree, {path: edit.new for path, edit in edits.items() if _is_judging_file(path)})


def _is_judging_file(path: str) -> bool:
    return is_test_material(path) or is_runner_config(path)
