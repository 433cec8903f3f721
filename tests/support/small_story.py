"""An approval, a failed gate, a repair and a merge."""

from tests.support.forge import BUGGY, CHECK, DONE, call, say, write

FILES = BUGGY | {"old.txt": "stale\n"}
OPTIONS = {"checks": [CHECK]}
SCRIPT = [
    [say("Looking."), call("read_file", path="answer.txt")],
    [call("edit_file", path="answer.txt", old_text="41", new_text="43"), call("run_command", command="rm old.txt")],
    [DONE],
    [write("answer.txt", "42\n"), DONE],
]
