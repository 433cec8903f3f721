"""Sidecars: the user's own CLIs. One run of a CLI stands in for one reply, and its result becomes a `submit`.

So the history stays one that any engine can take over, and the loop, the gate and the audit see no difference.
"""

import os
import re
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from pkgutil import resolve_name

import msgspec

from forge_tui.agent.limits import LoopTerms, check_budget, usd_left
from forge_tui.agent.policy import Policy
from forge_tui.agent.policy.boundary import Refusal
from forge_tui.agent.policy.redaction import Redactor
from forge_tui.agent.roles import Role
from forge_tui.agent.sidecar.cli import Assignment, Cli, result_in
from forge_tui.agent.sidecar.process import Exit, run_process
from forge_tui.agent.sidecar.prompt import write_prompt
from forge_tui.agent.sidecar.relay import Relay
from forge_tui.agent.tools.arguments import read_arguments
from forge_tui.base.environ import sidecar_environment
from forge_tui.base.errors import ForgeError, Pause
from forge_tui.base.git import Repo
from forge_tui.base.text import one_line
from forge_tui.base.threads import in_thread
from forge_tui.models import Unavailable
from forge_tui.models.members import Member
from forge_tui.models.readiness import how_to_log_in, obstacle
from forge_tui.prefs.allowed import saved_rules
from forge_tui.prefs.contracts import Contracts
from forge_tui.prefs.schema import Prefs
from forge_tui.runs import events as ev
from forge_tui.runs.live import LiveRun
from forge_tui.runs.state import Task, Unit
from forge_tui.workspace.custody import Custody, Look
from forge_tui.workspace.shell import Access

_NEEDS_LOGIN = re.compile(r"log ?in|logged|sign.?in|unauthori[sz]ed|authenticat|\b401\b", re.IGNORECASE)


class SidecarFailed(Unavailable):
    """It ran, and whatever it left has been put aside."""


class Sidecars:
    """One task's."""

    def __init__(
        self,
        run: LiveRun,
        repo: Repo,
        task: Task,
        contracts: Contracts,
        prefs: Prefs,
        policy: Policy,
        access: Callable[[], Awaitable[Access]],
    ) -> None:
        self._run, self._repo, self._task, self._contracts = run, repo, task, contracts
        self._prefs, self._policy, self._access = prefs, policy, access

    async def reply(self, unit: Unit, role: Role, member: Member, terms: LoopTerms) -> None:
        """Raises Unavailable or Pause. After a stop or a crash, the next run carries on from the files."""
        run, program, writes = self._run, member.kind.program, not role.terms.read_only
        await self._clear(unit, member, writes=writes)
        variables = dict((await self._access()).variables) if writes else {}
        custody = Custody(self._repo, self._task.place)
        start = await in_thread(custody.look)
        if writes and unit.start and not custody.is_checkout:  # It was cut short, and HEAD has been seen to since.
            start = msgspec.structs.replace(msgspec.convert(unit.start, Look), head=start.head, branch=start.branch)
        assignment = self._assignment(unit, role, member, usd_left(run.state, terms))
        cli = _cli_of(member)(assignment, Relay(run, unit.id, member.name, self._cleaner()))
        if writes:
            run.notice_once(f"`{program}` works under its own permissions and sandbox. The gate judges what it leaves.")
        if self._prefs.permissions.deny and not cli.takes_rules:
            run.notice_once(f"`{program}` does not know your deny rules.")
        run.emit(ev.Dispatched(unit.id, member.name, msgspec.to_builtins(start)))
        run.emit(ev.RequestSent(unit.id))
        began, env = time.monotonic(), sidecar_environment(member.kind) | variables | {"PYTHONDONTWRITEBYTECODE": "1"}
        ended = await run_process(cli.launch, custody.folder, env, assignment.seconds, partial(self._take, cli, terms))
        after = await in_thread(custody.look)
        has_strayed = not writes and after.tree != start.tree
        try:
            if cli.is_out_of_money:
                check_budget(run.state, terms, margin=0.001)
            blocks = _blocks(cli, ended, role)
            if has_strayed and not custody.is_checkout:
                raise ForgeError("changed files, though it was only to read.")
        except Pause:
            raise
        except ForgeError as failure:
            raise await self._failed(unit, member, failure, partial(custody.take_back, start)) from None
        strayed = ["ran while files changed in your checkout. If that was not you, look."] if has_strayed else []
        for words in await in_thread(custody.settle, start, after) or strayed:
            run.emit(ev.Noticed(f"`{program}` {words}", "warn"))
        if not assignment.schema and cli.answer.strip() != cli.relay.last_words.strip():
            cli.relay.say(cli.answer)
        stop_reason, seconds = "tool_use" if assignment.schema else "end_turn", round(time.monotonic() - began, 3)
        run.emit(ev.ModelReplied(unit.id, member.name, blocks, stop_reason, ev.Usage(), 0, seconds))

    async def _clear(self, unit: Unit, member: Member, *, writes: bool) -> None:
        """Its single edits cannot be approved, so under `--approve ask` the whole of it is."""
        if problem := obstacle(member):
            raise Unavailable(problem.message, problem.next_step)
        try:
            if writes:
                key = f"{unit.id}:sidecar:{self._run.state.pauses}"
                what = f"files and runs commands through `{member.name}`, which does not ask again"
                await self._policy.for_edit(key, "sidecar", {"cli": member.name}, what, "")
        except Refusal as refusal:
            raise Unavailable(
                f"`{member.name}` was not approved.", "Use another engine, or --approve safe."
            ) from refusal

    def _assignment(self, unit: Unit, role: Role, member: Member, usd: float) -> Assignment:
        schema = next((tool["input_schema"] for tool in unit.started.tools if tool["name"] == "submit"), None)
        writes, permissions = not role.terms.read_only, self._prefs.permissions
        spell_out = not _cli_of(member).takes_schema
        checks = [check.command for check in self._task.checks if not check.detected]
        allowed = [*permissions.allow, *saved_rules(self._repo.root), *checks]
        return Assignment(
            prompt=write_prompt(self._contracts, unit, writes=writes, schema=schema, spell_out=spell_out),
            model=member.model,
            effort=role.terms.effort,
            schema=schema,
            looks=role.terms.tools != ["submit"],
            writes=writes,
            allow=["*"] if self._run.state.settings.approve == "all" else allowed,
            deny=permissions.deny,
            usd_left=usd,
            seconds=self._prefs.workers.timeout,
        )

    def _cleaner(self) -> Callable[[str], str]:
        """A CLI reports whole paths, and what its commands print may hold a key."""
        redactor, prefix = Redactor(self._repo), f"{Path(self._task.place.folder)}/"
        return lambda text: redactor.hide_keys(text.encode(errors="replace").decode()).replace(prefix, "")

    def _take(self, cli: Cli, terms: LoopTerms, line: bytes) -> None:
        """It may finish the request that crosses the cap, as any engine may, but it may not pay for another."""
        state = self._run.state
        was_over, tokens = usd_left(state, terms) <= 0, cli.relay.tokens
        with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):  # Formats grow and drift.
            cli.take(msgspec.json.decode(line, type=ev.Json))
        if was_over and cli.relay.tokens > tokens and not cli.answer:
            check_budget(state, terms)

    async def _failed(
        self, unit: Unit, member: Member, failure: ForgeError, take_back: Callable[[], str]
    ) -> SidecarFailed:
        kept = await in_thread(take_back)
        self._run.emit(ev.Dispatched(unit.id, member.name))
        said = self._cleaner()(failure.message)
        where = f" What it did is kept as {kept}, and the worktree is as it was before." if kept else ""
        next_step = how_to_log_in(member) if _NEEDS_LOGIN.search(said) else "Resume to try again."
        return SidecarFailed(f"`{member.name}` {said}{where}", failure.next_step or next_step)


def _cli_of(member: Member) -> type[Cli]:
    cli: type[Cli] = resolve_name(member.kind.driver)
    return cli


def _blocks(cli: Cli, ended: Exit, role: Role) -> list[ev.Json]:
    """The reply that a run amounts to. Raises ForgeError, whose message goes on from the CLI's name."""
    if ended.code is None:
        raise ForgeError(f"did not finish within {cli.assignment.seconds:g} s.", "Raise `workers.timeout`, or resume.")
    if ended.code or cli.error:
        said = cli.error or ended.errors.strip().rpartition("\n\n")[2][-400:] or "it gave no reason"
        raise ForgeError(f"failed with exit code {ended.code}: {one_line(said, 400).rstrip('.')}.")
    answer = cli.relay.hide(cli.answer)
    if not answer.strip():
        raise ForgeError("gave an empty result.")
    if not role.result_type:
        return [{"type": "text", "text": answer}]
    result = result_in(answer)
    if result is None:
        raise ForgeError("gave a result that is not a JSON object.")
    try:
        read_arguments(result, role.result_type)
    except ForgeError as error:
        raise ForgeError(f"gave a result that is not valid. {one_line(error.message, 300)}") from error
    return [{"type": "tool_use", "id": f"call_{os.urandom(8).hex()}", "name": "submit", "input": result}]
