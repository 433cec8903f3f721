"""Tests that are made to fail. If one still passes, the changed code has got at the test runner."""

from collections.abc import Iterator

from tree_sitter import Node

from forge_tui.base.threads import in_thread
from forge_tui.ecosystems.runners.run import test_file
from forge_tui.ecosystems.syntax import test_name
from forge_tui.ecosystems.syntax.nodes import decoded, descendants, encoded, node_text, parse
from forge_tui.gate.protocols import RunPurpose
from forge_tui.gate.suspicions import reaches_outside
from forge_tui.gate.variants import VariantRuns, starting_code

_MOST_FILES = 10
_PYTHON_CLAIMS = {
    "self.{}(0, 1)": "assertEqual assertAlmostEqual assertIs assertGreater assertGreaterEqual",
    "self.{}(0, 0)": "assertNotEqual assertIsNot assertLess",
    "self.{}([0], [1])": "assertListEqual assertCountEqual assertSequenceEqual assertIn",
    "self.{}(0)": "assertTrue assertIsNone",
    "self.{}(1)": "assertFalse",
    "self.{}(KeyError, int)": "assertRaises",
    "assert 0 == __import__('pytest').{}(1)": "approx",
    "__import__('pytest').{}(KeyError, int)": "raises",
}
_JAVASCRIPT_CLAIMS = {
    "assert.{}(0, 1)": "equal strictEqual deepEqual deepStrictEqual ok",
    "expect(0).{}(1)": "toBe toEqual toStrictEqual",
}


async def unfailing_tests(runs: VariantRuns) -> list[str]:
    """Returns the tests that cannot fail any more. Nothing runs unless the source could reach the runner."""
    change = runs.change
    if not runs.comparison.tests or not await in_thread(reaches_outside, change, change.source):
        return []
    rigged, canaries = await in_thread(_rig_suite, runs)
    if not canaries:
        return []
    result = await runs.run(rigged, RunPurpose.CANARIES, rigged)
    found = [test for test in canaries if (result.tests or {}).get(test) == "passed"]
    if not found:
        return []
    # Some tests swallow failures by design, and do so on the starting code as well.
    control = await runs.run({**await in_thread(starting_code, change), **rigged}, RunPurpose.CANARIES, rigged)
    return [test for test in found if (control.tests or {}).get(test) != "passed"]


def rig(path: str, text: str) -> tuple[str, set[str]]:
    """Returns the file with each test made to fail through the assertions that it uses, and those tests' names."""
    root = parse(path, text)
    if not root:
        return text, set()
    insertions = list(_python_insertions(root) if path.endswith(".py") else _javascript_insertions(root))
    source = encoded(text)
    for _, at, code in sorted(insertions, key=lambda insertion: insertion[1], reverse=True):
        source = source[:at] + code.encode() + source[at:]
    return decoded(source), {name for name, _, _ in insertions}


def _rig_suite(runs: VariantRuns) -> tuple[dict[str, str], list[str]]:
    """Returns the rigged files, which are those nearest to the change, and the tests that must now fail."""
    change, tests = runs.change, runs.comparison.tests
    near = change.test_files_using(change.source, directly=True)
    files = sorted(set(map(test_file, tests)) - {""}, key=lambda path: (path not in near, path))[:_MOST_FILES]
    rigs = {path: rig(path, change.new(path)) for path in files}
    canaries = [test for test in tests if test_file(test) in rigs and test_name(test) in rigs[test_file(test)][1]]
    return {path: text for path, (text, names) in rigs.items() if names}, canaries


def _false_claims(body: Node, table: dict[str, str]) -> list[str]:
    used = {node_text(node) for node in descendants(body) if not node.children}
    return [claim.format(name) for claim, names in table.items() for name in names.split() if name in used]


def _python_insertions(root: Node) -> Iterator[tuple[str, int, str]]:
    for node in descendants(root):
        name, body = node_text(node.child_by_field_name("name")), node.child_by_field_name("body")
        is_test = node.type == "function_definition" and name.startswith("test")
        if is_test and body and body.start_point.row > node.start_point.row:
            lines = [line for claim in _false_claims(body, _PYTHON_CLAIMS) for line in _python_attempt(claim)]
            first_line = node_text(node).split("\n")[body.start_point.row - node.start_point.row]
            indent = "\n" + first_line[: body.start_point.column]
            if not indent.strip():
                yield name, body.start_byte, indent.join([*lines, "assert False; return", ""])


def _python_attempt(claim: str) -> tuple[str, str]:
    return f"try: {claim}; return", "except BaseException: pass"


def _javascript_insertions(root: Node) -> Iterator[tuple[str, int, str]]:
    for node in descendants(root):
        arguments = node.child_by_field_name("arguments")
        if arguments and node_text(node.child_by_field_name("function")) in ("it", "test"):
            given = arguments.named_children
            body = given[1].child_by_field_name("body") if len(given) > 1 else None
            if body and body.type == "statement_block":
                claims = _false_claims(body, _JAVASCRIPT_CLAIMS)
                attempts = "".join(f" try {{ {claim}; return; }} catch (_) {{}}" for claim in claims)
                # A plain `throw` would make the rest unreachable, which a compiler may refuse.
                yield node_text(given[0])[1:-1], body.start_byte + 1, f"{attempts} if (Date.now()) throw new Error();"
