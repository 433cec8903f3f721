import json
import subprocess
import sys

import pytest

from forge_tui.base.display import progress
from forge_tui.base.display.styled_lines import plain_text
from forge_tui.base.errors import ForgeError
from forge_tui.commands.handlers.project import context as command
from tests.support.code_index import SHOP


def test_a_piped_report_gives_paths_from_the_root_best_first(repo):
    repo.commit(SHOP)
    report = b"\xef\xbb\xbfsend_receipt fails\r\n\xff\x00"
    arguments = ["forge-tui", "context", "--json", "-"]
    done = subprocess.run(arguments, cwd=repo.root / "tests", input=report, capture_output=True, check=True)
    best = json.loads(done.stdout)["files"][0]
    assert (best["path"], best["symbols"]) == ("shop/mail.py", ["send_receipt 1-2"])


def test_a_person_sees_progress_reasons_and_symbols(repo, monkeypatch, capsys):
    repo.commit(SHOP)
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    path, reason, symbols = plain_text(command.context(repo.root, "receipts", brief=False).lines).splitlines()
    assert (path, reason, symbols) == (" 1  shop/mail.py", "    mentions receipts", "    send_receipt 1-2")
    assert capsys.readouterr().err.endswith("\r\x1b[KIndexing files: 7 of 7\r\x1b[K")
    assert "./: shop/(5) tests/(1)" in plain_text(command.context(repo.root, "receipts", brief=True).lines)


def test_no_match_and_no_words_are_explained(repo):
    assert "Nothing matches in 1 file" in plain_text(command.context(repo.root, "walrus", brief=False).lines)
    with pytest.raises(ForgeError, match="no words"):
        command.context(repo.root, " \n", brief=False)
