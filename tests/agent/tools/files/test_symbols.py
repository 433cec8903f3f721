from tests.support.code_index import SHOP
from tests.support.toolbox import ToolHarness, add_worktree


async def test_find_symbol_shows_the_definition_and_its_uses_in_the_tasks_own_tree(repo):
    repo.commit(SHOP)
    desk = ToolHarness(repo, add_worktree(repo))
    (desk.folder / "shop/money.py").write_text("\n" + SHOP["shop/money.py"])

    result = await desk.call("find_symbol", name="round_cents")
    assert result.summary == "1 definition, 3 uses"
    assert result.output.splitlines()[:4] == [
        "shop/money.py:2-3 round_cents\tdef round_cents(amount):",
        "Used in shop/cart.py",
        "1\tfrom shop.money import round_cents",
        "10\treturn round_cents(sum(self.items))\t[in Cart.total_price]",
    ]
    assert "search_text" in (await desk.call("find_symbol", name="round_cents", path="tests")).output
    assert (await desk.call("find_symbol", name="Cart", path=str(repo.root))).failed
