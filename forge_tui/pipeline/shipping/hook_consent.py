"""Asking whether a git hook may run outside the sandbox."""

from dataclasses import dataclass

from forge_tui.agent.policy.approvals import Policy
from forge_tui.base.git import Repo
from forge_tui.base.threads import in_thread
from forge_tui.git.hooks.installed import InstalledGitHooks
from forge_tui.journal.decider import Who
from forge_tui.journal.live_run import LiveRun

UNCONFINED = "It would run outside the sandbox, and may run code that a model wrote."
_MERGE_EVENTS = ("post-merge", "reference-transaction", "post-index-change")


@dataclass(frozen=True)
class HookConsent:
    """Finds out, for one task, whether the user's hooks may leave the sandbox."""

    run: LiveRun
    repo: Repo
    policy: Policy
    task_id: str

    async def may_run_merge_hooks(self, hooks: InstalledGitHooks, branch: str, subject: str) -> bool:
        """Whether git may run its hooks as it moves `branch`. They work on the user's checkout, so no sandbox will do.

        One answer covers one `subject`. Without a question, no hook runs that the merge itself brings.
        """
        events = await in_thread(lambda: [event for event in _MERGE_EVENTS if hooks.has(event)])
        if not events:
            return await in_thread(hooks.is_only_lfs, "post-merge")
        is_checked_out = bool((await in_thread(self.repo.git.branch, branch)).checkout)
        if (
            is_checked_out and "reference-transaction" in events
        ):  # It may refuse the move, so only a person leaves it out.
            return await self.allows(events, subject, f"Your {' and '.join(events)} hook is due.")
        return is_checked_out and await self.allows_optional(events, subject)

    async def allows_optional(self, events: list[str], subject: str) -> bool:
        """Asks about hooks that the work can ship without.

        With nobody to ask they are left out, and the run goes on.
        """
        named = f"Your {' and '.join(events)} hook"
        if self.run.decider.who("optional_hook") is not Who.NOBODY:
            return await self.allows(events, subject, f"{named} is due.")
        self.run.notice_once(f"{named} is left out, since nobody is there to approve it. {UNCONFINED}")
        return False

    async def allows(self, events: list[str], subject: str, why: str) -> bool:
        command = " && ".join(f"git hook run {event}" for event in events)
        return await self.policy.for_risk(f"hook:{self.task_id}:{subject}", command, f"{why} {UNCONFINED}")
