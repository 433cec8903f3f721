"""Redacts a project's file for the model. What only looks secret stays if it is committed or the model wrote it."""

from forge_tui.agent.tools.tool import ToolContext
from forge_tui.base.redaction.credential_patterns import find_credentials
from forge_tui.base.redaction.secret_names import is_secret_path
from forge_tui.base.redaction.secret_values import secrets_in_file
from forge_tui.ecosystems.roles import is_test_material


def redacted_source(tool_context: ToolContext, name: str, text: str) -> str:
    """Returns the file's text as the model may see it, with the same lines. Blocks."""
    if is_secret_path(name):
        tool_context.redactor.learn(secrets_in_file(text))
        return tool_context.redactor.hide_contents(text)
    if any(find_credentials(text)):
        allow_source(
            tool_context, name, tool_context.git.file_at(tool_context.task.place.base, name).decode(errors="replace")
        )
    return tool_context.redactor.hide(text)


def allow_source(tool_context: ToolContext, name: str, text: str) -> None:
    """Tells the redactor to leave alone what looks secret in text that is committed, or that the model wrote.

    A token with an issuer's prefix passes only in tests.
    """
    is_fixture = is_test_material(name)
    found = (one for one in find_credentials(text) if is_fixture or not one.is_certain)
    tool_context.redactor.allow(text[one.start : one.end] for one in found)
