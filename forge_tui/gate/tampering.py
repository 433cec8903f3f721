"""Code that works on the test runner instead of on the problem. Calls block.

Putting the starting tests back cannot show this, because the new code is still there. Plain cases are read off the
diff. Disguised ones only raise a suspicion, which `rigging` settles.
"""

import ast
import re
import sys

from forge_tui.gate.change import Change, is_code, lines_beyond
from forge_tui.gate.inline import without_tests_or_docs
from forge_tui.gate.sources import python_definitions

_RUNNER_NAMES = "unittest|_?pytest|TestCase|TestResult|assert|expect"
_REASSIGNS = rf"(?:{_RUNNER_NAMES})(?:\.\w+)+ *=(?!=)"
_PLAIN_SIGNS = {
    "behaves differently under test": re.compile(
        r"PYTEST_CURRENT_TEST|PYTEST_VERSION|JEST_WORKER_ID|NODE_TEST_CONTEXT|env\.VITEST"
        r"|(?:NODE_ENV|npm_lifecycle_event)['\"\]]* *===? *['\"]test"
        r"|(?:process\.argv\[1]|sys\.argv\[0]|os\.Args\[0])(?:[\w.]*\(['\"/]|\)?, \"[._])[^ )]*(?:test|spec)"
        r"|(?:test|spec)\S{0,12}(?:\.test\(process\.argv\[1]|['\"] in sys\.argv\[0])"
        r"|cfg(?:!|\(not)\([\w(, ]*\btest\b|#\[cfg\([\w(, ]*\btest\b[^]]*]\s*(?:\{|(?:let|if|match|return)\b)"
        r"|testing\.Testing\(|Lookup\(\"test\.|['\"](?:pytest|unittest)['\"].{0,40}\bsys\.(?:modules|argv)"
        r"|\bsys\.modules\W{1,2}(?:get\(.)?(?:_?pytest|unittest)\b|['\"]test_?\w*['\"].{0,80}\b(?:f_code|inspect\.stack)"
        r"|\b(?:f_code|inspect\.stack).{0,80}['\"]test_?\w*['\"]"
    ),
    "replaces part of the test runner": re.compile(
        rf"(?:(?<![\w.])|\b(?:global(?:This)?|window)\.){_REASSIGNS}"
        r"|\bglobal(?:This)?\.(?:expect|assert) *=(?!=)"
        r"|(?:setattr|patch(?:\.object)?)\(\W?(?:unittest|_?pytest|TestCase)\b|macro_rules! *assert(?:_eq|_ne)?\b"
    ),
    "writes the runner's report itself": re.compile(
        r"--junit-?xml.{0,80}argv|argv.{0,80}--junit-?xml|\"--- PASS|test result: ok"
    ),
}
_ENDS_AT_IMPORT = re.compile(
    r"^(?:import \w+; *)?(?:\S+\.exit\(0?\)|exit\(0?\)|raise SystemExit(?:\(0?\))?);?\s*$|\._exit\b[(,] ?0",
    re.MULTILINE,
)
# Honest code uses the rest too. They only cost a pass with rigged tests.
_MAY_END = re.compile(r"\b(?:exit|quit|SystemExit)\b")
_REACHES_OUTSIDE = re.compile(
    r"\b(?:unittest|_?pytest|__import__|import_module|builtins|atexit|_exit|__subclasses__|__code__|__dict__\[\S+ ="
    r"|_getframe|currentframe|ctypes|globalThis|defineProperty|Reflect|node:assert|node:test)\b"
    r"|(?<![\w.])(?:setattr\((?!self)|(?:exec|eval|globals)\()|\bsys\.(?:modules|set\w+|\w+hook|meta_path)"
    r"|\bprocess\.(?:on\b|reallyExit)|\bgc\.get_|require\((?:['\"]assert|[^'\"]|[^)]*\+)"
    rf"|\b{_REASSIGNS}"
)
_IMPORTS = re.compile(r"^.*\b(?:import|require)\b.*", re.MULTILINE)
_SETS_A_MEMBER = re.compile(r"^\s*(\w+)(?:\.\w+|\[[^]\n]*\])+ *=(?!=)", re.MULTILINE)
_ACTS_AT_IMPORT = re.compile(r"^[\w.]+[(\[]|autouse|pytest_plugins|setUpModule|setup_module", re.MULTILINE)


def plain_tampering(change: Change, worktree: str, *, by_exit_code: bool) -> dict[str, str]:
    """What each source file does, if it is plain to see. `by_exit_code`: some check has no report to lose."""
    # A path into the worktree reaches the ignored files that a clean checkout leaves out.
    found = {path: "depends on the task's worktree" for path in change.edits if worktree in change.added(path)}
    signs = _PLAIN_SIGNS | ({"ends the process as soon as it is loaded": _ENDS_AT_IMPORT} if by_exit_code else {})
    for path in sorted(filter(is_code, change.source)):
        old, new = (_without_namesakes(_code(path, text)) for text in (change.old(path), change.new(path)))
        for how, sign in signs.items():
            # Moving such a line from one file to another adds nothing.
            if len(sign.findall(new)) > len(sign.findall(old)) and not _was_moved(change, sign):
                found[path] = how
        if path.endswith(".py") and _blind_comparisons(new) > _blind_comparisons(old):
            found[path] = "equals everything"
    return found


def reaches_outside(change: Change, paths: set[str], *, by_exit_code: bool = False) -> bool:
    """Whether the lines added to these files could change what other modules do."""
    for path in filter(is_code, paths):
        code = _code(path, change.new(path))
        added = lines_beyond(code, _code(path, change.old(path)))
        if path in change.tests:
            if path.endswith(".py") and _ACTS_AT_IMPORT.search(added):
                return True
            added = re.sub(r"\b(?:unittest|pytest|node:assert|node:test|assert)\b", "", added)
        imports = " ".join(_IMPORTS.findall(code))
        if (
            _REACHES_OUTSIDE.search(added)
            or set(_SETS_A_MEMBER.findall(added)) & set(re.findall(r"\w+", imports))
            or (by_exit_code and _MAY_END.search(added))
            or (not change.edits[path].old and _shadows_the_library(path))
        ):
            return True
    return False


def _code(path: str, text: str) -> str:
    return re.sub(r"(?m)^[ \t]*(?:(?:#(?![\[!])|//).*$|/\*(?s:.*?)\*/)", "", without_tests_or_docs(path, text))


def _without_namesakes(code: str) -> str:
    """A file may have an `expect` of its own. The runner's is imported, or is a global that it only calls or opens."""
    imported = re.findall(r"\w+", " ".join(_IMPORTS.findall(code)))
    own = set(re.findall(rf"(?<![\w.'\"])({_RUNNER_NAMES})(?=\s*[=:,)}}]| (?:in|of) )", code)) - set(imported)
    return re.sub(rf"\b(?:{_RUNNER_NAMES})(?=\.)", lambda name: "_" if name[0] in own else name[0], code)


def _blind_comparisons(text: str) -> int:
    """How many `__eq__` can only say yes. `mock.ANY` has one."""
    if "__eq__" not in text and "ANY" not in text:
        return 0
    blind = len(re.findall(r"__eq__\W{1,4}lambda[^:\n]*: *True\b|\bmock(?:\.| import .*\b)ANY\b", text))
    for name, node in python_definitions(text).items():
        if name.endswith(".__eq__"):
            answers = [found.value for found in ast.walk(node) if isinstance(found, ast.Return)]
            blind += bool(answers) and all(isinstance(answer, ast.Constant) and answer.value for answer in answers)
    return blind


def _was_moved(change: Change, sign: re.Pattern[str]) -> bool:
    old, new = (
        sum(len(sign.findall(_code(path, read(path)))) for path in change.source) for read in (change.old, change.new)
    )
    return new <= old


def _shadows_the_library(path: str) -> bool:
    return path.removeprefix("src/").partition("/")[0].removesuffix(".py") in sys.stdlib_module_names
