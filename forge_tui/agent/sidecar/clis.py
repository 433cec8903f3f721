"""The class that drives each CLI of `providers/table.py`, by the name of its program."""

from forge_tui.agent.sidecar.claude import ClaudeCli
from forge_tui.agent.sidecar.cli import SidecarCli
from forge_tui.agent.sidecar.codex import CodexCli
from forge_tui.agent.sidecar.google import AgyCli, GeminiCli

SIDECAR_CLIS: dict[str, type[SidecarCli]] = {
    "claude": ClaudeCli,
    "codex": CodexCli,
    "agy": AgyCli,
    "gemini": GeminiCli,
}
