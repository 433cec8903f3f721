"""The guard's two hooks in the settings of Claude Code, Codex or Cursor."""

import json
import re

from forge_tui.base.errors import ForgeError
from forge_tui.base.git import Repo
from forge_tui.guard.agents import AGENT_HOSTS, HOOK_SECONDS, encode_reply, not_checked
from forge_tui.guard.install.edits import FileEdit, hook_command
from forge_tui.guard.install.json_splice import JsonNode, parse_nodes, paths_below, with_first, without
from forge_tui.prefs.files import jsonc

_OURS = re.compile(r"forge[-_]tui guard hook ")
_NO_PROGRAM = "forge-tui did not run. Is it installed, and on PATH?"


def hook_entry(host: str, command: str) -> dict[str, object]:
    """Returns what goes in the list of each event. A host would say little of a missing program, so we do."""
    if host == "cursor":
        return {"command": command, "timeout": HOOK_SECONDS}
    command = f"{command} || echo '{encode_reply(host, not_checked(_NO_PROGRAM))}'"
    return {"hooks": [{"type": "command", "command": command, "timeout": HOOK_SECONDS}]}


class AgentSettings(FileEdit):
    def __init__(self, repo: Repo, host: str) -> None:
        super().__init__(repo, repo.root / AGENT_HOSTS[host].file)
        self._host = host
        self._blank = {"version": 1} if host == "cursor" else {}

    def added(self, text: str) -> str:
        host = AGENT_HOSTS[self._host]
        if not jsonc.value_tokens(text):
            text = f"{text.rstrip()}\n{json.dumps(self._blank, indent=2)}\n".lstrip()
        for event in (host.stop_event, host.start_event):
            text = self._with_entry(text, event)
        return text

    def removed(self, text: str) -> str:
        if not jsonc.decode(text, str(self.path)):
            return text
        while path := _path_to_our_hook(text):
            # What held nothing but our hook goes with it.
            while len(path) > 2 and _holds_one_hook(path[-2]):
                path.pop()
            text = without(text, path[-2], path[-1])
            if "".join(text.split()) == json.dumps(self._blank, separators=(",", ":")):
                return ""
        return text

    def _with_entry(self, text: str, event: str) -> str:
        entry, root = hook_entry(self._host, hook_command(self._host)), parse_nodes(text)
        hooks = root.child("hooks")
        if not hooks:
            return with_first(text, root, "hooks", {event: [entry]})
        entries = hooks.child(event)
        if text[hooks.opening] != "{" or (entries and text[entries.opening] != "["):
            raise ForgeError(f"In {self.path}, `hooks` is not an object of lists.", "Mend that, and try again.")
        return with_first(text, entries, "", entry) if entries else with_first(text, hooks, event, [entry])


def _path_to_our_hook(text: str) -> list[JsonNode]:
    for path in paths_below(parse_nodes(text)):
        command = path[-1].child("command")
        if command and len(path) > 3 and path[1].key == "hooks" and _OURS.search(text, command.opening, command.end):
            return path
    return []


def _holds_one_hook(node: JsonNode) -> bool:
    return len([child for child in node.children if child.key != "matcher"]) == 1
