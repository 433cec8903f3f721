"""The sample repository, and the first part: an approval, a failed gate, a repair and a merge."""

from forge_tui.providers.scripted import call, say, think

REQUEST = "Fix the off-by-one in pagination: the last seeds never show up"

_PAGING = '''"""Splits the seed catalogue into pages."""


def page_count(total, size):
    """How many pages `total` items need."""
    return total // size


def page(items, number, size):
    """The items on one page. Pages are numbered from 1."""
    if not 1 <= number <= page_count(len(items), size):
        raise IndexError(f"there is no page {number}")
    start = (number - 1) * size
    return items[start : start + size]
'''
_TESTS = """import unittest

from garden.paging import page, page_count

SEEDS = ["basil", "chard", "dill", "kale", "leek"]


class PagingTest(unittest.TestCase):
    def test_first_page(self):
        self.assertEqual(page(SEEDS, 1, 2), ["basil", "chard"])

    def test_full_pages_need_no_extra_one(self):
        self.assertEqual(page_count(4, 2), 2)

    def test_there_is_no_page_zero(self):
        self.assertRaises(IndexError, page, SEEDS, 0, 2)
"""
_LAST_TEST = "    def test_there_is_no_page_zero(self):"
_NEW_TEST = """    def test_last_page_holds_the_rest(self):
        self.assertEqual(page(SEEDS, 3, 2), ["leek"])

"""
FILES = {
    ".gitignore": "__pycache__/\n",
    "README.md": "# Garden\n\nA seed catalogue. Test it with `python3 -m unittest`.\n",
    "garden/__init__.py": "",
    "garden/paging.py": _PAGING,
    "garden/paging.py.orig": _PAGING.partition("\n\n\ndef page(")[0] + "\n",
    "tests/__init__.py": "",
    "tests/test_paging.py": _TESTS,
}
# No test reaches the `raise`, which the marks on the diff then show.
_ROUNDED_UP = """if size < 1:
        raise ValueError("a page holds at least one item")
    return (total + size - 1) // size"""
_SUMMARY = "page_count rounded down, so a last page that was not full could not be reached. It now rounds up."
REPLIES = [
    [
        think("Missing items at the end suggest that the page count is rounded down."),
        say("I'll read the paging code and its tests."),
        call("read_file", path="garden/paging.py"),
        call("read_file", path="tests/test_paging.py"),
    ],
    [
        say(
            "`page_count` rounds **down**, so a last page that is not full is refused:\n\n"
            "```python\npage_count(5, 2)  # 2, but five seeds need 3 pages\n```\n\n"
            "I'll add a test that shows it, fix the count, and remove a stale copy of the module."
        ),
        call("edit_file", path="tests/test_paging.py", old_text=_LAST_TEST, new_text=_NEW_TEST + _LAST_TEST),
        call("edit_file", path="garden/paging.py", old_text="total // size", new_text="total // size + 1"),
        call("run_command", command="rm garden/paging.py.orig"),
    ],
    [say("Done. All tests pass."), call("submit", outcome="done", summary="The last page is now counted.")],
    [
        say("They did not. Adding 1 makes an empty page when the last one is exactly full. It has to round **up**."),
        call("edit_file", path="garden/paging.py", old_text="return total // size + 1", new_text=_ROUNDED_UP),
    ],
    [call("submit", outcome="done", title="fix: count a last page that is not full", summary=_SUMMARY, body=_SUMMARY)],
]
