"""No secret leaves a run, and what needs one still works."""

import asyncio
import json
import shutil

from forge_tui.base.redaction.secret_names import HIDDEN
from forge_tui.cli.verify import verify
from forge_tui.commands.handlers.history.export import export
from forge_tui.gsd.backlog import add_item
from forge_tui.journal import events as ev
from forge_tui.journal.redaction import read_exact_state
from forge_tui.present.result import exit_code, result_json
from forge_tui.present.transcript import entry_lines
from tests.support.forge import BUGGY, CHECK, DONE, FIX, Forge, call, say
from tests.support.live_run import start_run

TOKEN, PASSWORD = "ghp" + "_" + "Zq7Lm2Xc9Vb4Nn8Rt5" + "Yw1Ke6Jh3Gf0DsAaPo", "made" + "up4711pw"
ADDRESS = f"postgres://app:{PASSWORD}@db.invalid/app"
# It passes only with the true password, and prints it when it fails.
NEEDS_PASSWORD = f'p=${{URL#*app:}}; p=${{p%@*}}; [ ${{#p}} = {len(PASSWORD)} ] && {CHECK} || ! echo "no luck: $p"\n'


def leaks(*texts):
    return [secret for secret in (TOKEN[4:14], PASSWORD, "\x1b") for text in texts if secret.lower() in text.lower()]


async def test_a_check_with_a_password_runs_after_a_resume_and_nothing_records_it(repo):
    repo.commit(BUGGY | {"db.sh": NEEDS_PASSWORD, ".gsd/PROJECT.md": "# Answers\n"})
    wrong = call("edit_file", path="answer.txt", old_text="41", new_text="43")
    right = call("edit_file", path="answer.txt", old_text="43", new_text="42")
    done = call("submit", outcome="done", title=f"fix: {TOKEN}", summary=f"Tried \x1b[2J{TOKEN[:9]}\x07{TOKEN[9:]}")
    forge = Forge(repo, [[say(f"Using {TOKEN}"), wrong, DONE], [DONE], [DONE], [right, done]])
    paused = await forge.run(f"{TOKEN} is \x1b[31mrefused", checks=[f"URL={ADDRESS} sh db.sh"], ship="merge")
    assert exit_code(paused) == 3 and f"no luck: {HIDDEN}" in str(paused.unit.messages)

    state = await forge.resume()

    assert exit_code(state) == 0 and repo.read("answer.txt") == "42\n"
    folder = repo.handle.private_folder / "runs" / state.id
    sent = str([message for message in state.unit.messages if message["role"] == "user"])
    history, journal = repo.git("log", "--all", "--decorate", "-p"), (folder / "journal.jsonl").read_text()
    assert not leaks(history, journal, sent, str(result_json(state)), str(forge.events), state.task.place.branch)
    assert not leaks(str([entry_lines(entry) for entry in state.entries[len(paused.entries) :]]))


async def test_verify_runs_a_redacted_check_where_it_shipped_and_says_so_elsewhere(repo):
    repo.commit(BUGGY | {"db.sh": NEEDS_PASSWORD})
    await Forge(repo, [[FIX, DONE]]).run(checks=[f"URL={ADDRESS} sh db.sh"], ship="merge")

    here = await asyncio.to_thread(verify, repo.root, None, False)
    shutil.rmtree(repo.handle.private_folder / "runs")
    elsewhere = await asyncio.to_thread(verify, repo.root, None, True)

    assert (here.exit_code, elsewhere.exit_code) == (0, 4) and "was redacted" in str(elsewhere.lines)
    assert not leaks(str(here), str(elsewhere))


def test_a_reply_is_replayed_exactly_though_neither_its_stream_nor_the_journal_has_its_secret(repo):
    run = start_run(repo)
    run.emit(ev.UnitStarted("U", "T-1", "executor", "model", "", []))
    thought = f"It could be {TOKEN}"
    for at in range(0, len(thought), 5):
        run.emit(ev.Streamed("U", 0, "thinking", thought[at : at + 5]))
    blocks = [
        {"type": "thinking", "thinking": thought, "signature": "signed"},
        {"type": "tool_use", "id": "c1", "name": "run_command", "input": {"command": f"psql {ADDRESS}"}},
    ]
    run.emit(ev.ModelReplied("U", "model", blocks, "tool_use", ev.Usage(), 0))
    run.close()

    streamed = "".join(event.text for event in run.events if isinstance(event, ev.Streamed))
    assert HIDDEN in streamed and not leaks(streamed, (run.folder / "journal.jsonl").read_text())
    for unit in (run.state.units["U"], read_exact_state(run.folder).units["U"]):
        assert unit.messages[-1]["content"] == blocks and unit.calls[0].arguments == blocks[1]["input"]


def test_an_export_redacts_a_journal_that_was_written_with_secrets(repo):
    run = start_run(repo)
    run.close()
    repo.write({".env": f"DB_PASSWORD={PASSWORD}\n"})
    with (run.folder / "journal.jsonl").open("a") as journal:
        journal.write(json.dumps({"type": "steered", "text": f"Try {TOKEN} or {PASSWORD}"}) + "\n")

    for kind in ("md", "html"):
        export(repo.root, None, kind, f"run.{kind}")
        assert "secret hidden" in repo.read(f"run.{kind}") and not leaks(repo.read(f"run.{kind}"))


def test_a_backlog_item_has_no_secret_in_its_name_or_its_text(repo):
    repo.commit({".gsd/PROJECT.md": "# Answers\n"})
    item = add_item(repo.root, f"{TOKEN} is refused\nby {ADDRESS}")
    assert "is refused" in repo.read(item.path) and not leaks(item.path, repo.read(item.path))
