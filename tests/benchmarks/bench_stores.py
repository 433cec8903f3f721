"""CPU time of reading 5,000 fragments: python tests/benchmarks/bench_stores.py"""

import os
import tempfile
import time
from pathlib import Path

from forge_tui.gsd.stores import store_summary
from forge_tui.gsd.stores.prompt_selection import memories_for_prompt
from forge_tui.gsd.stores.records import Lesson, ledger_record, memory_record, write_records


def timed(label, work):
    started = time.process_time()
    work()
    print(f"{label:24}{(time.process_time() - started) * 1000:8.1f} ms")


with tempfile.TemporaryDirectory() as scratch:
    os.environ["XDG_CACHE_HOME"] = f"{scratch}/cache"
    root, empty = Path(scratch, "project"), Path(scratch, "empty")
    for number in range(2500):
        unit = f"T-{number:014}"
        write_records(root, ledger_record(empty, unit, title="Fix it", summary="Fixed.", files=["a.py"]))
        write_records(root, memory_record(empty, unit, [Lesson(f"Fact {number} about the project")]))
    time.sleep(0.1)  # The cache does not keep what was written within a tick of the clock.
    timed("counts, cold", lambda: store_summary(root))
    timed("counts, warm", lambda: store_summary(root))
    timed("memories for a prompt", lambda: memories_for_prompt(root, 2000))
