"""What every CLI is asked, and what is read from its output."""

import json
from pathlib import Path
from typing import NamedTuple

from forge_tui.agent.sidecar.process import SidecarCommand
from forge_tui.agent.sidecar.reach import CommandReach
from forge_tui.agent.sidecar.relay import SidecarRelay
from forge_tui.agent.sidecar.usage_limit import UsageLimit
from forge_tui.journal.events import Json, Usage
from forge_tui.providers import Effort
from forge_tui.sandbox.rights import private_caches
from forge_tui.sandbox.shell import SandboxAccess


class SidecarRequest(NamedTuple):
    """What one run of a CLI is asked to do, and within which limits."""

    prompt: str
    model: str
    effort: Effort | None
    schema: Json | None  # Of the result, if the role has one.
    reads: bool  # Whether the role has any tool but `submit`.
    writes: bool
    access: SandboxAccess  # The variables and folders that the project's commands need.
    reach: CommandReach
    allow: list[str]  # Commands, as our own rules spell them.
    deny: list[str]
    usd: float | None  # Its share of the budget. None under a subscription.
    seconds: float


class SidecarCli:
    """One run of a CLI: its command line, and the reading of its events. Each CLI has a subclass."""

    takes_schema = True
    takes_rules = False

    def __init__(self, request: SidecarRequest, relay: SidecarRelay) -> None:
        self.request, self.relay = request, relay
        self.writable: list[Path] = []  # What its commands may write besides its folder.
        self.answer = ""  # Its last words, or its result as JSON.
        self.error = ""
        self.is_out_of_money = False
        self.streamed_characters = 0  # Of the reply under way, if it shows its replies one by one.
        self.usage_limit: UsageLimit | None = None  # One that it has reported as an event.

    def prepare(self, scratch: Path) -> SidecarCommand:
        """Returns the command, with the project's variables and with caches that the CLI's sandbox can write."""
        if not self.request.writes:
            return self.launch(scratch)
        temporary = scratch / "tmp"
        temporary.mkdir()
        self.writable = [temporary, *self.request.access.writable]
        variables = {**private_caches(scratch, temporary), **self.request.access.variables}
        return self.launch(scratch)._replace(variables=variables)

    def limitation(self) -> str:
        """Returns what the person should know about the commands that it cannot run here, if anything."""
        return ""

    def launch(self, scratch: Path) -> SidecarCommand:
        """Returns the command to run. Files that it needs go into `scratch`."""
        raise NotImplementedError

    def take(self, event: Json) -> None:
        """Reads one event of the output. It may raise LookupError, TypeError or AttributeError for an unknown shape."""
        raise NotImplementedError

    def charge_partial_usage(self, tokens: int) -> None:
        """Puts the reply under way on the account, at this estimate of its output."""

    def model_option(self) -> list[str]:
        return ["--model", self.request.model] if self.request.model else []

    def say(self, text: str) -> None:
        """Shows the CLI's words. A result is left out, since it is shown as the `submit` that it becomes."""
        if not (self.request.schema and text.lstrip().startswith(("{", "```json"))):
            self.relay.say(text)


def usage_of(counts: Json, *, cached: str, included: bool) -> Usage:
    """Reads a CLI's token counts. `included` says whether its count of input has the cached tokens in it."""
    names = ("input_tokens", "output_tokens", cached, "cache_creation_input_tokens")
    prompt, output, read, written = (max(0, int(counts.get(name) or 0)) for name in names)
    return Usage(max(0, prompt - read) if included else prompt, output, read, written)


def trailing_json(answer: str) -> Json | None:
    """Returns the JSON object that an answer ends with, in a code fence or not."""
    text, decoder = answer.strip().removesuffix("```").rstrip(), json.JSONDecoder()
    starts = [at for at, character in enumerate(text) if character == "{" and text[at - 1 : at] in ("", "\n")]
    for start in starts[:1] + starts[-3:]:
        try:
            found, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError):
            continue
        if end == len(text):
            return dict(found)
    return None
