"""Reproduces docs/speed.md: python -m tests.benchmarks [NAME...]"""

import os
import subprocess
import sys
from pathlib import Path

from tests.benchmarks.stage import FORGE_TUI
from tests.support.repos import SHARED

RACE = SHARED / "race" / "race"
NEED_OUTSIDE_DATA = (
    "context",
    "corpus",
    "features",
    "packages",
)  # These take arguments, so they are run by themselves.


def benchmarks():
    names = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))
    found = {name: [sys.executable, "-m", f"{__package__}.bench_{name}"] for name in names}
    if RACE.exists() and "RACE_PEERS" in os.environ:
        found["race"] = [RACE, "--only", "forge-tui,claude,pi"]
    return {name: command for name, command in found.items() if name not in NEED_OUTSIDE_DATA}


def main(names):
    known, failed = benchmarks(), []
    if unknown := [name for name in names if name not in known]:
        return f"Not here: {', '.join(unknown)}. Choose from {', '.join(known)}. The race needs RACE_PEERS."
    for name in names or known:
        print(f"\n== {name}", flush=True)
        if subprocess.run(known[name], env={"FORGE_TUI": str(FORGE_TUI), **os.environ}).returncode:
            failed.append(name)
    return f"Failed: {', '.join(failed)}" if failed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
