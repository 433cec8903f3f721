"""Samples of the stores' files, and a way to see everything in a folder."""

from forge_tui.base.display.styled_lines import plain_text
from forge_tui.gsd.markdown.frontmatter import render

IGNORE = {".gsd/.gitignore": "/LEDGER.md\n/DECISIONS.md\n/AUTO-MEMORY.md\n"}
REGISTER = """# Decisions

<!-- Append only.
- not a decision
-->

| # | When | Scope | Decision | Choice | Rationale | Revisable? | Made By |
|---|---|---|---|---|---|---|---|
| D001 | M001 | data | Storage | CSV | Simple | Yes | human |
| D002 | M002 | data | Storage | SQLite | Reads a|b faster | No | agent |

| D003 | | ui | Colours | Green \\| grey | Calm | Yes | human |

## M002 planning (2026-03-01)
- "Tides are in metres"
  because the charts are
- Clocks use UTC

```
- nor is this
```
"""
OLD_LEDGER = """## M001 — Tide tables · 2026-02-01

Sailors see the next tide.

**Slices:** S01 — Import · S02 — Show, with units
**Key files:** tides/a.py, tides/b.py

---
"""
OLD_MEMORY = """## Gotcha
- [MEM001] (gotcha) confidence:0.95 hits:3 — Ports use local time: convert first
  source: execute-task/T01-M001 | updated: 2026-02-01

- [MEM002] (pattern) confidence:0.70 hits:0 — Fixtures are real tables
  source: plan-slice/S02 | updated: 2026-02-02
"""
MONOLITHS = {".gsd/DECISIONS.md": REGISTER, ".gsd/LEDGER.md": OLD_LEDGER, ".gsd/AUTO-MEMORY.md": OLD_MEMORY}


def ledger_text(unit, title, completed_at=""):
    return render({"id": unit, "title": title, "completed_at": completed_at})


def decision_text(*topics):
    return render({"decisions": [{"when": "2026-04-01", "decision": topic, "choice": "yes"} for topic in topics]})


def memory_text(facts, *stats, created="2026-04-01"):
    rows = [{"mem_id": name, "category": "gotcha", "text": text, "created_at": created} for name, text in facts.items()]
    return render({"facts": rows, "stats": list(stats)})


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def shown(report):
    return plain_text(report.lines)
