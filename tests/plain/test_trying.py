import asyncio

from forge_tui.journal.questions import Preview, ShipOffer
from forge_tui.plain.questions import answer_for, choice_named


async def test_trying_gives_the_address_and_leaves_the_question_open(tmp_path, capsys):
    preview = Preview(str(tmp_path), {"PAGE": "shop"}, "echo http://localhost:$PORT/$PAGE; sleep 600")
    offer = ShipOffer("T-1", ["merge"], "fix: a\n\nForge-Run: r\n", preview=preview, id="ship")
    printed = ""

    async def enter_once_open(_prompt):
        nonlocal printed
        while "Open" not in printed:
            await asyncio.sleep(0.01)
            printed += capsys.readouterr().err
        return ""

    async with asyncio.timeout(60):
        assert await answer_for(offer, choice_named("t", offer), "t", enter_once_open) is None
    assert printed.rstrip().endswith("/shop")
