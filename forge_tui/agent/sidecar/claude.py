"""Runs Claude Code as a sidecar, through `claude -p`, and reads its events."""

import json
import sys
from pathlib import Path
from shutil import which

from forge_tui.agent.sidecar.cli import SidecarCli, SidecarRequest, usage_of
from forge_tui.agent.sidecar.process import SidecarCommand
from forge_tui.agent.sidecar.relay import SidecarRelay
from forge_tui.agent.sidecar.usage_limit import UsageLimit
from forge_tui.journal.events import Json, Usage

_READING = {"Read": "read_file", "Grep": "search_text", "Glob": "list_files"}
_WRITING = {"Edit": "edit_file", "Write": "write_file", "Bash": "run_command"}
_LATEST_RESET = 1e10  # In seconds since the epoch.
_LINUX_SANDBOX = {"bwrap": "bubblewrap", "socat": "socat"}  # Each program that it needs, and its package.
_NEVER = ["Read(.env)", "Read(.env.local)", "Read(*.pem)", "Edit(.gsd/**)", "Bash(git push *)"]


class ClaudeCli(SidecarCli):
    """Runs Claude Code and reads its stream of events."""

    takes_rules = True

    def __init__(self, request: SidecarRequest, relay: SidecarRelay) -> None:
        super().__init__(request, relay)
        self._model = ""
        self._counts: Json = {}
        self._list_price = 0.0  # Of the requests that it has reported so far.

    def launch(self, scratch: Path) -> SidecarCommand:
        """Returns the command. `-p` asks for no trust, so it is told not to load the repository's hooks and servers."""
        request = self.request
        tools = [*(_READING if request.reads else ()), *(_WRITING if request.writes else ())]
        settings = {
            "sandbox": self._sandbox_settings(),
            "permissions": {
                "allow": _rules(request.allow) if request.writes else [],
                "deny": [*_NEVER, *_rules(request.deny)],
            },
        }
        (scratch / "settings.json").write_text(json.dumps(settings))
        words = [
            *("claude", "-p", "--output-format", "stream-json", "--verbose", "--include-partial-messages"),
            *("--no-session-persistence", "--strict-mcp-config", "--setting-sources", "user"),
            *("--settings", str(scratch / "settings.json"), "--tools", ",".join(tools)),
            *("--permission-prompts", "none", "--permission-mode", "acceptEdits" if request.writes else "dontAsk"),
            *(() if request.usd is None else ("--max-budget-usd", f"{max(request.usd, 0.0001):.4f}")),
            *self.model_option(),
            *(("--effort", request.effort) if request.effort else ()),
            *(("--json-schema", json.dumps(request.schema)) if request.schema else ()),
        ]
        return SidecarCommand(words, request.prompt)

    def _sandbox_settings(self) -> Json:
        """Returns settings under which commands run unasked inside its sandbox, and never leave it."""
        reach = self.request.reach
        return {
            "enabled": self.request.writes,
            "autoAllowBashIfSandboxed": True,
            "allowUnsandboxedCommands": False,
            "network": {"allowLocalBinding": True},
            "filesystem": {
                "allowWrite": list(map(str, self.writable)),
                "denyWrite": list(map(str, reach.read_only)),
                "denyRead": list(map(str, reach.hidden)),
                "allowRead": list(map(str, [*reach.shown, *self.writable])),
            },
            "credentials": {"envVars": [{"name": name, "mode": "deny"} for name in reach.secret_variables]},
        }

    def limitation(self) -> str:
        missing = [package for program, package in _LINUX_SANDBOX.items() if not which(program)]
        if sys.platform != "linux" or not missing or not self.request.writes or "*" in self.request.allow:
            return ""
        return (
            "`claude` has no sandbox here, so it runs little but the commands that you have allowed. "
            f"Install {' and '.join(missing)} to let it run others."
        )

    def take(self, event: Json) -> None:
        if event["type"] == "stream_event":
            self._follow(event["event"])
        elif event["type"] == "result":
            self._conclude(event)
        elif event["type"] == "rate_limit_event":
            self._note_limits(event["rate_limit_info"])
        elif event["type"] == "system" and event.get("subtype") == "api_retry":
            self._show_retry(event)
        elif event["type"] == "system" and event.get("apiKeySource", "none") != "none":
            self.relay.on_subscription = False
        elif event["type"] in ("assistant", "user") and event["message"].get("model") != "<synthetic>":
            for block in event["message"]["content"]:
                self._relay(block)

    def _show_retry(self, event: Json) -> None:
        status = event.get("error_status") or "no answer"
        reason = f"A request of `claude` failed ({status}): {event.get('error')}."
        self.relay.retry(int(event["attempt"]), int(event["max_retries"]), event["retry_delay_ms"] / 1000, reason)

    def _note_limits(self, limits: Json) -> None:
        """Reads a subscription's limits. Past its limit it may go on as extra usage, which is billed."""
        self.relay.on_subscription = not limits.get("isUsingOverage")
        is_stopped = limits["status"] == "rejected" and self.relay.on_subscription
        resets_at = limits.get("resetsAt")
        is_a_time = isinstance(resets_at, int | float) and 0 < resets_at < _LATEST_RESET
        self.usage_limit = UsageLimit(resets_at if is_a_time else None) if is_stopped else None

    def _follow(self, event: Json) -> None:
        """Reads a raw API event. Each request is charged as it ends, so a stop or a crash loses no cost."""
        if event["type"] == "content_block_delta":
            delta = event["delta"]
            self.streamed_characters += len(delta.get("text") or delta.get("thinking") or delta.get("partial_json", ""))
            self.relay.stream(delta.get("text") or delta.get("thinking", ""), thinking="thinking" in delta)
        elif event["type"] == "message_start":
            self._model, self._counts = event["message"]["model"], event["message"]["usage"]
            self.streamed_characters = 0
        elif event["type"] == "message_delta":
            self._pay({name: count for name, count in event["usage"].items() if count})

    def charge_partial_usage(self, tokens: int) -> None:
        self._pay({"output_tokens": tokens})

    def _pay(self, counts: Json) -> None:
        from forge_tui.providers.prices import request_cost  # Its table takes a fifth of a second to load.

        usage = _usage(self._counts | counts)
        cost = request_cost("anthropic", self._model, usage) or 0
        self._list_price += cost
        self.relay.spend(usage, cost)

    def _relay(self, block: Json) -> None:
        if block["type"] == "text":
            self.say(block["text"])
        elif block["type"] == "thinking":
            self.relay.say(block["thinking"], thinking=True)
        elif block["type"] == "tool_use" and block["name"] != "StructuredOutput":
            arguments = {name.removeprefix("file_"): value for name, value in block["input"].items()}
            self.relay.call(block["id"], (_READING | _WRITING).get(block["name"]) or block["name"], arguments)
        elif block["type"] == "tool_result":
            content = block.get("content") or ""
            output = content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)
            self.relay.finish(block["tool_use_id"], output, failed=bool(block.get("is_error")))

    def _conclude(self, event: Json) -> None:
        uncounted = Usage() if self.relay.tokens else _usage(event.get("usage") or {})
        self.relay.spend(uncounted, max(0.0, round((event.get("total_cost_usd") or 0) - self._list_price, 6)))
        self.is_out_of_money = (
            event.get("terminal_reason") == "budget_exhausted" or event.get("subtype") == "error_max_budget_usd"
        )
        said, structured = str(event.get("result") or ""), event.get("structured_output")
        if event.get("is_error"):
            self.error = said or str(event.get("errors") or event.get("subtype"))
        else:
            self.answer = json.dumps(structured) if structured else said


def _usage(counts: Json) -> Usage:
    return usage_of(counts, cached="cache_read_input_tokens", included=False)


def _rules(commands: list[str]) -> list[str]:
    return [f"Bash({command})" for command in commands]
