"""What `prove` asks a person at a terminal."""

import asyncio
import shutil
import sys
import termios

from forge_tui.base.display.styled_lines import Line, Span, paragraph
from forge_tui.base.git import Repo
from forge_tui.base.text import escape_controls
from forge_tui.base.threads import in_thread
from forge_tui.ecosystems.environment.manifests import InstallPlan
from forge_tui.gate import Consent
from forge_tui.gate.calibration import Offer, OfferReply, OutsideOffer
from forge_tui.journal.evidence import GateReport
from forge_tui.plain.output import print_lines
from forge_tui.plain.typed_line import read_typed_line
from forge_tui.prove.acceptance import accept
from forge_tui.prove.report import acceptance_lines

_YES = ("y", "yes")


class TerminalConsent(Consent):
    """Asks the person at the terminal, one question at a time."""

    def __init__(self) -> None:
        self._answers: dict[str, bool] = {}
        self._asking = asyncio.Lock()

    async def for_risk(self, key: str, command: str, why: str) -> bool:
        async with self._asking:
            if key not in self._answers:
                self._answers[key] = await _confirm(paragraph(f"{why}\n  {escape_controls(command)}"), "Run it?")
            return self._answers[key]

    async def for_offer(self, offer: Offer | OutsideOffer) -> OfferReply:
        """Takes a reply's number, or a plain yes. Anything else puts the question off."""
        replies = {str(number): reply for number, reply in enumerate(offer.replies, 1)}
        listed = "\n".join(f"  {number}. {reply}" for number, reply in replies.items())
        about = paragraph(f"{escape_controls(offer.question)}\n{offer.effects}\n{listed}")
        async with self._asking:
            typed = await _ask(about, offer.title, f"[1-{len(replies)}, or Enter for not now]")
        return OfferReply.ALL if typed in _YES else replies.get(typed, OfferReply.NOT_NOW)

    async def for_install(self, install: InstallPlan, tree: str) -> bool:
        return await self.for_risk(install.digest, install.command, install.warning)


async def ask_to_accept(repo: Repo, report: GateReport) -> None:
    """Shows each changed test and the old failures, and remembers those that the person accepts."""
    for test, lines in acceptance_lines(report, shutil.get_terminal_size().columns):
        if await _confirm(lines, "Accept this?"):
            await in_thread(accept, repo, report, test)


async def _confirm(about: list[Line], question: str) -> bool:
    return await _ask(about, question, "[y/N]") in _YES


async def _ask(about: list[Line], question: str, hint: str) -> str:
    """Returns the person's answer in lower case. What they typed before the question is not an answer."""
    termios.tcflush(sys.stdin, termios.TCIFLUSH)
    print_lines([[], *about, [Span(question, "title"), Span(f" {hint}", "muted")]], to_stderr=True)
    return (await read_typed_line()).strip().lower()
