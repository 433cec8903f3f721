"""Tells the redactor what a file of the project holds, before any of it is shown."""

from forge_tui.agent.tools.tool import Bench
from forge_tui.base.credential_shapes import find_credentials
from forge_tui.base.secret_files import is_secret
from forge_tui.base.secret_values import in_secret_file
from forge_tui.workspace.runners.roles import is_test_material


def redacted_source(bench: Bench, name: str, text: str) -> str:
    """Returns the file's text as the model may see it, with the same lines. Blocks."""
    if is_secret(name):
        bench.redactor.learn(in_secret_file(text))
        return bench.redactor.hide_contents(text)
    if any(find_credentials(text)):
        allow_source(bench, name, bench.git.file_at(bench.task.place.base, name).decode(errors="replace"))
    return bench.redactor.hide(text)


def allow_source(bench: Bench, name: str, text: str) -> None:
    """For text that is committed, or that the model wrote. A token with an issuer's prefix passes only in tests."""
    is_fixture = is_test_material(name)
    found = (one for one in find_credentials(text) if is_fixture or not one.is_certain)
    bench.redactor.allow(text[one.start : one.end] for one in found)
