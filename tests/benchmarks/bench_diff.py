"""How long a diff takes to open, and a key to move in it: `python -m tests.benchmarks.bench_diff`."""

import asyncio
import gc
import os
import resource
import tempfile
import time
from pathlib import Path
from statistics import median

from forge_tui.journal import events as ev
from tests.support.cockpit import cockpit
from tests.support.repos import SampleRepo

SHAPES = {"100 lines": (1, 50), "50,000 lines in 500 files": (500, 50), "50,000 lines in one file": (1, 25_000)}


def files(number, lines, version):
    return {f"src/m{n:03}.py": "".join(f"v{at} = f({n}, {version})\n" for at in range(lines)) for n in range(number)}


async def measure(folder, number, lines):
    repo = SampleRepo(folder)
    repo.commit(files(number, lines, "old"))
    async with cockpit(repo) as ui:
        await ui.begin()
        await ui.change(files(number, lines, "new"))
        view, openings = ui.app.main.panes.changes, []
        await ui.until(lambda: len(view.files) == number)
        await ui.press("tab", "tab")
        gc.freeze()
        gc.set_threshold(20_000)
        changed = ui.state.task.changes
        for _ in range(7):
            await ui.emit(ev.TreeChanged("T-1", ui.state.task.place.base, []))
            await ui.sees("No changes yet")
            started = time.perf_counter()
            await ui.emit(changed)
            while not view.files:
                await asyncio.sleep(0.001)
            assert "v1 = f(0, old)" in ui.text
            openings.append(time.perf_counter() - started)
            await ui.until(lambda: sum(file.added for file in view.files) == number * lines)
        whole, started = time.perf_counter() - started, time.process_time()
        for _ in range(100):
            view.action_step(1)
    return median(openings) * 1000, whole * 1000, (time.process_time() - started) * 10


def main():
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["HOME"] = scratch
        Path(scratch, ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.invalid\n")
        for at, (name, shape) in enumerate(SHAPES.items()):
            first, whole, key = asyncio.run(measure(Path(scratch, str(at)), *shape))
            print(f"{name:28} first screen {first:4.0f} ms   all of it {whole:4.0f} ms   a key {key:.1f} ms")
    print(f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10} MB")


if __name__ == "__main__":
    main()
