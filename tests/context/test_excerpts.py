from forge_tui.context import head_start
from tests.support.indexes import SHOP


def test_an_executor_is_handed_the_likeliest_code_and_its_tests(repo):
    repo.commit(SHOP | {f"shop/locale/l{number}/words.po": "x\n" for number in range(9)})
    text = head_start(repo.handle, repo.root, "total_price is wrong; see also shop/mail.py", code=True).text

    assert "8\t    def total_price(self):" in text and "def test_total_price" in text and "def send_receipt(to)" in text
    assert "words.po" not in text
    assert "<excerpt" not in head_start(repo.handle, repo.root, "total_price is wrong").text
