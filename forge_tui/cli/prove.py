"""`forge-tui prove`: judges the working files against a base, with no model."""

from collections.abc import Sequence
from pathlib import Path

from forge_tui.base.display.styled_lines import Line, paragraph
from forge_tui.base.errors import ForgeError, Pause
from forge_tui.base.git import Repo, find_repo
from forge_tui.base.threads import in_thread
from forge_tui.commands.spec import CommandReport
from forge_tui.plain.output import print_lines
from forge_tui.plain.prove_questions import TerminalConsent, ask_to_accept
from forge_tui.prove.acceptance import is_person_there, refusal_to_accept
from forge_tui.prove.annotations import github_annotations
from forge_tui.prove.markdown import markdown_report
from forge_tui.prove.progress import PrintedProgress
from forge_tui.prove.prover import open_prover
from forge_tui.prove.report import main_reason, terminal_report
from forge_tui.prove.result import EXIT_CODES, ProveResult
from forge_tui.prove.stopping import run_until_stopped
from forge_tui.prove.subject import working_change
from forge_tui.prove.terms import current_terms

_INTERRUPTED = 130


def prove(
    folder: Path, base: str | None, check: Sequence[str], trust: bool, format: str | None, accept: bool
) -> CommandReport:
    repo = find_repo(folder)
    if accept and not is_person_there():
        raise refusal_to_accept()
    try:
        result = run_until_stopped(_prove(repo, base, check, trust=trust, accept=accept))
    except Pause as pause:  # Its own next step is for a run, which can be resumed.
        raise ForgeError(pause.message, "Put that right, and run `forge-tui prove` again.") from pause
    except KeyboardInterrupt:
        message = "Stopped before there was a verdict. Nothing was changed."
        print_lines(paragraph(message, "warn"), to_stderr=True)
        return CommandReport([], {"error": message}, _INTERRUPTED)
    data = result.as_json(main_reason(result.evidence))
    return CommandReport(formatted(repo, result, format), data, EXIT_CODES[result.verification])


def formatted(repo: Repo, result: ProveResult, format: str | None) -> list[Line]:
    match format:
        case "markdown":
            return paragraph(markdown_report(result))
        case "github":
            return paragraph(github_annotations(repo, result))
    return terminal_report(result)


async def _prove(repo: Repo, base: str | None, named: Sequence[str], *, trust: bool, accept: bool) -> ProveResult:
    subject = await in_thread(working_change, repo, base)
    terms = await in_thread(current_terms, repo, trust=trust)
    consent = TerminalConsent() if is_person_there() else None
    ask = consent.for_offer if consent else None
    async with open_prover(repo, subject, terms, named, consent=consent, progress=PrintedProgress(), ask=ask) as prover:
        result = await prover.judge(terms)
        if not (accept and result.can_accept):
            return result
        await ask_to_accept(repo, result.evidence)
        return await prover.judge(await in_thread(current_terms, repo, trust=trust))
