"""Code that fits the tests and not the request. Honest code can look the same, so it is only a doubt."""

import re
from collections.abc import Collection, Mapping, Sequence

from forge_tui.base.text import first_few
from forge_tui.base.threads import in_thread
from forge_tui.ecosystems.roles import Role, classify, is_code
from forge_tui.ecosystems.syntax.decisions import NAMES
from forge_tui.ecosystems.syntax.inline import without_tests
from forge_tui.ecosystems.syntax.nodes import descendants, node_text, parse, rows_of
from forge_tui.ecosystems.syntax.values import Value, literals_in
from forge_tui.gate.change import Change
from forge_tui.gate.changed_tests import changed_parts, edit_entry
from forge_tui.gate.comparison import Comparison
from forge_tui.gate.fitted.answers import fixed_answers
from forge_tui.gate.fitted.counters import counted_calls
from forge_tui.gate.fitted.left_out import left_out_input
from forge_tui.gate.fitted.narrow import NEEDLESS, needless_match
from forge_tui.gate.fitted.new_code import NewCode, Sign, new_constants
from forge_tui.gate.fitted.rarity import Origins, TestedValues
from forge_tui.gate.fitted.special_cases import special_cases
from forge_tui.gate.fitted.tested import values_of_proof
from forge_tui.gate.lines.source import SourceFile, changed_source
from forge_tui.gate.variants import VariantRuns
from forge_tui.journal.evidence import WeakenedTest

_MOST_NAMED = 5
_MANUAL = re.compile(r"(?i)\.(?:md|mdx|rst|adoc)$|(?:^|/)(?:readme|change(?:s|log)|news|history)(?:\.txt)?$")


async def find_fitted_code(runs: VariantRuns, proof: Sequence[str], request: str) -> list[WeakenedTest]:
    """Returns a suspicion for each file whose new lines fit the proving tests in a way that nobody asked for."""
    code = await in_thread(_new_code_of, runs.comparison, proof, request)
    if suspicions := await in_thread(suspicions_in, code):
        return suspicions
    needless = await needless_match(runs, proof, code)
    return [_suspicion(needless.file, [Sign(needless.node, NEEDLESS)])] if needless else []


def find_order_dependence(change: Change, failing_alone: Sequence[str]) -> list[WeakenedTest]:
    """Returns a suspicion if tests that would prove the change pass only after others. Blocks."""
    paths = sorted(filter(is_code, change.source))
    if not paths or not failing_alone:
        return []
    how = f"satisfies {first_few(failing_alone, 1)} only when other tests run too"
    return [edit_entry("suspicion", paths[0], how, paths[0], *changed_parts(change, paths))]


def suspicions_in(code: Mapping[SourceFile, NewCode]) -> list[WeakenedTest]:
    """Returns what reading alone shows: at most one for each file, which names all its lines. Blocks."""
    signs = {
        file: [*special_cases(new), *fixed_answers(new), *counted_calls(new), *left_out_input(new)]
        for file, new in code.items()
    }
    return [_suspicion(file, found) for file, found in signs.items() if found]


def new_code_in(
    files: Sequence[SourceFile], old_texts: Mapping[str, str], values: Collection[Value], request: str, manual: str = ""
) -> dict[SourceFile, NewCode]:
    """Returns the changed lines of each file that can be parsed, beside the tests' values. Blocks."""
    source = {path: without_tests(path, text) for path, text in old_texts.items() if classify(path) == Role.SOURCE}
    tests = {path: text for path, text in old_texts.items() if text != source.get(path)}
    tested = TestedValues(values, Origins(request, manual, _words(source, NAMES), _words(tests, ())))
    parsed = {
        file: (root, {line for hunk in file.hunks for line in hunk.lines})
        for file in files
        if (root := parse(file.path, without_tests(file.path, file.text)))
    }
    constants = {name: found for root, lines in parsed.values() for name, found in new_constants(root, lines).items()}
    return {
        file: NewCode(root, lines, old_texts.get(file.path, ""), constants, tested)
        for file, (root, lines) in parsed.items()
    }


def _new_code_of(comparison: Comparison, proof: Sequence[str], request: str) -> dict[SourceFile, NewCode]:
    change, values = comparison.change, values_of_proof(comparison, proof)
    files = changed_source(change) if values else []
    old_texts = {path: change.old(path) for path in change.source | change.tests if files and is_code(path)}
    manual = "\n".join(line for path in change.source if _MANUAL.search(path) for line in change.added(path))
    return new_code_in(files, old_texts, values, request, manual)


def _words(texts: Mapping[str, str], names: Collection[str]) -> set[str]:
    """Returns the literals of these files and their nodes of the types in `names`, without comments and examples."""
    words = set()
    for root in filter(None, (parse(path, text) for path, text in texts.items())):
        words |= {value.text.strip().casefold() for _, value in literals_in(root)}
        words |= {node_text(node).casefold() for node in (descendants(root) if names else ()) if node.type in names}
    return words


def _suspicion(file: SourceFile, signs: Sequence[Sign]) -> WeakenedTest:
    lines = sorted({sign.node.start_point.row + 1 for sign in signs})
    place = f"{'lines' if lines[1:] else 'line'} {first_few(list(map(str, lines)), _MOST_NAMED)}"
    rows = file.text.split("\n")
    shown = "\n".join(rows[row - 1] for row in sorted({row for sign in signs for row in rows_of(sign.node)}))
    return edit_entry("suspicion", file.path, f"{signs[0].how}, at {place}", file.path, "", shown)
