import stat

from forge_tui.commands.doctor import machine
from forge_tui.runs.engine_log import MOST_BYTES, log_file, open_log, trim
from forge_tui.runs.link import EngineLink


async def test_why_an_engine_died_is_in_a_private_log_that_doctor_names(repo, monkeypatch):
    monkeypatch.setenv("PYTHONHOME", str(repo.root))
    link = await EngineLink.spawn(repo.root)
    assert [batch async for batch in link.batches()] == []
    link.close()
    assert "Fatal Python error" in log_file().read_text()
    assert stat.S_IMODE(log_file().stat().st_mode) == 0o600
    assert str(log_file()) in next(machine.engine_log(repo.root)).message


def test_a_long_log_keeps_its_newest_lines_and_can_still_be_written():
    with open_log() as log:
        log.write(b"old line\n" * MOST_BYTES + b"new line\n")
        trim(log.fileno())
        log.write(b"next line\n")
    text = log_file().read_text()
    assert len(text) < MOST_BYTES and text.startswith("old line\n") and text.endswith("new line\nnext line\n")
