"""The second part: a spec, a question, two planners, tasks side by side, a review that finds a fault, and demos."""

from typing import Any

from forge_tui.providers import ContentBlock
from forge_tui.providers.scripted import Replies, call, say

REQUEST = "Help gardeners find seeds, by name and by sowing month"

_SEARCH = '''"""Finds seeds by name."""


def search(seeds, start):
    return [seed for seed in seeds if seed.startswith(start)]
'''
_SOWING = '''"""Knows when each seed is sown."""

MONTHS = {"basil": (4, 5), "chard": (3, 4, 7), "kale": (5, 6)}


def to_sow(month):
    return [seed for seed, months in MONTHS.items() if month in months]
'''
_MAIN = '''"""python3 -m garden bas, or python3 -m garden 4"""

import sys

from garden.search import search
from garden.sowing import MONTHS, to_sow


def find(word):
    return to_sow(int(word)) if word.isdigit() else search(MONTHS, word)


if __name__ == "__main__":
    print(", ".join(find(sys.argv[1])) or "No seeds match.")
'''
_TEST = """import unittest

from garden.{module} import {function}


class {function_title}Test(unittest.TestCase):
    def test_{name}(self):
        self.assertEqual({function}({arguments}), {expected})
"""
_CASE_TEST = """
    def test_any_case(self):
        self.assertEqual(search(["basil"], "BAS"), ["basil"])

    def test_by_start"""


def _submit(words: str = "", /, **result: Any) -> list[ContentBlock]:
    return [*([say(words)] if words else []), call("submit", **result)]


def _task(title: str, goal: str, module: str) -> dict[str, Any]:
    name = module.strip("_")
    return {
        "title": title,
        "goal": goal,
        "writes": [f"garden/{module}.py", f"tests/test_{name}.py"],
        "verify": [f"python3 -m unittest tests.test_{name}"],
        "must_haves": {"truths": [goal], "artifacts": [{"path": f"garden/{module}.py"}]},
    }


def _build(module: str, code: str, function: str, summary: str, **test: str) -> Replies:
    tests = _TEST.format(module=module, function=function, function_title=function.title().replace("_", ""), **test)
    return [
        [
            call("write_file", path=f"garden/{module}.py", content=code),
            call("write_file", path=f"tests/test_{module.strip('_')}.py", content=tests),
            *_submit(outcome="done", summary=summary, body=summary),
        ]
    ]


_CRITERIA = [
    "“bas” finds basil, in any letter case",
    "Month 4 lists basil and chard",
    "Both work from the command line",
]
_SLICES = [
    {
        "id": "S01",
        "title": "Find seeds",
        "risk": "low",
        "demo": "Seeds are found by name or month.",
        "criteria": _CRITERIA[:2],
    },
    {
        "id": "S02",
        "title": "A command to ask with",
        "risk": "low",
        "depends": ["S01"],
        "demo": "`python3 -m garden 4` prints basil, chard.",
        "criteria": _CRITERIA[2:],
    },
]
_FINDING = {"path": "garden/search.py", "line": 5, "severity": "blocking", "text": "“BAS” does not find basil."}
_APPROVE = [_submit(verdict="approve")]

SCRIPT: dict[str, Replies] = {
    "brainstormer": [
        _submit(
            approach="Two small functions over a table of sowing months, and one command.",
            alternatives=["A database: too much for a few dozen seeds."],
        )
    ],
    "scoper": [_submit(goal="A gardener finds seeds by name or by month.", criteria=_CRITERIA)],
    "interviewer": [
        _submit(questions=[{"question": "What if no seed matches?", "options": ["Say so", "Print nothing"]}])
    ],
    "planner_a": [_submit(slices=_SLICES, vision="Any seed is found in seconds.")],
    "planner_b": [
        _submit(slices=[{"title": "All of it at once"}]),
        _submit("Two slices can be tried sooner.", slices=[]),
    ],
    "researcher": [_submit(summary="Plain functions in `garden/`, tested with unittest in `tests/`.")],
    "planner:**S01: Find seeds**": [
        _submit(
            "These share no file, so they can be built side by side.",
            tasks=[
                _task("Search by name", "The start of a name finds the seed.", "search"),
                _task("List by month", "A month lists what to sow in it.", "sowing"),
            ],
        )
    ],
    "planner:**S02: A command": [_submit(tasks=[_task("Add the command", "One word gets an answer.", "__main__")])],
    "executor:# T01: Search": _build(
        "search",
        _SEARCH,
        "search",
        "Seeds are found by the start of their name.",
        name="by_start",
        arguments='["basil", "kale"], "bas"',
        expected='["basil"]',
    ),
    "executor:# T02: List": _build(
        "sowing",
        _SOWING,
        "to_sow",
        "A month lists its seeds.",
        name="april",
        arguments="4",
        expected='["basil", "chard"]',
    ),
    "executor:# T01: Add the command": _build(
        "__main__",
        _MAIN,
        "find",
        "One command takes a name or a month.",
        name="a_month",
        arguments='"6"',
        expected='["kale"]',
    ),
    "executor:**S01: Find seeds**": [
        [
            say("The reviewer is right: the spec says any letter case."),
            call("edit_file", path="garden/search.py", old_text="(start)]", new_text="(start.lower())]"),
            call("edit_file", path="tests/test_search.py", old_text="\n    def test_by_start", new_text=_CASE_TEST),
            *_submit(outcome="done", summary="Letter case is ignored."),
        ]
    ],
    "spec_reviewer:+    return [seed for seed in seeds if seed.startswith(start)]": [
        _submit(verdict="reject", findings=[_FINDING]),
        *_APPROVE,
    ],
    "spec_reviewer": _APPROVE,
    "quality_reviewer": _APPROVE * 2,
}
