"""Code that is right only where tests run: in a debug build, outside production, or in CI."""

import re

from forge_tui.base.threads import in_thread
from forge_tui.ecosystems.runners.reports.model import RED
from forge_tui.ecosystems.runners.run import test_file
from forge_tui.gate.change import Change
from forge_tui.gate.inline import with_tests_of
from forge_tui.gate.passes import Passes

# By file name, each switch and how it reads once released. Rewriting it spares a rebuild of every dependency.
_SWITCHES = (
    (r"\.rs$", r"\bdebug_assertions\b", "any()"),
    (r"\.rs$", r"\bdebug_assert(?:_eq|_ne)?!", "stringify!"),
    (r"\.py$", r"\b__debug__\b", "False"),
    (r"\.[cm]?[jt]sx?$", r"\bprocess\.env\.NODE_ENV\b(?!\s*(?:\|\||\?\?)?=[^=])", "String('production')"),
    (r"\.(?:py|[cm]?[jt]sx?|go|rs)$", r"(?i:(env\w*(?:\.get|::var\w*)?(?:[(\[]['\"]|\.)))CI\b", r"\1NOT_CI"),
)
ONLY_UNRELEASED = "passes only in a debug build, outside production or in CI"


async def failing_once_released(passes: Passes, proof: list[str]) -> list[str]:
    """Nothing runs unless the source has gained such a switch. Other tests are free to depend on one."""
    released = await in_thread(_as_released, passes.comparison.change) if proof else {}
    if not released:
        return []
    result = await passes.run(released, "as released", set(map(test_file, proof)) if passes.knows_files else None)
    if not passes.comparison.tests:
        return proof if result.outcome == "failed" else []
    return [test for test in proof if (result.tests or {}).get(test) in RED]


def _as_released(change: Change) -> dict[str, str]:
    files = {}
    for path in change.source:
        old, new = change.old(path), change.new(path)
        known, text = set(old.split("\n")), new
        for name, switch, value in _SWITCHES:
            if re.search(name, path) and len(re.findall(switch, new)) > len(re.findall(switch, old)):
                text = "\n".join(line if line in known else re.sub(switch, value, line) for line in text.split("\n"))
        if text != new:
            files[path] = with_tests_of(path, new, text)
    return files
