"""Which instructions, skills and commands a run may use."""

from pathlib import Path

from forge_tui.base.digests import digest
from forge_tui.base.text import first_few
from forge_tui.base.threads import in_thread
from forge_tui.context.agent_files.finding import AgentFile, find_agent_files
from forge_tui.context.agent_files.trust import by_trust, claims_of, set_file_trust
from forge_tui.journal import keys
from forge_tui.journal.live_run import LiveRun
from forge_tui.journal.questions import TrustRequest


async def allowed_agent_files(run: LiveRun, root: Path) -> list[AgentFile]:
    """Returns the files that the run may use, and asks about those of the repository that are new.

    They are kept for other programs too, so they never pause a script, and a no is remembered.
    """
    options = run.state.options
    files, problems = await in_thread(find_agent_files, root)
    for problem in problems:
        run.notice_once(problem)
    if options.isolated:
        files = [file for file in files if not file.is_users_own]
    if options.trust or not files:
        return files
    groups = await in_thread(by_trust, root, files)
    trusted, waiting = groups["trusted"], groups["untrusted"]
    if waiting and run.decider.asks_person("mcp_trust"):
        question_id = keys.trust_question(digest(*(file.digest for file in waiting)))
        answer = await run.ask(TrustRequest(claims_of(waiting), id=question_id))
        await in_thread(set_file_trust, root, waiting, "trusted" if answer.choice == "approve" else "declined")
        if answer.choice == "approve":
            return [file for file in files if file not in groups["declined"]]
    if waiting:
        sources = first_few([file.source for file in waiting], 3)
        run.notice_once(f"Not trusted, so not used: {sources}. See `forge-tui skills`.")
    return trusted
