"""The report of `prove` as workflow commands, which GitHub shows on the lines of a pull request."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from forge_tui.base.display.styled_lines import plain_text
from forge_tui.base.git import Repo
from forge_tui.base.text import one_line, printable
from forge_tui.ecosystems.runners.run import test_file
from forge_tui.ecosystems.syntax import test_name
from forge_tui.git.trees import text_in
from forge_tui.present.lines import MARK_LABELS, mark_reason
from forge_tui.prove.report import MOST_LISTED, blocking_failures, failure_output, headline, kind_of
from forge_tui.prove.result import ProveResult

_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY = _MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


class Annotation(NamedTuple):
    level: Literal["error", "warning", "notice"]
    title: str
    message: str
    path: str = ""
    line: int = 0

    @property
    def command(self) -> str:
        properties = {"file": self.path, "line": self.line, "title": one_line(self.title, 200)}
        given = [f"{name}={str(value).translate(_PROPERTY)}" for name, value in properties.items() if value]
        return f"::{self.level} {','.join(given)}::{printable(self.message).translate(_MESSAGE)}"


def github_annotations(repo: Repo, result: ProveResult) -> str:
    """Returns one command to a line. Blocks."""
    return "\n".join(annotation.command for annotation in _annotations(repo, result))


def _annotations(repo: Repo, result: ProveResult) -> Iterator[Annotation]:
    report = result.evidence
    yield Annotation("notice", "forge-tui", plain_text([headline(report)]))
    for verdict in [verdict for verdict in report.checks if verdict.blocks]:
        title, failures = f"{verdict.check.name} does not pass", blocking_failures(verdict)
        for test in failures[:MOST_LISTED]:
            path = test_file(test) if verdict.check.kind == "tests" else ""
            message = f"{test}\n{verdict.errors.get(test) or failure_output(verdict)}".strip()
            yield Annotation("error", title, message, path, _line_of(repo, report.tree, path, test))
        if not failures:
            yield Annotation("error", title, failure_output(verdict) or verdict.reason)
    for entry in [entry for entry in report.weakened if not entry.accepted]:
        message = f"{entry.test} {entry.how}.\nBefore:\n{entry.old}\nNow:\n{entry.new}"
        line = _line_of(repo, report.tree, entry.path, entry.test)
        yield Annotation("error" if entry.blocks else "warning", f"{kind_of(entry)} test", message, entry.path, line)
    for finding in result.findings:
        level: Literal["error", "warning"] = "error" if finding.severity == "blocking" else "warning"
        yield Annotation(level, "review", finding.text, finding.path, finding.line)
    yield from (Annotation("warning", "doubt", doubt) for doubt in report.doubts)
    doubtful = [mark for mark in report.marks.lines if mark.mark == "unrun" or (mark.mark == "run" and mark.mutant)]
    for mark in doubtful[:MOST_LISTED]:
        yield Annotation("notice", MARK_LABELS[mark.mark], mark_reason(mark), mark.path, mark.line)


def _line_of(repo: Repo, tree: str, path: str, test: str) -> int:
    """Returns the first line of the file that names the test, or 0."""
    text = text_in(repo, tree, path) if path else ""
    found = re.search(rf"(?<!\w){re.escape(test_name(test))}(?!\w)", text)
    return text.count("\n", 0, found.start()) + 1 if text and found else 0
