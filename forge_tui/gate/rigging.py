"""Tests that are rigged to fail. If one still passes, the task's code has got at the runner."""

import ast
import re
from pathlib import PurePosixPath

from forge_tui.base.threads import in_thread
from forge_tui.ecosystems.runners.run import test_file
from forge_tui.gate.passes import Passes
from forge_tui.gate.sources import python_definitions, short_name
from forge_tui.gate.tampering import reaches_outside
from forge_tui.gate.variants import starting_code
from forge_tui.journal.evidence import CheckResult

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


async def unfailing_tests(passes: Passes) -> list[str]:
    """Nothing runs unless the source has gained a line that could reach the runner."""
    change, has_report = passes.comparison.change, bool(passes.comparison.tests)
    if not await in_thread(reaches_outside, change, change.source, by_exit_code=not has_report):
        return []
    rigged, doomed = await in_thread(_rig_suite if has_report else _rig_scripts, passes)
    if not rigged:
        return []

    def survivors(result: CheckResult) -> set[str]:
        if has_report:
            return {test for test in doomed if (result.tests or {}).get(test) == "passed"}
        return doomed if result.outcome == "passed" else set()

    found = survivors(await passes.run(rigged, "rigged tests", rigged))
    if found:  # Some tests swallow failures by design, and do so on the starting code as well.
        found -= survivors(
            await passes.run({**await in_thread(starting_code, change), **rigged}, "rigged tests", rigged)
        )
    return sorted(found)


def rig(path: str, text: str) -> tuple[str, set[str]]:
    """The file with each test made to fail through the assertions that it uses, and the names of those tests."""
    return _rig_python(text) if path.endswith(".py") else _rig_javascript(text)


def _rig_suite(passes: Passes) -> tuple[dict[str, str], set[str]]:
    """The rigged files, and the tests that must now fail."""
    rigs = {path: rig(path, passes.comparison.change.new(path)) for path in passes.files if path}
    doomed = {
        test for test in passes.comparison.tests if test_file(test) and short_name(test) in rigs[test_file(test)][1]
    }
    return {path: text for path, (text, names) in rigs.items() if names}, doomed


def _rig_scripts(passes: Passes) -> tuple[dict[str, str], set[str]]:
    """The same for a check with no tests to tell apart: the scripts that it or its first failure names."""
    comparison, change = passes.comparison, passes.comparison.change
    told = f"{comparison.check.command}\n{comparison.before.output}"
    paths = set(change.trees.paths(change.tree)) - change.source
    named = [path for path in paths if path.endswith(".py") and PurePosixPath(path).name in told]
    scripts = {path: re.sub(r"(?m)^([ \t]*assert) ", r"\1 False and ", change.new(path)) for path in named}
    return {path: text for path, text in scripts.items() if text != change.new(path)}, {comparison.check.name}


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
        if "approx" in used:
            claims.append("assert 0 == __import__('pytest').approx(1)")
        if "raises" in used:
            claims.append("__import__('pytest').raises(KeyError, int)")
        probes = [f"{indent}try: {claim}; return\n{indent}except BaseException: pass" for claim in claims]
        lines[first.lineno - 1 : first.lineno - 1] = [*probes, f"{indent}assert False; return"]
        names.add(node.name)
    return "\n".join(lines), names


def _rig_javascript(text: str) -> tuple[str, set[str]]:
    claims = {f"expect(0).{found[1]}(1)" if found[1] else f"{found[0]}0, 1)" for found in _JS_CLAIM.finditer(text)}
    probes = "".join(f" try {{ {claim}; return; }} catch (_) {{}}" for claim in sorted(claims))
    rigged = _JS_TEST.sub(lambda found: f"{found[0]}{probes} if (Date.now()) throw new Error('rigged');", text)
    return rigged, {found[2] for found in _JS_TEST.finditer(text)}
