from forge_tui.context.symbol_lookup import find_symbol
from tests.support.code_index import SHOP


def places(sites):
    return [f"{site.path}:{site.line}" for site in sites]


def test_definitions_and_uses_are_found_with_a_cold_index_and_comments_are_not(repo):
    repo.commit(SHOP)
    repo.write({"app/new.py": "def f():\n    round_cents(1)\n"})
    found = find_symbol(repo.handle, repo.root, "round_cents()", most=9)
    assert places(found.definitions) == ["shop/money.py:1"]
    assert places(found.references) == ["app/new.py:2", "shop/cart.py:1", "shop/cart.py:10", "shop/stock.py:1"]
    assert found.references[2].symbol.full_name == "Cart.total_price" and not found.is_cut

    few = find_symbol(repo.handle, repo.root, "round_cents", under="shop", most=1)
    assert places(few.references) == ["shop/cart.py:1"] and few.is_cut


def test_an_owner_narrows_the_definitions(repo):
    repo.commit(SHOP | {"list.rs": "impl List { fn add() {} }\n"})
    for name, expected in {"List::add": ["list.rs:1"], "items.add": ["list.rs:1", "shop/cart.py:5"], "(": []}.items():
        assert places(find_symbol(repo.handle, repo.root, name, most=9).definitions) == expected
