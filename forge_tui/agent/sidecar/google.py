"""Google's two CLIs, which only challenge. With nobody to ask, both refuse whatever would write."""

import json
from pathlib import Path

from forge_tui.agent.sidecar.cli import SidecarCli, usage_of
from forge_tui.agent.sidecar.process import SidecarCommand
from forge_tui.journal.events import Json


class GeminiCli(SidecarCli):
    """Runs the Gemini CLI and reads its stream of events."""

    takes_schema = False

    def launch(self, scratch: Path) -> SidecarCommand:
        words = ["gemini", "--output-format", "stream-json", "--approval-mode", "default", *self.model_option()]
        return SidecarCommand(words, self.request.prompt)

    def take(self, event: Json) -> None:
        if event["type"] == "message" and event["role"] == "assistant":
            self.relay.stream(event["content"])
        elif event["type"] == "tool_use":
            self.say(self.relay.take_draft())
            self.relay.call(event["tool_id"], event["tool_name"], event["parameters"])
        elif event["type"] == "tool_result":
            self.relay.finish(event["tool_id"], event.get("output") or "", failed=event["status"] != "success")
        elif event["type"] == "result":
            self.answer = self.relay.take_draft()
            self.say(self.answer)
            self.error = "" if event["status"] == "success" else str(event.get("error", {}).get("message", "an error"))
            self.relay.spend(usage_of(event.get("stats") or {}, cached="cached", included=True), None)


class AgyCli(SidecarCli):
    """Runs Antigravity's `agy` and reads its stream of events."""

    def launch(self, scratch: Path) -> SidecarCommand:
        """Returns the command. The prompt goes in as an event, since a diff can outgrow `--print`'s argument."""
        request = self.request
        words = ["agy", "--input-format", "stream-json", "--output-format", "stream-json", "--sandbox"]
        words += ["--print-timeout", f"{request.seconds:.0f}s", *self.model_option()]
        words += ["--json-schema", json.dumps(request.schema)] if request.schema else []
        return SidecarCommand(
            words, json.dumps({"event": "user", "message": {"role": "user", "content": request.prompt}}) + "\n"
        )

    def take(self, event: Json) -> None:
        if event["event"] == "step_update":
            self._relay(event["step_update"])
        elif event["event"] == "result":
            result = event["result"]
            self.say(self.relay.take_draft())
            structured = result.get("structured_output")
            self.answer = json.dumps(structured) if structured else str(result.get("response") or "")
            self.error = "" if result["status"] == "SUCCESS" else str(result.get("error") or result["status"])
            self.relay.spend(usage_of(result.get("usage") or {}, cached="cache_read_tokens", included=False), None)

    def _relay(self, step: Json) -> None:
        self.relay.stream(step.get("text_delta") or "")
        if tool := step.get("tool_info"):
            self.say(self.relay.take_draft())
            call = str(step["step_index"])
            self.relay.call(call, tool["name"], tool.get("parameters") or {})
            if step["state"] != "ACTIVE":
                self.relay.finish(call, str(tool.get("output") or ""), failed=step["state"] != "DONE")
