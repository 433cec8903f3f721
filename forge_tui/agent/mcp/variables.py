"""Expanding `${NAME}` and `${NAME:-default}` in a server's definition."""

import os
import re
from pathlib import Path

from msgspec import structs

from forge_tui.base.child_env import child_environment
from forge_tui.base.errors import ForgeError
from forge_tui.base.redaction.secret_names import hide_secrets, is_secret_variable
from forge_tui.prefs.mcp_servers import McpServerDefinition

_VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}")
_PASSWORD = re.compile(r"[^/:@\s]+:[^/@\s]+(?=@)")  # With its user's name.
_SHORTEST_SECRET = 8
_PROJECT_FOLDER = ("CLAUDE_PROJECT_DIR", "workspaceFolder", "workspaceRoot", "PWD")  # As other programs name it.


def is_literal_secret(name: str, value: str) -> bool:
    """Whether the value of a variable or a header is a secret that is written out."""
    is_secret = name.lower() == "authorization" or is_secret_variable(name.replace("-", "_"), value)
    return is_secret and len(value) >= _SHORTEST_SECRET and not _VARIABLE.search(value)


class VariableExpander:
    """Fills in a definition's variables, and remembers the secrets so that the server cannot repeat them."""

    def __init__(self, root: Path) -> None:
        self._environment = child_environment() | dict.fromkeys(_PROJECT_FOLDER, str(root))
        self._environment |= {"workspaceFolderBasename": root.name, "userHome": str(Path.home())}
        self._secrets: set[str] = set()

    def fill(self, definition: McpServerDefinition) -> McpServerDefinition:
        return structs.replace(
            definition,
            command=self._expand(definition.command),
            args=list(map(self._expand, definition.args)),
            url=self._expand(definition.url),
            env={name: self._noted(name, self._expand(value)) for name, value in definition.env.items()},
            headers={name: self._noted(name, self._expand(value)) for name, value in definition.headers.items()},
        )

    def note_secret(self, secret: str) -> None:
        if len(secret) >= _SHORTEST_SECRET:
            self._secrets.add(secret)

    def note_passwords(self, variables: dict[str, str]) -> dict[str, str]:
        """Remembers the passwords in any addresses among the variables, and returns the variables."""
        for value in variables.values():
            self._secrets.update(_PASSWORD.findall(value))
        return variables

    def hide(self, text: str) -> str:
        return hide_secrets(text, self._secrets)

    def _expand(self, text: str) -> str:
        return _VARIABLE.sub(self._value, text)

    def _value(self, found: re.Match[str]) -> str:
        name, default = found[1], found[2]
        if default is not None and not self._environment.get(name):
            return default
        if name not in self._environment:
            raise ForgeError(f"${name} is {'never passed to a server' if name in os.environ else 'not set'}")
        return self._noted(name, self._environment[name])

    def _noted(self, name: str, value: str) -> str:
        if is_literal_secret(name, value):
            self._secrets.add(value)
        return value
