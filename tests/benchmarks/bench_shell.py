"""What a command and a worktree's environment cost: python -m tests.benchmarks.bench_shell"""

import asyncio
import statistics
import tempfile
import time
from pathlib import Path

from tests.support.repos import SampleRepo
from tests.support.shells import TaskFolders, make_venv, open_shell


async def report(label, work, times=1):
    spans = []
    for _ in range(times):
        started = time.perf_counter()
        await work()
        spans.append(time.perf_counter() - started)
    print(f"{label:<44}{statistics.median(spans) * 1000:8.1f} ms")


async def measure_commands(repo, sandboxed):
    async with open_shell(repo, sandboxed) as shell:
        label = shell.sandbox.name or "no sandbox"
        await report(f"echo, {label}", lambda: shell.run("echo", repo.root, timeout=60), 50)
        await report(f"500 MB, {label}", lambda: shell.run("head -c 500000000 /dev/zero", repo.root, timeout=60))


async def measure_views(repo):
    async with open_shell(repo, True) as shell:
        task = TaskFolders(repo, shell)
        gate = task.checkout(task.base)
        await report("a Python view, first", lambda: task.environment.prepare(task.work))
        await report("a Python view, again", lambda: task.environment.prepare(task.work), 20)
        await report("a Python view, another folder", lambda: task.environment.prepare(gate))
        repo.write({f"node_modules/p{number // 20}/{number}.js": "x" * 8000 for number in range(20_000)})
        task.restart()
        await report("node_modules of 20,000 files and 160 MB", lambda: task.environment.prepare(task.work))


async def main(folder):
    repo = SampleRepo(folder / "project")
    repo.git("config", "user.name", "Benchmark")
    repo.git("config", "user.email", "benchmark@example.invalid")
    repo.commit({".gitignore": ".venv/\nnode_modules/\n", "src/shop/__init__.py": "", "package.json": "{}"})
    (make_venv(repo.root / ".venv") / "shop.pth").write_text(f"{repo.root}/src\n")
    await measure_commands(repo, sandboxed=False)
    await measure_commands(repo, sandboxed=True)
    await measure_views(repo)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(Path(scratch).resolve()))
