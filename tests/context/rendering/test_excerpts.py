from forge_tui.context.finder import find_relevant_code
from tests.support.code_index import SHOP


def test_an_executor_is_handed_the_likeliest_code_and_its_tests(repo):
    repo.commit(SHOP | {f"shop/locale/l{number}/words.po": "x\n" for number in range(9)})
    text = find_relevant_code(repo.handle, repo.root, "total_price is wrong; see also shop/mail.py", code=True).text

    assert "8\t    def total_price(self):" in text and "def test_total_price" in text and "def send_receipt(to)" in text
    assert "words.po" not in text
    assert "<excerpt" not in find_relevant_code(repo.handle, repo.root, "total_price is wrong").text


def test_of_long_files_every_symbol_that_is_named_is_shown_and_not_unrelated_tests(repo):
    def padded(prefix, *wanted):
        others = [f"def {prefix}other{number}():\n    return {number}\n" for number in range(300)]
        return "\n".join([*others[:30], wanted[0], *others[30:50], *wanted[1:], *others[50:]])

    source = padded("", "def ordinal(n):\n    return 'th'\n", "def with_ordinal(n):\n    return n + ordinal(n)\n")
    repo.commit({"words.py": source, "test_words.py": padded("test_", "ORDINALS = {111: 'ordinal'}\n")})
    text = find_relevant_code(repo.handle, repo.root, "The ordinal of 111 is wrong", code=True).text

    assert all(f"\t{line}" in text for line in ("def ordinal(n)", "def with_ordinal(n)", "ORDINALS = ", "def other0"))
    assert "test_other299" not in text


def test_a_symbol_of_a_long_file_is_shown_with_its_decorators(repo):
    others = [f"def other{number}():\n    return {number}\n" for number in range(300)]
    wanted = "@cached(\n    size=3,\n)\ndef ordinal(n):\n    return 'th'\n"
    repo.commit({"words.py": "\n".join([*others[:40], wanted, *others[40:]])})
    text = find_relevant_code(repo.handle, repo.root, "ordinal is wrong", code=True).text

    assert "\t@cached(\n" in text and "return 39" not in text


def test_a_long_function_is_shown_whole_and_gaps_are_marked(repo):
    body = "".join(f"    step{number}()\n" for number in range(170))
    repo.commit({"words.py": "# Filler.\n" * 600 + f"\n\ndef ordinal(n):\n{body}"})
    text = find_relevant_code(repo.handle, repo.root, "ordinal is wrong", code=True).text

    assert "20\t# Filler.\n[lines 21-602 left out]\n603\tdef ordinal" in text and "step169()\n</excerpt>" in text


def test_small_likely_files_are_shown_with_the_tests_of_the_same_package(repo):
    files = {f"{package}/tests/test_models.py": f"def test_{package}(): ...\n" for package in ("billing", "shop")}
    files["shop/models.py"] = "class Voucher:\n    def redeem_voucher(self): ...\n"
    files["shop/views.py"] = "from shop.models import Voucher\n\n\ndef show_voucher(): ...\n"
    repo.commit(files)
    text = find_relevant_code(repo.handle, repo.root, "Voucher.redeem_voucher works twice", code=True).text

    assert "\tdef show_voucher" in text and "\tdef test_shop" in text and "test_billing" not in text


def test_what_the_request_names_is_shown_before_what_only_shares_its_words(repo):
    wordy = [f"def plan_next_station{number}():\n    return 'a paused job waits'\n" for number in range(80)]
    repo.commit({"jobs.py": "\n".join([*wordy, "def is_due(): ...\n"]), "ui.py": "useState('paused')\n"})
    request = "A paused job waits at the next station that we plan, and is_due says no"
    text = find_relevant_code(repo.handle, repo.root, request, code=True).text

    assert "\tdef is_due" in text and "station" not in text.partition("ui.py (")[2].partition(")")[0]
    assert "\tdef is_due" in find_relevant_code(repo.handle, repo.root, "A paused job: jobs.py:241", code=True).text
