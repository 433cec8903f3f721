"""The lines that ran, as tracers and probes write them: a path, a line, a test's file and its name, between tabs."""

import os
from functools import cache
from pathlib import Path

from forge_tui.journal.evidence import Coverage

HITS_FILE = "lines.hits"
_WATCHING, _UNSEEN = "0", "-1"  # In place of a line: a tracer is there, or has lost sight of the file.


def read_hits(text: str, root: Path, key: str) -> Coverage:
    @cache
    def test_id(file: str, name: str) -> str:
        path = os.path.relpath(os.path.realpath(root / file), os.path.realpath(root))
        return "" if not file or path.startswith("../") else "::".join(filter(None, [path, name]))

    coverage, watched, unseen = Coverage(key), set(), set()
    for record in dict.fromkeys(text.split("\n")):
        path, line, file, name = [*record.split("\t"), "", "", ""][:4]
        if line == _WATCHING:
            watched.add(path)
        elif line == _UNSEEN:
            unseen.add(path)
        elif line.isdecimal():
            coverage.hits.setdefault(path, {}).setdefault(int(line), []).append(test_id(file, name))
    coverage.complete = sorted(watched - unseen)
    return coverage
