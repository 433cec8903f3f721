"""CPU time to judge a command and to plan an edit. Run: python -m tests.benchmarks.bench_tools"""

import tempfile
import time
from functools import partial
from pathlib import Path

from forge_tui.agent.tools.files.diffs import diff_of
from forge_tui.agent.tools.files.replacing import replace_text
from tests.support.repos import SampleRepo
from tests.support.toolbox import ToolHarness


def report(label, work, repeats):
    started = time.process_time()
    for _ in range(repeats):
        work()
    print(f"{(time.process_time() - started) / repeats * 1000:9.3f} ms  {label}")


def edit(text):
    diff_of("file", text.encode(), replace_text(text, "value_77 = 77\n", "value_77 = 0\n").text.encode())


with tempfile.TemporaryDirectory() as folder:
    repo = SampleRepo(Path(folder))
    repo.git(
        "-c", "user.name=Bench", "-c", "user.email=bench@example.invalid", "commit", "--allow-empty", "-m", "Start"
    )
    assess = ToolHarness(repo).policy.assess
    for command in ("echo hello", "cd src && python -m pytest tests/test_a.py -q 2>&1 | tail -20"):
        report(f"judge `{command}`", partial(assess, command), 1000)
    for size in (1000, 10_000):
        report(f"judge {size:,} commands", partial(assess, "echo a; " * size), 3)
    for size in (10_000, 100_000):
        report(f"edit one of {size:,} lines", partial(edit, "".join(f"value_{at} = {at}\n" for at in range(size))), 3)
