"""Holding the checks to the user's deny rules, where no task's policy does."""

from collections.abc import Sequence

from forge_tui.agent.policy.rules import CommandPattern, CommandRules, RuleTerms
from forge_tui.ecosystems.environment.manifests import InstallPlan
from forge_tui.gate import Consent, Permission
from forge_tui.journal.evidence import Check
from forge_tui.prefs.contracts import Contracts


class DenyingConsent(Consent):
    """Refuses what a deny rule forbids, and leaves the rest to `consent`. Making one reads a file.

    As in a task, a check that a person named is not held to the rules while it stays in the sandbox.
    """

    def __init__(self, consent: Consent, deny: Sequence[str]) -> None:
        self._consent, self._deny = consent, deny
        self._rules = CommandRules(Contracts().load("rules", RuleTerms).terms)

    async def for_check(self, check: Check) -> Permission:
        if check.detected and self._forbids(check.command):
            return "refused"
        return await self._consent.for_check(check)

    async def for_risk(self, key: str, command: str, why: str) -> bool:
        return not self._forbids(command) and await self._consent.for_risk(key, command, why)

    async def for_install(self, install: InstallPlan, tree: str) -> bool:
        return not self._forbids(install.command) and await self._consent.for_install(install, tree)

    def _forbids(self, command: str) -> bool:
        calls = list(self._rules.possible_invocations(command))
        return any(CommandPattern.read(rule).matches(call) for rule in self._deny for call in calls)
