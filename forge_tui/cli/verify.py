"""`forge-tui verify`: a shipped commit's recorded checks, run again in a clean checkout."""

import asyncio
import re
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec import structs

from forge_tui.base.display.styled_lines import Line, Span, Tone, paragraph
from forge_tui.base.errors import ForgeError
from forge_tui.base.git import Repo, find_repo
from forge_tui.base.redaction.redactor import redactor_of
from forge_tui.base.redaction.secret_names import HIDDEN, is_redacted
from forge_tui.base.text import escape_controls, head_and_tail, one_line
from forge_tui.base.threads import gather_all, in_thread
from forge_tui.commands.spec import CommandReport
from forge_tui.gate import CheckRunner, RunPurpose, open_runner
from forge_tui.gate.baseline import Baseline, Baselines
from forge_tui.gate.change import Change
from forge_tui.gate.comparison import Comparison
from forge_tui.gate.hidden import look_past_old_failures, with_hidden_files
from forge_tui.gate.known_failures import known_failures
from forge_tui.gate.report import is_optional_and_absent, known_among
from forge_tui.gate.variants import VariantRuns
from forge_tui.git.trailers import CommitEvidence, read_evidence
from forge_tui.journal.evidence import Check, CheckResult, CheckVerdict
from forge_tui.journal.redaction import read_exact_state, redacted
from forge_tui.journal.store import RunStore
from forge_tui.prefs.schema import Prefs
from forge_tui.prefs.trust import prefs_in_force

Standing = Literal["passed", "failed", "inherited", "known", "did not run", "missing"]
_TONES: dict[Standing, Tone] = {"passed": "good", "failed": "bad", "inherited": "warn", "did not run": "warn"}

_REDACTED = "This check was redacted when it was recorded, because it held a secret. Run it yourself with the value."


class _Rerun(NamedTuple):
    tree: str
    verdicts: list[CheckVerdict]
    doubts: list[str]


def verify(folder: Path, commit: str | None, trust: bool) -> CommandReport:
    """Exit code 0 if every check passes on the recorded tree, 1 if one fails, and 4 for anything in between."""
    repo, name = find_repo(folder), commit or "HEAD"
    commit = repo.git.resolve(f"{name}^{{commit}}")
    if not commit:
        raise ForgeError(f"`{one_line(name)}` is not a commit of this repository.", "Pick one from `git log`.")
    evidence = read_evidence(repo.git.message_of(commit))
    # A milestone ends with a commit of records alone, which has the code of the one before.
    while not evidence and repo.git.succeeds("diff-tree", "-r", "--quiet", f"{commit}^", commit, "--", ":!.gsd"):
        commit = repo.git.resolve(f"{commit}^")
        evidence = read_evidence(repo.git.message_of(commit))
    if not evidence:
        raise ForgeError(
            f"Commit {commit[:10]} records no checks: it has no forge-tui trailers.",
            "Find one that does with `git log --grep=^Forge-Run:`.",
        )
    own_checks = _as_shipped_here(repo, commit, evidence)
    if evidence.checks and not trust and own_checks is None:
        commands = "".join(f"\n  {escape_controls(check.command)}" for check in evidence.checks)
        raise ForgeError(
            f"Commit {commit[:10]} was not shipped from this repository, and its message asks to run:{commands}\n",
            "If you trust these commands, add --trust.",
        )
    prefs = prefs_in_force(repo.root, trust=trust).require_sound().prefs
    rerun = asyncio.run(_run_again(repo, prefs, commit, evidence._replace(checks=own_checks or evidence.checks)))
    redactor = redactor_of(repo.root)
    shown = _Rerun(rerun.tree, redacted(rerun.verdicts, redactor), list(map(redactor.hide, rerun.doubts)))
    return _report(commit, evidence, shown)


def _as_shipped_here(repo: Repo, commit: str, evidence: CommitEvidence) -> list[Check] | None:
    """Returns the commit's checks with their secrets put back, or None if no run of this repository made it."""
    store = RunStore(repo)
    if evidence.run_id not in store.ids():
        return None
    task = read_exact_state(store.folder / evidence.run_id).tasks.get(evidence.task_id)
    if not task or commit not in [record.commit for record in (task.committed, task.shipped) if record]:
        return None
    checks = [next((own for own in task.checks if _is_recorded_as(own, check)), check) for check in evidence.checks]
    if not set(checks) <= set(task.checks):
        return None
    pairs = zip(checks, evidence.checks, strict=True)
    return [structs.replace(own, is_missing=recorded.is_missing) for own, recorded in pairs]


def _is_recorded_as(own: Check, recorded: Check) -> bool:
    pattern = ".+".join(map(re.escape, recorded.command.split(HIDDEN)))
    return own.folder == recorded.folder and own.name == recorded.name and bool(re.fullmatch(pattern, own.command))


async def _run_again(repo: Repo, prefs: Prefs, commit: str, evidence: CommitEvidence) -> _Rerun:
    parent = await in_thread(repo.git.resolve, f"{commit}^") or commit
    is_merged = await in_thread(repo.git.succeeds, "merge-base", "--is-ancestor", commit, "HEAD")
    async with open_runner(repo, prefs, own_code=is_merged) as runner:
        change = await in_thread(Change, runner.trees, parent, commit, evidence.checks)
        judged = await gather_all(_judge(runner, change, check) for check in evidence.checks)
    verdicts = [verdict for verdict, _ in judged]
    accepted = await in_thread(known_failures, repo, prefs)
    for verdict in verdicts:
        verdict.known = known_among(verdict, accepted)
    return _Rerun(change.tree, verdicts, [doubt for _, doubts in judged for doubt in doubts])


async def _judge(runner: CheckRunner, change: Change, check: Check) -> tuple[CheckVerdict, list[str]]:
    """Runs the check afresh, and on the parent too if that is needed to tell whose fault a failure is.

    Returns the verdict, and doubts about what an old failure kept from running.
    """
    if is_redacted(check.command):
        return CheckVerdict(check, "refused", reason=_REDACTED), []
    now = await runner.run(check, change.tree, change.parent, RunPurpose.GATE, fresh=True)
    before = Baseline(CheckResult(check, "passed"))
    if change.edits and (now.outcome == "failed" or now.rewrote):
        before = await Baselines(runner, change.parent).whole(check)
        earlier, now = await with_hidden_files(runner, change, before.result, now)
        before = before._replace(result=earlier)
    comparison = await in_thread(Comparison, change, before.result, now, before.not_run)
    verdict = await in_thread(comparison.verdict)
    return verdict, await look_past_old_failures(VariantRuns(runner, comparison, ()), verdict)


def _standing(verdict: CheckVerdict) -> Standing:
    if verdict.blocks:
        return "failed"
    if verdict.outcome == "passed":
        return "passed"
    if verdict.check.is_missing and is_optional_and_absent(verdict):  # One that ran in the gate has to run again.
        return "missing"
    if verdict.outcome != "failed" or verdict.not_run:
        return "did not run"
    return "known" if verdict.known and verdict.known == verdict.inherited else "inherited"


def _report(commit: str, evidence: CommitEvidence, rerun: _Rerun) -> CommandReport:
    standings = [_standing(verdict) for verdict in rerun.verdicts]
    doubts = {
        "The commit records no checks.": not standings,
        "The commit's files are not those that were gated: it was amended or rebased.": rerun.tree != evidence.tree,
        "Some failures remain, and the parent commit has the same ones.": "inherited" in standings,
        "A check could not run.": "did not run" in standings or set(standings) == {"missing"},
    }
    notes = [note for note, holds in doubts.items() if holds] + rerun.doubts
    if "failed" in standings:
        exit_code, heading = 1, Span("✗ The recorded checks fail", "bad")
    elif notes:
        only_old = len(notes) == 1 and "inherited" in standings
        exit_code, heading = 4, Span("! Only older failures remain" if only_old else "! Not fully verified", "warn")
    else:
        exit_code, heading = 0, Span("✓ The recorded checks pass", "good")
    lines = [[heading, Span(f" on {commit[:10]}, shipped as {one_line(evidence.result) or 'unknown'}", "muted")]]
    lines += [line for verdict in rerun.verdicts for line in _verdict_lines(verdict)]
    data = {
        "commit": commit,
        "run_id": evidence.run_id,
        "passed": exit_code == 0,
        "tree_matches": rerun.tree == evidence.tree,
        "checks": [
            {"command": verdict.check.command, "result": standing, "failures": verdict.new_failures + verdict.inherited}
            for verdict, standing in zip(rerun.verdicts, standings, strict=True)
        ],
        "notes": notes,
    }
    return CommandReport(lines + paragraph("\n".join(notes), "warn"), data, exit_code)


def _verdict_lines(verdict: CheckVerdict) -> list[Line]:
    standing = _standing(verdict)
    lines = [[Span(f"  {standing:<12}", _TONES.get(standing, "muted")), Span(one_line(verdict.check.command))]]
    reason = "It fails in the sandbox. Set FORGE_TUI_SANDBOX=off to run it outside."
    lines += paragraph(reason if verdict.outcome == "sandboxed" else verdict.reason, "warn", "    ")
    if lacks := sorted(set(verdict.not_run.values())):
        lines += paragraph(one_line(f"The sandbox withholds {', '.join(lacks)}.", 400), "warn", "    ")
    if standing == "failed":
        lines += paragraph(head_and_tail(verdict.output, 2000), "muted", "    ")
    return lines
