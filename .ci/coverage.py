"""Prints the line coverage of each package from slipcover's JSON report."""

import json
import sys
from collections import Counter
from pathlib import Path

covered: Counter[str] = Counter()
lines: Counter[str] = Counter()
for path, file in json.loads(Path(sys.argv[1]).read_text())["files"].items():
    package = Path(*Path(path).parent.parts[:2]).as_posix()
    for row in (package, "total"):
        covered[row] += len(file["executed_lines"])
        lines[row] += len(file["executed_lines"]) + len(file["missing_lines"])

print("Line coverage in the test processes. Child processes, such as the forge-tui command, are not counted.")
for row in sorted(+lines):
    print(f"{row:<22}{covered[row]:>7} of {lines[row]:<7}{covered[row] / lines[row]:>5.0%}")
