"""Codex: `codex exec`."""

import json
import re
from pathlib import Path

from forge_tui.agent.sidecar.cli import SidecarCli, usage_of
from forge_tui.agent.sidecar.process import SidecarCommand
from forge_tui.agent.sidecar.reach import readable_folders
from forge_tui.journal.events import Json

_RETRY = re.compile(r"Reconnecting\.+ (\d+)/(\d+)")  # It reports a retry as an error, in these words.
_PROFILE = "forge-tui"
_TMP = Path("/tmp")
_STRICT_KEYWORDS = ("type", "description", "enum")


class CodexCli(SidecarCli):
    """Runs Codex and reads its stream of events."""

    def launch(self, scratch: Path) -> SidecarCommand:
        request = self.request
        words = ["codex", "exec", "--json", "--ephemeral"]
        for name, value in self._settings().items():
            words += ["-c", f"{name}={value}"]
        if request.schema:
            (scratch / "schema.json").write_text(json.dumps(strict_schema(request.schema)))
            words += ["--output-schema", str(scratch / "schema.json")]
        return SidecarCommand([*words, *self.model_option(), "-"], request.prompt)

    def _settings(self) -> dict[str, str]:
        """Returns TOML values for a permission profile. Under `--sandbox`, its commands could read every file."""
        reach = self.request.reach
        rights = dict.fromkeys(map(str, readable_folders(reach)), "read")
        if self.request.writes:
            shared = [] if any(_TMP.resolve() in path.parents for path in reach.hidden) else [_TMP]
            rights |= dict.fromkeys(map(str, [reach.folder, *shared, *self.writable]), "write")
            rights |= dict.fromkeys(map(str, reach.read_only), "read")
        # It shows nothing again below what it denies, so a folder with shown parts is only left off the list.
        rights |= {str(path): "deny" for path in reach.hidden if any(str(above) in rights for above in path.parents)}
        table = ", ".join(f"{_toml(path)} = {_toml(right)}" for path, right in {":minimal": "read", **rights}.items())
        return {
            "default_permissions": _toml(_PROFILE),
            f"permissions.{_PROFILE}.filesystem": f"{{{table}}}",
            "shell_environment_policy.exclude": _toml(list(reach.secret_variables)),
        }

    def take(self, event: Json) -> None:
        if event["type"] in ("item.started", "item.completed"):
            self._relay(event["item"], is_done=event["type"] == "item.completed")
        elif event["type"] == "turn.completed":
            # It gives one sum for all its requests and names no model, which is too little for a price.
            self.error = ""
            self.relay.spend(usage_of(event["usage"], cached="cached_input_tokens", included=True), None)
        elif event["type"] in ("error", "turn.failed"):
            self.error = str(event.get("error", event)["message"])
            if retry := _RETRY.match(self.error):
                self.relay.retry(int(retry[1]), int(retry[2]), 0, f"`codex` says: {self.error}")

    def _relay(self, item: Json, *, is_done: bool) -> None:
        if item["type"] == "agent_message" and is_done:
            self.say(item["text"])
            self.answer = item["text"]
        elif item["type"] == "reasoning" and is_done:
            self.relay.say(item["text"], thinking=True)
        elif call := _call_in(item):
            self.relay.call(item["id"], *call)
            if is_done:
                failed = item.get("status", "completed") != "completed"
                self.relay.finish(item["id"], item.get("aggregated_output") or "", failed=failed)


def _toml(value: str | list[str]) -> str:
    return json.dumps(value, ensure_ascii=False)


def _call_in(item: Json) -> tuple[str, Json] | None:
    """Returns the tool and the arguments that an item is shown as, if it is a call."""
    match item["type"]:
        case "command_execution":
            return "run_command", {"command": item["command"]}
        case "file_change":
            return "edit_file", {"path": ", ".join(change["path"] for change in item["changes"])}
        case "mcp_tool_call":
            return f"{item['server']}.{item['tool']}", item.get("arguments") or {}
        case "web_search":
            return "web_search", {"query": item["query"]}
    return None


def strict_schema(schema: Json) -> Json:
    """Returns a schema as OpenAI's strict mode wants it: every property required, no others, and no defaults."""
    kept = {keyword: schema[keyword] for keyword in _STRICT_KEYWORDS if keyword in schema}
    if "enum" in schema:
        kept.setdefault("type", "string")
    if "anyOf" in schema:
        kept["anyOf"] = [strict_schema(choice) for choice in schema["anyOf"]]
    if "items" in schema:
        kept["items"] = strict_schema(schema["items"])
    if "properties" in schema:
        properties = {name: strict_schema(field) for name, field in schema["properties"].items()}
        kept |= {"properties": properties, "required": list(properties), "additionalProperties": False}
    return kept
