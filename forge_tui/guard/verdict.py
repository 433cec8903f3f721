"""Judging a turn that has changed files, and deciding who is told what."""

import asyncio
from collections.abc import Iterable

from forge_tui.base.display.styled_lines import plain_text
from forge_tui.base.git import Repo
from forge_tui.base.text import count, first_few, one_line
from forge_tui.base.threads import in_thread
from forge_tui.guard.agents import HOOK_SECONDS, NAME, HookCall, HookReply, fault_text, not_checked
from forge_tui.guard.terms_stamp import terms_stamp
from forge_tui.guard.turn import Turn
from forge_tui.guard.turn_journal import record_stop
from forge_tui.journal.evidence import WeakenedTest
from forge_tui.prove.prover import prove
from forge_tui.prove.report import ACCEPT_HINT, headline, report_lines
from forge_tui.prove.result import ProveResult
from forge_tui.prove.stopping import run_until_stopped
from forge_tui.prove.subject import Subject, since
from forge_tui.prove.terms import Terms

MOST_REPAIRS = 3  # With the one doubt, that is within the five loops that Cursor allows.
_TIME_LIMIT = HOOK_SECONDS - 30
_WIDTH = 120
_REPAIR = (
    "Fix the cause in the code. Only where the request itself changes what a test should expect, update that test and "
    "tell the user. A change to settings cannot pass the checks, since they were chosen when the turn began. They run "
    "again when you stop. If the user asked for just this, such as a test that fails, change nothing and say so."
)
_DOUBT = (
    "If the request calls for these changes, keep them, and tell the user what changed and why. If not, put them back "
    "and fix the code. Only the user can accept them, with `forge-tui prove --accept`. You are told this once."
)
_TERMS_CHANGED = "Prefs or acceptances were changed during the turn. They count from the next one."


def judge_turn(repo: Repo, turn: Turn, call: HookCall, files_stamp: str) -> tuple[HookReply, Turn]:
    """Returns the reply to a stop, and the turn as it then stands. The stop is recorded among past runs."""
    subject, result = None, None
    try:
        subject = since(repo, turn.base, "the start of the turn")
        if subject.files:
            result = run_until_stopped(_prove_in_time(repo, subject, turn))
    except TimeoutError:
        reply = not_checked(f"The checks took longer than {_TIME_LIMIT} seconds. Run `forge-tui prove`.")
    except KeyboardInterrupt:
        reply = not_checked("The guard was stopped. Run `forge-tui prove`.")
    except Exception as error:
        reply = not_checked(fault_text(error))
    else:
        reply, turn = _reply_to(result, turn, files_stamp) if result else (HookReply(), turn)
        if terms_stamp(repo) != turn.terms_stamp:
            reply = reply._replace(to_person=f"{reply.to_person or NAME + ':'}\n{_TERMS_CHANGED}")
    if turn.run_id or (subject and subject.files):
        turn = turn._replace(run_id=record_stop(repo, turn, call, subject, result, reply))
    return reply, turn


async def _prove_in_time(repo: Repo, subject: Subject, turn: Turn) -> ProveResult:
    """Judges the turn. A test that only the uncommitted edits before it had broken is judged against HEAD.

    To change the code in one turn and its tests in the next is to change an expectation, and not to weaken a test.
    """
    terms = Terms.decode(turn.terms)
    async with asyncio.timeout(_TIME_LIMIT):
        result = await prove(repo, subject, terms)
        weakened = _tests_of(test for test in result.evidence.weakened if test.blocks)
        if not weakened or turn.head in ("", turn.base) or any(verdict.blocks for verdict in result.evidence.checks):
            return result
        whole = await prove(repo, await in_thread(since, repo, turn.head, "HEAD"), terms)
        changed = _tests_of(test for test in whole.evidence.weakened if test.kind == "expectation")
        return whole if whole.verification != "failed" and weakened <= changed else result


def _tests_of(entries: Iterable[WeakenedTest]) -> set[str]:
    return {test for entry in entries for test in entry.tests or [entry.test]}


def _reply_to(result: ProveResult, turn: Turn, files_stamp: str) -> tuple[HookReply, Turn]:
    report = plain_text(report_lines(result, _WIDTH))
    if result.verification == "failed":
        is_unchanged = files_stamp == turn.failed_stamp  # The same report again would tell the agent nothing.
        if is_unchanged or turn.repairs >= MOST_REPAIRS:
            why = "since the agent changed nothing more" if is_unchanged else f"after {count(turn.repairs, 'repair')}"
            gave_up = f"{NAME}: GAVE UP {why}. THIS TURN'S WORK FAILS THE CHECKS."
            return HookReply(f"{gave_up}\n{report}", is_alarm=True), turn
        reply = HookReply(_headline(result), f"{NAME}: your change is not done.\n\n{report}\n\n{_REPAIR}")
        return reply, turn._replace(repairs=turn.repairs + 1, failed_stamp=files_stamp)
    notice = _notice(result)
    # Other doubts, such as old failures, are not the turn's doing.
    if result.evidence.awaiting and not turn.doubted_stamp:
        reply = HookReply(_headline(result), f"{NAME}: your change leaves a doubt.\n\n{report}\n\n{_DOUBT}")
        return reply, turn._replace(doubted_stamp=files_stamp, notice=notice)
    return HookReply(notice), turn


def _headline(result: ProveResult) -> str:
    return f"{NAME}: {plain_text([headline(result.evidence)])}"


def _notice(result: ProveResult) -> str:
    """Returns what the person is shown when the agent may stop."""
    report = result.evidence
    changed = [one_line(test.test) for test in report.awaiting]
    lines = [_headline(result), *report.doubts[1:], *report.notes]
    if changed:
        lines.append(f"Changed: {first_few(changed, 5)}")
    if result.can_accept:
        lines.append(ACCEPT_HINT)
    return "\n".join(one_line(line, 400) for line in lines)
