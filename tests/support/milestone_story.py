"""A milestone of two slices: a debate, an open question, two steps side by side, a repair, reviews and demos."""

from tests.support.forge import call, write

REQUEST = "Greet people and see them off"
FILES = {"names.txt": "Ada\n"}
OPTIONS = {"route": "high"}


def submit(**result):
    return [call("submit", **result)]


def task(title, path, word, **more):
    """One whose check is that `path` holds `word`."""
    must_haves = {"truths": [f"It says {word}"], "artifacts": [{"path": path}]}
    return {"title": title, "verify": [f"grep -q {word} {path}"], "writes": [path], "must_haves": must_haves} | more


def does(path, text):
    return [write(path, f"{text}\n"), *submit(outcome="done", summary=f"Wrote {text} in {path}.")]


APPROVE = [submit(verdict="approve")]
ACCEPT = submit(slices=[])
GREET = {"id": "S01", "title": "Greet", "demo": "You are greeted.", "criteria": ["It says hello"], "risk": "low"}
PART = {"id": "S02", "title": "See off", "demo": "You are seen off.", "depends": ["S01"], "writes": ["bye.txt"]}
SHAPING = {
    "brainstormer": [submit(approach="A text file for each phrase.", risks=["A name may be missing."])],
    "scoper": [submit(goal="People are greeted and seen off.", criteria=["It says hello", "It says goodbye"])],
    "interviewer": [submit(questions=[{"question": "How formal should it be?", "options": ["Casual", "Formal"]}])],
    "planner_a": [submit(slices=[GREET, PART], vision="Good manners.")],
    "planner_b": [submit(slices=[{"title": "All phrases"}]), ACCEPT],
}
REVIEWS = dict.fromkeys(("reviewer", "spec_reviewer", "quality_reviewer", "validator", "demo_checker"), APPROVE)
SCRIPT = {
    **SHAPING,
    **REVIEWS,
    "planner:**S01: Greet**": [
        submit(tasks=[task("Say hello", "hello.txt", "hello"), task("Wave", "wave.txt", "wave")])
    ],
    "planner:**S02: See off**": [submit(tasks=[task("Say goodbye", "bye.txt", "goodbye")])],
    "executor:# T01: Say hello": [does("hello.txt", "hello")],
    "executor:# T02: Wave": [does("wave.txt", "nod"), does("wave.txt", "wave")],
    "executor:# T01: Say goodbye": [does("bye.txt", "goodbye")],
}
