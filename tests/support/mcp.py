"""Configuring the test server, and watching what it is asked."""

import json
import sys
from pathlib import Path


class NotesServer:
    """`definition()` goes into a configuration; `calls` and `starts` are what has happened since."""

    def __init__(self, folder):
        self._log = folder / "server.log"

    def definition(self, *mode, **more):
        script = Path(__file__).with_name("mcp_server.py")
        return {"command": sys.executable, "args": ["-IS", str(script), str(self._log), *mode], **more}

    @property
    def calls(self):
        return [word for word in self._words() if not word.startswith("started:")]

    @property
    def starts(self):
        return [int(word.removeprefix("started:")) for word in self._words() if word.startswith("started:")]

    def _words(self):
        return self._log.read_text().split() if self._log.exists() else []


def share(repo, **servers):
    repo.commit({".mcp.json": json.dumps({"mcpServers": servers})})
