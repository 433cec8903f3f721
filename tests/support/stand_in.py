"""Stands in for claude, codex, gemini or agy: `stand_in.py NAME FOLDER ARGUMENTS...`. See `Clis`."""

import json
import os
import subprocess
import sys

USAGE = {"input_tokens": 1000, "output_tokens": 50}


def emit(**event):
    print(json.dumps(event), flush=True)


def shell(run):
    return subprocess.run(run["shell"], shell=True, stdout=subprocess.PIPE, text=True).stdout


def claude(run, answer):
    def message(kind, *content):
        emit(type=kind, message={"role": kind, "model": "claude-sonnet-5-6", "content": content})

    emit(type="system", subtype="init", model="claude-sonnet-5-6")
    for _ in range(run.get("requests", 1)):
        emit(
            type="stream_event",
            event={"type": "message_start", "message": {"model": "claude-sonnet-5-6", "usage": USAGE}},
        )
        emit(
            type="stream_event", event={"type": "content_block_delta", "delta": {"type": "text_delta", "text": "Look"}}
        )
        emit(type="stream_event", event={"type": "message_delta", "usage": USAGE})
    message("assistant", {"type": "text", "text": "Looking."})
    if "shell" in run:
        message("assistant", {"type": "tool_use", "id": "toolu_1", "name": "Bash", "input": {"command": run["shell"]}})
        message("user", {"type": "tool_result", "tool_use_id": "toolu_1", "content": shell(run)})
    for event in run.get("events", ()):
        emit(**event)
    structured = {"structured_output": run["result"]} if isinstance(run.get("result"), dict) else {}
    failure = {"is_error": True, "result": run["error"]} if "error" in run else {}
    if run.get("greedy"):
        share = float(sys.argv[sys.argv.index("--max-budget-usd") + 1])
        failure = {"is_error": True, "terminal_reason": "budget_exhausted", "total_cost_usd": share + 0.01}
    emit(**{"type": "result", "is_error": False, "result": answer, "total_cost_usd": 0.25, **structured, **failure})


def codex(run, answer):
    emit(type="thread.started", thread_id="1")
    if "shell" in run:
        emit(type="item.completed", item={"id": "item_0", "type": "agent_message", "text": "Looking."})
        item = {"id": "item_1", "type": "command_execution", "command": run["shell"]}
        emit(type="item.started", item=item | {"status": "in_progress"})
        emit(type="item.completed", item=item | {"status": "completed", "aggregated_output": shell(run)})
    if "error" in run:
        return emit(type="turn.failed", error={"message": run["error"]})
    emit(type="item.completed", item={"id": "item_2", "type": "agent_message", "text": answer})
    return emit(type="turn.completed", usage=USAGE | {"cached_input_tokens": 400})


def gemini(run, answer):
    emit(type="tool_use", tool_id="1", tool_name="read_file", parameters={"path": "answer.txt"})
    emit(type="tool_result", tool_id="1", status="success")
    for piece in ("Here it is.\n```json\n", answer, "\n```"):
        emit(type="message", role="assistant", content=piece, delta=True)
    emit(type="result", status="success", stats=USAGE)


def agy(run, answer):
    emit(event="step_update", step_update={"step_index": 1, "state": "DONE", "text_delta": answer})
    emit(event="result", result={"status": "SUCCESS", "response": answer, "usage": USAGE})


def main(name, folder, *arguments):
    with open(f"{folder}/{name}.json") as file:  # noqa: PTH123 (pathlib would double its start-up)
        script = json.load(file)
    if arguments[1:] == ("status",):
        print(script["login"])
        sys.exit(0 if script["logged_in"] else 'Not logged in {"loggedIn": false}')
    with open(f"{folder}/{name}.calls", "a+") as calls:  # noqa: PTH123
        calls.seek(0)
        run = script["runs"][len(calls.readlines())]
        print(json.dumps({"arguments": arguments, "prompt": sys.stdin.read(), "env": dict(os.environ)}), file=calls)
    result = run.get("result", "")
    print("A line that is not JSON")
    emit(type="a kind from a later version")
    globals()[name](run, result if isinstance(result, str) else json.dumps(result))
    sys.exit(run.get("exit", 1 if "error" in run else 0))


main(*sys.argv[1:])
