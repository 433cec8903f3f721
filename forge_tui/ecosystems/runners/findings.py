"""A linter's, type checker's, build's or audit's findings, in a form that survives edits elsewhere in the file."""

import re
from collections import Counter
from collections.abc import Collection

from forge_tui.base.text import printable
from forge_tui.journal.evidence import CheckResult

_PATH = r"(?P<path>(?:[^\s:()]+ )*?[^\s:()]*[./][^\s:()]*\w)"
_LOCATED = re.compile(rf"(?:vet: )?{_PATH}(?P<row>:\d+(?::\d+)?|\(\d+,\d+\)):? +(?:- )?(?P<message>\S.*)")
_ARROW = re.compile(r"--> (?P<path>.+?)(?P<row>:\d+:\d+)$")  # Rust and Ruff put the place under the message.
_UNDER_HEADING = re.compile(r"(?P<row>\d+:\d+) +(?P<message>(?:error|warning) .*)")  # ESLint puts the file above.
_UNFORMATTED = re.compile(r"(?P<message>[Ww]ould reformat|\[warn\]):? (?P<path>\S+)$")
_EXCERPT = re.compile(r"\d* *[|│]|[-+^~= ]*$|\d+ [-+] |\.\.\.$")
_CHATTER = re.compile(
    r"(?:Found|Checked|Checking|Compiling|Finished|Success|Done in|All checks passed|npm (?:error|ERR!|warn|notice))\b"
    r"|make(?:\[\d+\])?: |[>$#✖] |\[\*\] |\[… |\d+ (?:errors?|warnings?|problems?|files?|vulnerabilit)|No fixes",
    re.IGNORECASE,
)
_POSITION = re.compile(r"(?:(?<=line )|(?<=lines )|(?<=\w:))\d+\b")
_TIME = re.compile(r"\b\d+(?:\.\d+)? ?(?:m?s|seconds?)\b|\b\d\d:\d\d:\d\d\b")


def problems(result: CheckResult) -> Counter[str]:
    """How often each finding occurs. Of a tool that names no places, every line but its chatter is a finding."""
    if result.outcome != "failed":
        return Counter()
    lines = _lines(result.output)
    found = [finding for finding, _ in _located(lines)] or [line for line in lines if not _CHATTER.match(line)]
    if result.check.kind == "lint":  # Installed packages are not the project's, and ours hold the checkout's path.
        found = [finding for finding in found if "/site-packages/" not in finding.partition(": ")[0]]
    return Counter(map(_lasting_form, found))


def with_places(findings: Collection[str], output: str) -> list[str]:
    """Returns these findings with their line numbers, as far as the output gives any."""
    return [placed for finding, placed in _located(_lines(output)) if _lasting_form(finding) in findings]


def _lines(output: str) -> list[str]:
    lines = [" ".join(line.split())[:500] for line in printable(output).split("\n")]
    return [line for line in lines if not _EXCERPT.match(line)]


def _lasting_form(finding: str) -> str:
    return _POSITION.sub("N", _TIME.sub("…", finding))


def _located(lines: list[str]) -> list[tuple[str, str]]:
    """Returns each finding without its line number, and with it."""
    found = []
    heading = ""
    for line in lines:
        if match := _ARROW.match(line):
            path, message = match["path"], heading
        elif match := _UNDER_HEADING.match(line):
            path, message = heading, match["message"]
        elif match := _LOCATED.match(line) or _UNFORMATTED.match(line):
            path, message = match["path"], match["message"]
        else:
            heading = line
            continue
        if not message.startswith(("note:", "help:")):
            path, row = path.removeprefix("./"), match.groupdict().get("row", "")
            place = f"{path}:{row}" if row[:1].isdigit() else path + row
            found.append((f"{path}: {message}", f"{place}: {message}"))
    return found
