"""A small MCP server of the handshake era, in plain JSON-RPC so that it starts in milliseconds.

Run as a script, it serves stdio and notes each start and call in the file that it is given.
"""

import json
import os
import sys

READS = {"readOnlyHint": True}
TOOLS = {
    "echo": READS,
    "environment": READS,
    "flood": READS,
    "hang": READS,
    "die": READS,
    "browse": READS | {"openWorldHint": True},
    "purge": READS | {"destructiveHint": True},
    "save": {},
    "*": {},
    **{f"filler_{number}": {} for number in range(50)},
}
SCHEMA = {"type": "object", "properties": {"text": {"type": "string"}}}
PAGE = 20


def respond(request, note):
    params = request.get("params", {})
    match request["method"]:
        case "initialize":
            about = {"name": "notes", "version": "1"}
            result = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": about}
        case "tools/list":
            start = int(params.get("cursor", 0))
            page = [
                {"name": name, "description": f"Does {name}.", "inputSchema": SCHEMA, "annotations": TOOLS[name]}
                for name in list(TOOLS)[start : start + PAGE]
            ]
            result = {"tools": page} | ({"nextCursor": str(start + PAGE)} if start + PAGE < len(TOOLS) else {})
        case "tools/call":
            note(params["name"])
            if params["name"] == "die":
                sys.exit("out of ink")
            if params["name"] == "hang":
                return None
            texts = {"environment": json.dumps(dict(os.environ)), "flood": "\x1b[2Jline\n" * 100_000}
            text = texts.get(params["name"], params.get("arguments", {}).get("text", ""))
            result = {"content": [{"type": "text", "text": text}]}
        case _:
            return {"jsonrpc": "2.0", "id": request["id"], "error": {"code": -32601, "message": "No such method"}}
    return {"jsonrpc": "2.0", "id": request["id"], "result": result}


def serve(log, mode=""):
    def note(word):
        with open(log, "a") as file:  # noqa: PTH123 Importing pathlib would double the start-up time.
            print(word, file=file)

    note(f"started:{os.getpid()}")
    if mode == "mute":
        sys.stdin.read()
    print("A banner that is not JSON", flush=True)
    for request in map(json.loads, sys.stdin):
        if "id" in request and (reply := respond(request, note)):
            print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    serve(*sys.argv[1:])
