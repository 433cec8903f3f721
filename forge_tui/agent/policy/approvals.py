"""Decides whether a tool call or a check runs, is asked about first, or is refused in every mode."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Literal, NamedTuple

from forge_tui.agent.mcp.catalogue import McpTool
from forge_tui.agent.policy.assessment import AssessmentRules, CommandAssessment, CommandAssessor, Concern
from forge_tui.agent.policy.files_at_risk import (
    describe_files_at_risk,
    describe_unrecoverable,
    paths_affected,
    starts_background,
)
from forge_tui.agent.policy.path_boundary import PathBoundary, PolicyRefusal
from forge_tui.agent.policy.rules import CommandPattern, CommandRules, Invocation, RuleTerms
from forge_tui.agent.policy.shell_syntax import UnparsableCommand, parse, simple_commands
from forge_tui.base.digests import digest
from forge_tui.base.git import Repo
from forge_tui.base.threads import in_thread
from forge_tui.gate import Permission
from forge_tui.history.backup.chat import ChatBackup
from forge_tui.history.backup.scan import CheckoutScan
from forge_tui.journal.decider import Who
from forge_tui.journal.events import Json
from forge_tui.journal.evidence import Check
from forge_tui.journal.live_run import LiveRun
from forge_tui.journal.questions import Answer, Approval
from forge_tui.prefs.contracts import Contracts
from forge_tui.prefs.grants import save_rules, saved_rules
from forge_tui.prefs.schema import Prefs
from forge_tui.sandbox.backend import Sandbox

_ASKED_ABOUT = {"ask": ("medium", "high"), "safe": ("high",), "all": ()}
SIDECAR = "sidecar"  # As the tool of an edit, it stands for a whole run of a CLI.
_MOST_PROTECTED = 200  # Each one is a mount.
_APPROVING = ("approve", "always")


class ApprovedCommand(NamedTuple):
    """A command that may run, and how."""

    command: str  # The person may have edited it.
    confined: bool
    writes_git: bool
    wants_snapshot: bool
    hints: list[str]
    protected: Sequence[Path] = ()  # The user's files that are too large to copy, which the sandbox keeps read-only.


class Policy:
    """Decides, for one task, whether an edit, a command or a check may run, and asks the person where it must."""

    def __init__(
        self,
        run: LiveRun,
        repo: Repo,
        folder: Path,
        contracts: Contracts,
        prefs: Prefs,
        sandbox: Sandbox,
        checks: Sequence[Check],
    ) -> None:
        rules = CommandRules(contracts.load("rules", RuleTerms).terms)
        self.boundary = PathBoundary(repo, folder, rules.terms, run.folder / "scratch")
        self.backup = ChatBackup(run, repo)  # Only used in the checkout.
        self._run, self._repo = run, repo
        self._asking_for_site = asyncio.Lock()  # Calls that run side by side share one question.
        self._sandboxed = bool(sandbox.name)
        known = [words for check in checks if not _is_planned(check) for words in _programs(check.command)]
        self._ground_rules = AssessmentRules(rules, self.boundary, [], [], known)
        self.follow(prefs)

    def follow(self, prefs: Prefs) -> None:
        """Takes its allow and deny rules from these prefs from now on. It reads a file."""
        allow = [rule for rule in (*prefs.permissions.allow, *saved_rules(self._repo.root)) if rule.strip()]
        self._ground_rules = self._ground_rules._replace(allow=allow, deny=prefs.permissions.deny)

    def assess(self, command: str, *, outside: bool = False, subfolder: str = "") -> CommandAssessment:
        """Returns what a command would do and how risky that is."""
        confined = self._sandboxed and not outside
        found = CommandAssessor(self._ground_rules, command, confined=confined).assess(self.boundary.folder / subfolder)
        # A part that needs the network takes the others out of the sandbox with it.
        return (
            self.assess(command, outside=True, subfolder=subfolder) if confined and "network" in found.needs else found
        )

    async def for_command(
        self, key: str, arguments: Json, command: str, outside: str, read_only: bool, *, in_background: bool = False
    ) -> ApprovedCommand:
        """Approves a command, or raises `PolicyRefusal`.

        `outside` is the model's reason for leaving the sandbox, if it asks to.
        """
        leaves = bool(outside) and self._sandboxed
        found = await in_thread(self.assess, command, outside=leaves)
        if read_only:
            self._refuse_changes(found, leaves)
        if leaves:
            found.concerns.insert(0, Concern("high", f"It asks to run outside the sandbox: {outside}"))
        scan = await self._scan_before(found, read_only)
        lost = await in_thread(paths_affected, self.boundary, found, self.backup.unprotected(scan)) if scan else []
        if lost:
            found.concerns.insert(0, Concern("high", describe_unrecoverable(lost)))
        if approval := self._approval(key, "run_command", arguments, found.concerns):
            if found.destroys:
                approval.reason += await in_thread(describe_files_at_risk, self.boundary, found, scan)
            answer = await self._ask(approval)
            if answer.choice == "edit":
                command = answer.text
                found = await in_thread(self.assess, command, outside=leaves)
            scan = await self._scan_before(found, read_only)  # The person may have saved files meanwhile.
        confined = not leaves and "network" not in found.needs
        is_sandboxed = confined and self._sandboxed
        protected = []
        if scan:
            protected = [path for path in self.backup.unprotected(scan) if path not in lost]
            if not is_sandboxed or len(protected) > _MOST_PROTECTED:
                scan, protected = await self._go_on_without_copies(key, "run_command", arguments, scan, protected), []
            await self.backup.begin(scan, in_background=in_background or starts_background(command))
        hints = list(dict.fromkeys(found.hints)) if is_sandboxed else []
        wants_snapshot = found.destroys and not self.boundary.is_checkout
        paths = [self.boundary.folder / path for path in protected]
        return ApprovedCommand(command, confined, "git" in found.needs, wants_snapshot, hints, paths)

    async def for_edit(self, key: str, tool: str, arguments: Json, name: str, diff: str) -> None:
        """Approves an edit, or raises `PolicyRefusal`.

        In the checkout, the file is backed up first; for a sidecar, all files are.
        """
        await self.backup.finish_unless_busy()
        if approval := self._approval(key, tool, arguments, [Concern("medium", f"It changes {name}.")]):
            approval.diff = diff
            await self._ask(approval)
        if tool == SIDECAR:
            await self._copy_everything(key, tool, arguments)
        elif self.boundary.is_checkout and self.boundary.holds(self.boundary.folder / name):
            await self.backup.begin_edit(name)

    async def _scan_before(self, found: CommandAssessment, read_only: bool) -> CheckoutScan | None:
        """Backs up the checkout before a command. Returns None if the command cannot change the user's own files."""
        if read_only or found.only_reads or not self.boundary.is_checkout:
            return None
        return await self.backup.scan()

    async def _copy_everything(self, key: str, tool: str, arguments: Json) -> None:
        """Backs up the checkout before a program that works outside our sandbox."""
        if self.boundary.is_checkout:
            scan = await self.backup.scan()
            uncopied = self.backup.unprotected(scan)
            await self.backup.begin(await self._go_on_without_copies(key, tool, arguments, scan, uncopied))

    async def _go_on_without_copies(
        self, key: str, tool: str, arguments: Json, scan: CheckoutScan, paths: list[str]
    ) -> CheckoutScan:
        """Asks, once in a chat, where nothing protects `paths`. Returns the scan from which the change starts."""
        mark = f":uncopied {digest(paths)}"
        if not paths or self._was_approved(mark):
            return scan
        reason = (
            f"No sandbox protects your files from it. {describe_unrecoverable(paths)} This is asked once in a chat."
        )
        if not (approval := self._approval(key + mark, tool, arguments, [Concern("high", reason)])):
            return scan
        if (await self._ask(approval)).choice == "edit":
            raise PolicyRefusal("The user did not approve this as it is, so it did not run.")
        return await self.backup.scan()

    def rule_against(self, offer: McpTool) -> str:
        """Returns the deny rule that forbids an MCP tool, or ""."""
        return next(filter(offer.is_covered_by, self._ground_rules.deny), "")

    async def for_mcp_tool(self, key: str, tool: str, arguments: Json, offer: McpTool) -> None:
        """Approves a call of an MCP tool, or raises `PolicyRefusal`."""
        reason = offer.danger or f"It uses the MCP server {offer.server}, which says that it only reads."
        concerns = [Concern("high" if offer.danger else "medium", reason, offer.name)]
        is_allowed = any(map(offer.is_covered_by, self._ground_rules.allow))
        approval = self._approval(key, tool, arguments, [] if is_allowed else concerns)
        if approval and (await self._ask(approval)).choice == "edit":
            raise PolicyRefusal("The user did not approve this as it is, so it did not run.")
        if not offer.only_reads:
            await self._copy_everything(key, tool, arguments)

    async def for_site(self, key: str, tool: str, arguments: Json, site: str) -> None:
        """Approves a request to a site, or with no site a search, or raises `PolicyRefusal`."""
        call, rule = Invocation(tool, [], site.split(), []), f"{tool} {site}".strip()
        for denied in self._ground_rules.deny:
            if CommandPattern.read(denied).matches(call):
                raise PolicyRefusal(f"The deny rule `{denied}` forbids this.", "Do not look for another way to do it.")
        mark = f":site {digest(rule)}"
        async with self._asking_for_site:
            is_allowed = any(CommandPattern.read(allowed).matches(call) for allowed in self._ground_rules.allow)
            if is_allowed or self._was_approved(mark):
                return
            action = f"It sends this address to {site}" if site else "It has your provider search the web for this"
            concern = Concern("high", f"{action}. A yes covers the rest of this run.", rule)
            approval = self._approval(key + mark, tool, arguments, [concern])
            if approval and (await self._ask(approval)).choice == "edit":
                raise PolicyRefusal("The user did not approve this as it is, so it did not run.")

    def _was_approved(self, mark: str) -> bool:
        """Whether the person has said yes to any question with `mark` in its id."""
        return any(mark in name and answer.choice in _APPROVING for name, answer in self._run.state.answers.items())

    async def for_check(self, check: Check) -> Permission:
        if not check.detected:
            return "confined"
        try:
            found = await in_thread(self.assess, check.command, subfolder=check.folder)
            rules = [concern.rule for concern in found.concerns]
            concerns = [Concern("medium", f"It is the project's {check.name} check.", rule) for rule in rules]
            risky = _is_planned(check) or found.destroys or "network" in found.needs
            await self._for_step(f"check:{check.folder}", check.command, found.concerns if risky else concerns)
        except PolicyRefusal:
            return "refused"
        return "unconfined" if "network" in found.needs else "confined"

    async def for_risk(self, key: str, command: str, why: str) -> bool:
        try:
            CommandAssessor(self._ground_rules, command, confined=False).refuse_denied_words()
            await self._for_step(key, command, [Concern("high", why)])
        except PolicyRefusal:
            return False
        return True

    async def _for_step(self, key: str, command: str, concerns: list[Concern]) -> None:
        approval = self._approval(key, "run_command", {"command": command}, concerns)
        if approval and (await self._ask(approval)).choice == "edit":
            raise PolicyRefusal("The gate's commands are fixed before the task starts.")

    def _approval(self, key: str, tool: str, arguments: Json, concerns: list[Concern]) -> Approval | None:
        """Returns the question to ask, if the mode calls for one or it has been answered before."""
        # With the arguments in the id, an answer can never be taken for that of another call.
        question_id = f"{key}:{sha256(ascii(arguments).encode()).hexdigest()[:8]}"
        open_points = [point for point in concerns if point.risk in _ASKED_ABOUT[self._run.state.settings.approve]]
        if not open_points and question_id not in self._run.state.answers:
            return None
        risk: Literal["medium", "high"] = "high" if any(point.risk == "high" for point in open_points) else "medium"
        reasons = list(dict.fromkeys(point.reason for point in open_points if point.risk == risk))
        rules = list(dict.fromkeys(point.rule for point in open_points))
        folder = str(self.boundary.folder)
        return Approval(
            tool, arguments, folder, " ".join(reasons[:5]), risk, rules=rules if all(rules) else [], id=question_id
        )

    async def _ask(self, approval: Approval) -> Answer:
        if self._run.decider.who("risky_command") is not Who.PERSON and approval.id not in self._run.state.answers:
            raise PolicyRefusal(
                f"This needs a person's approval, and the run is headless. {approval.reason}",
                "Do without it, or say in your result what was needed.",
            )
        answer = await self._run.ask(approval)
        if answer.choice == "always" and approval.rules:
            save_rules(self._repo.root, approval.rules)
            self._ground_rules.allow.extend(approval.rules)
        if answer.choice not in _APPROVING and not (answer.choice == "edit" and not approval.diff):
            words = f" They said: {answer.text}" if answer.text else " Do not try the same thing another way."
            raise PolicyRefusal(f"The user rejected this, so it did not run.{words}")
        return answer

    def _refuse_changes(self, found: CommandAssessment, leaves: bool) -> None:
        """Refuses a read-only role any command that does more than read, unless a read-only sandbox holds it back."""
        acts = (
            found.written or found.destroys or any(found.needs) or any(point.risk == "high" for point in found.concerns)
        )
        if leaves or (not found.only_reads and (acts or not self._sandboxed)):
            raise PolicyRefusal(
                "Your role is read-only, and this could change something.", "Use commands that only read."
            )


def _is_planned(check: Check) -> bool:
    """Whether a model or a file in the repository wrote the check, so that it earns no trust by being one."""
    return check.origin == "plan"


def _programs(command: str) -> list[list[str]]:
    with suppress(UnparsableCommand):
        return [[word.text for word in part.words] for part in simple_commands(parse(command)) if part.words]
    return []
