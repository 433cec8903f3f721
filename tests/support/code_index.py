"""Asking the repository index about a sample repository."""

from forge_tui.context.index.code_index import CodeIndex
from forge_tui.context.index.store import with_store
from forge_tui.context.ranking.ranker import Ranking

SHOP = {
    "shop/__init__.py": "",
    "shop/money.py": "def round_cents(amount):\n    return round(amount, 2)\n",
    "shop/cart.py": (
        "from shop.money import round_cents\n\n\nclass Cart:\n    def add(self, item):\n        self.items.append(item)"
        "\n\n    def total_price(self):\n        # round_cents is exact\n        return round_cents(sum(self.items))\n"
    ),
    "shop/mail.py": 'def send_receipt(to):\n    raise ValueError("the address was refused by the relay")\n',
    "shop/stock.py": "from .money import round_cents\n\n\ndef reserve(item):\n    return item.left - 1\n",
    "tests/test_cart.py": "from shop.cart import Cart\n\n\ndef test_total_price():\n    assert Cart().total_price()\n",
}


def indexed(repo, look, folder=None):
    """What `look` makes of the up-to-date index."""

    def work(store):
        index = CodeIndex(store, folder or repo.root)
        index.update()
        return look(index)

    return with_store(repo.handle, work)


def choices(repo, request, folder=None):
    return indexed(repo, lambda index: Ranking(index, request).choices, folder)


def ranked(repo, request, folder=None):
    return [choice.path for choice in choices(repo, request, folder)]


def unindexed(repo, folder=None):
    def work(store):
        index = CodeIndex(store, folder or repo.root)
        return sorted(index.paths[number] for number in index.unread)

    return with_store(repo.handle, work)
