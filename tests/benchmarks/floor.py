"""The least that a Textual app can do: a prompt, and a pane that follows a reply as plain text."""

import os
import sys

from textual.app import App
from textual.widgets import Static, TextArea


class Floor(App):
    CSS = "Static { height: 1fr; } TextArea { height: 3; }"

    def compose(self):
        yield Static("Ready", markup=False)
        yield TextArea()

    def on_mount(self):
        self.query_one(TextArea).cursor_blink = False
        if sys.argv[1:]:
            self._text = ""
            self.set_interval(1 / 20, self._paint)
            self.run_worker(self._read())

    def _paint(self):
        rows = [line[:78] for line in self._text[-4000:].splitlines()]
        self.query_one(Static).update("\n".join(rows[-33:]), layout=False)

    async def _read(self):
        import json

        import httpx2

        message = {"role": "user", "content": [{"type": "text", "text": "Go."}]}
        body = {"model": "claude-sonnet-5-5", "max_tokens": 1000, "stream": True, "system": [], "messages": [message]}
        headers = {"authorization": f"Bearer {os.environ['ANTHROPIC_API_KEY']}"}
        client = httpx2.AsyncClient(base_url=os.environ["ANTHROPIC_BASE_URL"], headers=headers)
        async with client, client.stream("POST", "/v1/messages", json=body) as response:
            async for line in response.aiter_lines():
                if "text_delta" in line:
                    self._text += json.loads(line.removeprefix("data:"))["delta"]["text"]


if __name__ == "__main__":
    Floor().run()
