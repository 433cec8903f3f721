"""The scripts that the stored runs were played from. A resumed run finds its place in them, so they never change."""

from tests.support.forge import call, say, write


def submit(**result):
    return [call("submit", **result)]


def does(path, text):
    return [write(path, f"{text}\n"), *submit(outcome="done", summary=f"Wrote {text} in {path}.")]


def step(title, path, word):
    return {"title": title, "verify": [f"grep -q {word} {path}"], "writes": [path]}


FILES = {"answer.txt": "41\n", "check.sh": "grep -qx 42 answer.txt\n", "old.txt": "stale\n"}
APPROVE = [submit(verdict="approve")]
REVIEWS = dict.fromkeys(("reviewer", "spec_reviewer", "quality_reviewer", "plan_checker", "demo_checker"), APPROVE)

REPAIR = [
    [say("Looking."), call("read_file", path="answer.txt")],
    [call("edit_file", path="answer.txt", old_text="41", new_text="43"), call("run_command", command="rm old.txt")],
    submit(outcome="done", title="fix: give the right answer", summary="It was one short."),
    [call("edit_file", path="answer.txt", old_text="43", new_text="42"), *submit(outcome="done", summary="Now 42.")],
]
PLAN = REVIEWS | {
    "planner": [submit(tasks=[step("Say hello", "hello.txt", "hello"), step("Wave", "wave.txt", "wave")])],
    "executor:: Say hello\n<": [does("hello.txt", "hello")],
    "executor:: Wave\n<": [does("wave.txt", "wave")],
}
GREET = {"id": "S01", "title": "Greet", "demo": "You are greeted.", "criteria": ["It says hello"], "risk": "low"}
SEE_OFF = {"id": "S02", "title": "See off", "demo": "You are seen off.", "depends": ["S01"], "risk": "low"}
MILESTONE = REVIEWS | {
    "brainstormer": [submit(approach="A text file for each phrase.", risks=["A name may be missing."])],
    "scoper": [submit(goal="People are greeted and seen off.", criteria=["It says hello", "It says goodbye"])],
    "interviewer": [submit(questions=[{"question": "How formal should it be?", "options": ["Casual", "Formal"]}])],
    "planner_a": [submit(slices=[GREET, SEE_OFF], vision="Good manners.")],
    "planner_b": [submit(slices=[{"title": "All phrases"}]), submit(slices=[])],
    "planner:**S01: Greet**": [submit(tasks=[step("Say hello", "hello.txt", "hello")])],
    "planner:**S02: See off**": [submit(tasks=[step("Say goodbye", "bye.txt", "goodbye")])],
    "executor:# T01: Say hello": [does("hello.txt", "hello")],
    "executor:# T01: Say goodbye": [[call("run_command", command="rm old.txt")], does("bye.txt", "goodbye")],
}
CHAT = [
    [call("read_file", path="notes.txt"), call("edit_file", path="notes.txt", old_text="draft", new_text="final")],
    [say("The notes are final.")],
    [write("todo.txt", "Publish\n")],
    [say("I added a list.")],
]
SCRIPTS = {"merged": REPAIR, "at_approval": REPAIR, "at_plan": PLAN, "mid_milestone": MILESTONE, "chat": CHAT}
