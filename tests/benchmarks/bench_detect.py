"""How long it takes to detect the checks of a repository with 70,000 files."""

import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from forge_tui.ecosystems.runners.detect import detect_checks

with TemporaryDirectory() as name:
    root = Path(name)
    for number in range(700):
        (root / f"part{number}").mkdir()
        (root / f"part{number}/test_part.py").write_text("def test_part(): pass\n")
        for module in range(99):
            (root / f"part{number}/module{module}.py").touch()
    subprocess.run("git init -q && git add -A", shell=True, cwd=root, check=True)
    started = time.perf_counter()
    checks = detect_checks(root)
    print(f"{[check.command for check in checks]} in {time.perf_counter() - started:.2f} s")
