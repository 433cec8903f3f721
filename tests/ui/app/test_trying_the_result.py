import re
import sys

from forge_tui.base.http import http_client
from forge_tui.journal import events as ev
from forge_tui.journal.evidence import GateReport
from forge_tui.journal.questions import Answer, Preview, ShipOffer
from tests.support.cockpit import cockpit


async def test_one_key_serves_the_worktree_and_the_question_comes_back(repo, tmp_path):
    (tmp_path / "work").mkdir()
    (tmp_path / "work/index.html").write_text("The new page")
    command = f"{sys.executable} -m http.server --bind 127.0.0.1 $PORT"
    preview = Preview(str(tmp_path / "work"), {"FLAVOUR": "lemon"}, command)
    async with cockpit(repo) as ui:
        await ui.begin()
        tree = await ui.change({"a.txt": "a\n"})
        offer = ShipOffer("T-1", ["merge"], "fix: a\n\nForge-Run: r\n", preview=preview, id="ship")
        await ui.emit(ev.GateFinished("T-1", GateReport(tree, "verified")), ev.Asked(offer))
        await ui.dialog("outside the sandbox")

        await ui.press("t")
        await ui.sees("Open http://127.0.0.1:")
        address = re.search(r"Open (\S+)", ui.text[ui.text.index("Open http") :])[1]
        async with http_client(direct=True) as client:
            assert (await client.get(address)).text == "The new page"
        await ui.press(*"!echo $FLAVOUR; ls", "enter")
        await ui.sees("lemon", "index.html", "exit 0")
        await ui.press("escape")
        await ui.sees(but_not=["lemon"])
        await ui.press("escape")

        await ui.dialog("Ship this change?")
        assert ui.orders == []

        await ui.press("t")
        await ui.sees("Open http://127.0.0.1:")
        await ui.emit(ev.Answered("ship", Answer("revise", "Make it grey")))  # As when words in the prompt answer it.
        await ui.sees(but_not=["Open http://127.0.0.1:"])
