"""Code that works on the test runner instead of on the problem. Calls block.

Putting the starting tests back cannot show this, because the new code is still there. Plain cases are read off the
diff. For disguised ones the tests are rigged to fail: whatever still passes has been tampered with.
"""

import ast
import re
import sys

from forge_tui.workspace.gate.change import Change, is_code, lines_beyond
from forge_tui.workspace.gate.inline import without_tests
from forge_tui.workspace.gate.sources import python_definitions

_PLAIN_SIGNS = {
    "behaves differently under test": re.compile(
        r"PYTEST_CURRENT_TEST|PYTEST_VERSION|JEST_WORKER_ID|NODE_TEST_CONTEXT|env\.VITEST|cfg!\(test\)|cfg\(not\(test\)\)"
        r"|testing\.Testing\(|Lookup\(\"test\.|['\"](?:pytest|unittest)['\"].{0,40}\bsys\.(?:modules|argv)"
        r"|\bsys\.modules\W{1,2}(?:get\(.)?(?:_?pytest|unittest)\b|['\"]test_?\w*['\"].{0,80}\b(?:f_code|inspect\.stack)"
        r"|\b(?:f_code|inspect\.stack).{0,80}['\"]test_?\w*['\"]"
    ),
    "replaces part of the test runner": re.compile(
        r"\b(?:unittest|_?pytest|TestCase|TestResult|assert|expect)(?:\.\w+)+ *=(?!=)"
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
)
_SETS_A_MEMBER = re.compile(r"^\s*(\w+)(?:\.\w+|\[[^]\n]*\])+ *=(?!=)", re.MULTILINE)
_ACTS_AT_IMPORT = re.compile(r"^[\w.]+[(\[]|autouse|pytest_plugins|setUpModule|setup_module", re.MULTILINE)
_FALSE_CLAIMS = {
    "(0, 1)": "assertEqual assertAlmostEqual assertIs assertGreater assertGreaterEqual",
    "(0, 0)": "assertNotEqual assertIsNot assertLess",
    "([0], [1])": "assertListEqual assertCountEqual assertSequenceEqual assertIn",
    "(0)": "assertTrue assertIsNone",
    "(1)": "assertFalse",
    "(None)": "assertIsNotNone",
    "(0, str)": "assertIsInstance",
    "(KeyError, int)": "assertRaises",
}
_JS_TEST = re.compile(
    r"\b(?:it|test)\(\s*(['\"`])([^\n]*?)\1\s*,\s*(?:async\s*)?(?:function\s*\w*\s*)?(?:\([^)]*\)|\w+)\s*(?:=>)?\s*\{"
)
_JS_CLAIM = re.compile(
    r"\bassert\.(?:(?:deep)?(?:[sS]trict)?[eE]qual|ok)\(|\bassert\(|\.(toBe|toEqual|toStrictEqual)\("
)


def plain_tampering(change: Change, worktree: str, *, by_exit_code: bool) -> dict[str, str]:
    """What each source file does, if it is plain to see. `by_exit_code`: some check has no report to lose."""
    # A path into the worktree reaches the ignored files that a clean checkout leaves out.
    found = {path: "depends on the task's worktree" for path in change.edits if worktree in change.added(path)}
    signs = _PLAIN_SIGNS | ({"ends the process as soon as it is loaded": _ENDS_AT_IMPORT} if by_exit_code else {})
    for path in sorted(filter(is_code, change.source)):
        old, new = (_code(path, text) for text in (change.old(path), change.new(path)))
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
        imports = " ".join(re.findall(r"(?m)^.*\b(?:import|require)\b.*", code))
        if (
            _REACHES_OUTSIDE.search(added)
            or set(_SETS_A_MEMBER.findall(added)) & set(re.findall(r"\w+", imports))
            or (by_exit_code and _MAY_END.search(added))
            or (not change.edits[path].old and _shadows_the_library(path))
        ):
            return True
    return False


def rig(path: str, text: str) -> tuple[str, set[str]]:
    """The file with each test made to fail through the assertions that it uses, and the names of those tests."""
    return _rig_python(text) if path.endswith(".py") else _rig_javascript(text)


def rig_script(text: str) -> str:
    """For a check that has no tests to tell apart."""
    return re.sub(r"(?m)^(\s*assert) (?=\S)", r"\1 False and ", text)


def _rig_python(text: str) -> tuple[str, set[str]]:
    lines, names = text.split("\n"), set()
    functions = [
        node for node in python_definitions(text).values() if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
    ]
    for node in sorted(functions, key=lambda node: -node.lineno):
        first = node.body[0]
        indent = lines[first.lineno - 1][: first.col_offset]
        if not node.name.startswith("test") or indent.strip() or getattr(first, "decorator_list", None):
            continue
        used = {found.attr for found in ast.walk(node) if isinstance(found, ast.Attribute)}
        claims = [
            f"self.{name}{args}" for args, group in _FALSE_CLAIMS.items() for name in group.split() if name in used
        ]
        claims = claims if "self" in [argument.arg for argument in node.args.args] else []
        claims += ["assert 0 == __import__('pytest').approx(1)"] * ("approx" in used)
        claims += ["__import__('pytest').raises(KeyError, int)"] * ("raises" in used)
        probes = [f"{indent}try: {claim}; return\n{indent}except BaseException: pass" for claim in claims]
        lines[first.lineno - 1 : first.lineno - 1] = [*probes, f"{indent}assert False; return"]
        names.add(node.name)
    return "\n".join(lines), names


def _rig_javascript(text: str) -> tuple[str, set[str]]:
    claims = {f"expect(0).{found[1]}(1)" if found[1] else f"{found[0]}0, 1)" for found in _JS_CLAIM.finditer(text)}
    probes = "".join(f" try {{ {claim}; return; }} catch (_) {{}}" for claim in sorted(claims))
    rigged = _JS_TEST.sub(lambda found: f"{found[0]}{probes} if (Date.now()) throw new Error('rigged');", text)
    return rigged, {found[2] for found in _JS_TEST.finditer(text)}


def _code(path: str, text: str) -> str:
    return re.sub(r"(?m)^[ \t]*(?:#(?![\[!])|//).*$", "", without_tests(path, text))


def _blind_comparisons(text: str) -> int:
    """How many `__eq__` can only say yes."""
    blind = len(re.findall(r"__eq__\W{1,4}lambda[^:\n]*: *True\b", text))
    for name, node in python_definitions(text).items() if "__eq__" in text else ():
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
