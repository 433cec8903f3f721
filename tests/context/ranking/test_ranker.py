import pytest
from hypothesis import given
from hypothesis import strategies as st

from forge_tui.context.finder import find_relevant_code
from forge_tui.context.ranking import candidates
from forge_tui.context.ranking.query import parse_query
from forge_tui.context.rendering.folder_tree import compact_tree
from tests.support.code_index import SHOP, choices, ranked
from tests.support.repos import SampleRepo

TRACE = """It crashed
Traceback (most recent call last):
  File "/srv/app/run.py", line 9, in main
  File "/usr/lib/python3/email/mail.py", line 70, in go
  File "C:\\site-packages\\shop\\stock.py", line 5, in f
"""


def test_each_kind_of_clue_finds_its_file_and_is_given_as_the_reason(repo):
    repo.commit(SHOP)
    clues = {
        "Reserving items goes below zero": ("shop/stock.py", "mentions Reserving"),
        "Cart.total_price() is off": ("shop/cart.py", "defines "),
        "修复send_receipt函数": ("shop/mail.py", "defines send_receipt"),
        "have a look at shop.mail": ("shop/mail.py", "named in the request"),
        "tests/test_cart.py is flaky": ("tests/test_cart.py", "named in the request"),
        "I get: the address was refused by the relay": ("shop/mail.py", 'has "'),
        TRACE: ("shop/stock.py", "line 5 is in the request"),
    }
    for request, (path, reason) in clues.items():
        best = choices(repo, request)[0]
        assert best.path == path and reason in best.reason, request


def test_imports_and_history_decide_between_files_that_read_alike(repo):
    twins = {f"app/{name}.py": "def retry(): ...\n" for name in ("alpha", "beta", "gamma")}
    repo.commit(twins | {"app/upload.py": "from app import gamma\n\ndef upload(): ...\n"})
    assert ranked(repo, "upload should retry")[:2] == ["app/upload.py", "app/gamma.py"]
    repo.commit({"app/beta.py": "def retry():  ...\n"}, "Back off after a timeout")
    assert ranked(repo, "retry on timeouts")[0] == "app/beta.py"


def test_where_too_many_files_match_the_rare_terms_and_the_named_files_are_kept(repo, monkeypatch):
    repo.commit(SHOP | {f"app/m{number}.py": "price = 1\n" for number in range(30)})
    request = "the price on a receipt, see shop.stock"
    unbounded = ranked(repo, request)
    monkeypatch.setattr(candidates, "_MOST_POSTINGS", 10)
    monkeypatch.setattr(candidates, "_MOST_FILES", 2)
    assert len(unbounded) > 30
    assert set(ranked(repo, request)) == set(unbounded[:2]) == {"shop/mail.py", "shop/stock.py"}


def test_each_level_adds_to_the_head_start(repo):
    repo.commit(SHOP)
    none, grep, symbols, full = (
        find_relevant_code(repo.handle, repo.root, "Cart.total_price is off", level=level)
        for level in ("none", "grep", "symbols", "map")
    )
    assert none == ("", [])
    assert "shop/: __init__.py cart.py mail.py money.py stock.py" in grep.text
    assert "total_price 8-10" not in grep.text and "\n  Cart.total_price 8-10" in symbols.text
    assert "round_cents:1" not in symbols.text and "shop/money.py: round_cents:1" in full.text
    assert full.chosen[0][0] == "shop/cart.py"


@pytest.mark.parametrize("tokens", [0, 30, 120, 400])
def test_the_head_start_keeps_to_its_budget_and_lists_what_it_shows(repo, tokens):
    repo.commit(SHOP | {f"shop/part{n % 9}/price{n}.py": "from shop import money\ntotal = 1\n" for n in range(60)})
    start = find_relevant_code(repo.handle, repo.root, "total price", tokens=tokens)
    assert len(start.text) <= 3 * tokens
    assert all(f"{path} ({reason})" in start.text for path, reason in start.chosen)
    assert bool(start.chosen) == (tokens > 30)


def test_with_no_time_to_index_paths_still_answer(repo, monkeypatch):
    monkeypatch.setattr("forge_tui.context.finder._PATIENCE_SECONDS", 0)
    repo.commit(SHOP)
    start = find_relevant_code(repo.handle, repo.root, "the stock is wrong")
    assert start.chosen == [("shop/stock.py", "path has stock")]
    assert "only part of the repository" in start.text


def test_a_repository_without_files_or_commits_says_so(tmp_path):
    empty = SampleRepo(tmp_path / "empty")
    assert find_relevant_code(empty.handle, empty.root, "Write a parser") == ("There are none yet.", [])


def test_the_tree_opens_the_way_to_what_matters_first():
    paths = [f"src/main/{part}/File{number}.java" for part in ("alpha", "omega") for number in range(3)]
    assert compact_tree(["pom.xml", *paths], paths, 110, focus=[paths[-1]]).splitlines() == [
        "./: src/(6) pom.xml",
        "src/main/: alpha/(3) omega/(3)",
        "src/main/omega/: File0.java File1.java File2.java",
    ]


@given(st.lists(st.sampled_from(["a.b", "İx", "_", "x_1", " ", "\n", ":3", "/", "::", "ǅ", "²", "is", "W" * 90])))
def test_any_request_can_be_read_and_each_term_can_be_spelled(pieces):
    request = parse_query("".join(pieces))
    assert request.terms.keys() <= request.spellings.keys()
