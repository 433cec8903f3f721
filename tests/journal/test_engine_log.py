import stat

from forge_tui.client.connection import EngineConnection
from forge_tui.commands.handlers.project.doctor import machine
from forge_tui.journal.engine_log import MOST_BYTES, engine_log_file, open_engine_log, trim_log


async def test_why_an_engine_died_is_in_a_private_log_that_doctor_names(repo, monkeypatch):
    monkeypatch.setenv("PYTHONHOME", str(repo.root))
    link = await EngineConnection.spawn(repo.root)
    assert [batch async for batch in link.batches()] == []
    link.close()
    assert "Fatal Python error" in engine_log_file().read_text()
    assert stat.S_IMODE(engine_log_file().stat().st_mode) == 0o600
    assert str(engine_log_file()) in next(machine.diagnose_engine_log(repo.root)).message


def test_a_long_log_keeps_its_newest_lines_and_can_still_be_written():
    with open_engine_log() as log:
        log.write(b"old line\n" * MOST_BYTES + b"new line\n")
        trim_log(log.fileno())
        log.write(b"next line\n")
    text = engine_log_file().read_text()
    assert len(text) < MOST_BYTES and text.startswith("old line\n") and text.endswith("new line\nnext line\n")
