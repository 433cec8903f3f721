"""What Claude Code, Codex and Cursor send to a hook, and what they take back."""

import json
import os
from pathlib import Path
from typing import NamedTuple

from forge_tui.base.errors import ForgeError, Pause, explained

NAME = "forge-tui guard"  # Every message begins with it.
HOOK_SECONDS = 600  # After this long, a host ends the hook and lets the agent stop.


class AgentHost(NamedTuple):
    title: str
    file: str
    start_event: str
    stop_event: str


AGENT_HOSTS = {
    "claude": AgentHost("Claude Code", ".claude/settings.json", "UserPromptSubmit", "Stop"),
    "codex": AgentHost("Codex", ".codex/hooks.json", "UserPromptSubmit", "Stop"),
    "cursor": AgentHost("Cursor", ".cursor/hooks.json", "beforeSubmitPrompt", "stop"),
}


class HookCall(NamedTuple):
    host: str
    event: str
    session: str
    folders: list[Path]  # Where the agent is now, and then where it began.
    turn_id: str = ""
    prompt: str = ""
    last_message: str = ""
    was_aborted: bool = False

    @property
    def is_start(self) -> bool:
        return self.event == AGENT_HOSTS[self.host].start_event

    @property
    def is_stop(self) -> bool:
        return self.event == AGENT_HOSTS[self.host].stop_event and not self.was_aborted


class HookReply(NamedTuple):
    to_person: str = ""
    to_agent: str = ""  # It sends the agent back to work.
    is_alarm: bool = False  # The turn ends unproved, though the agent may have said otherwise.


def read_call(host: str, payload: bytes) -> HookCall:
    try:
        fields = json.loads(payload)
    except ValueError:
        fields = None
    if not isinstance(fields, dict):
        raise ForgeError(f"The hook's input is not a JSON object, as {AGENT_HOSTS[host].title} would send.")

    def text(name: str) -> str:
        return str(fields.get(name) or "")

    folders = [text("cwd"), *(fields.get("workspace_roots") or []), os.environ.get("CLAUDE_PROJECT_DIR")]
    return HookCall(
        host,
        text("hook_event_name"),
        text("session_id") or text("conversation_id"),
        [Path(folder) for folder in dict.fromkeys(folders) if folder] or [Path.cwd()],
        text("turn_id"),
        text("prompt"),
        text("last_assistant_message"),
        text("status") in ("aborted", "error"),
    )


def encode_reply(host: str, reply: HookReply) -> str:
    """Returns the JSON for stdout. Codex refuses a key that it does not know."""
    if host == "cursor":
        # Cursor shows a person nothing of a hook's, so the agent has to pass an alarm on.
        alarm = f"{reply.to_person}\n\nTell the user this, and change nothing more." if reply.is_alarm else ""
        message = reply.to_agent or alarm
        return json.dumps({"followup_message": message} if message else {"continue": True})
    block = {"decision": "block", "reason": reply.to_agent} if reply.to_agent else {}
    notice = {"systemMessage": reply.to_person} if reply.to_person else {}
    return json.dumps(block | notice) if block or notice else ""


def not_checked(why: str, *, is_alarm: bool = True) -> HookReply:
    return HookReply(f"{NAME}: THIS TURN IS NOT CHECKED. {why}", is_alarm=is_alarm)


def fault_text(error: Exception) -> str:
    if isinstance(error, Pause):  # Its next step is for a run, which can be resumed.
        return error.message
    if isinstance(error, ForgeError | OSError):
        return str(explained(error))
    return f"forge-tui has a fault: {type(error).__name__}: {error}"
