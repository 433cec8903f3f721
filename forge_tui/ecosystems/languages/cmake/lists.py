"""Tells the commands of a CMakeLists.txt that declare tests from those that build the project."""

import re
from collections.abc import Callable
from difflib import SequenceMatcher
from pathlib import PurePosixPath

from forge_tui.ecosystems.runners.layout import TEST_FOLDER

_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|#.*|[()\n]')
_ABOUT_TESTS = re.compile(r"(?<![a-z])(?:[cg]|unit)?test|(?<!la)test(?:s|ing)?(?![a-z])", re.IGNORECASE)
# Half of a block cannot be put back without the other half.
_BLOCK = re.compile(r"\s*(?:end)?(?:if|else|elseif|foreach|while|function|macro|block)\s*\(", re.IGNORECASE)


def with_test_commands_of(path: str, old: str, new: str) -> str:
    """Returns the new file with the old one's tests, since it must name exactly the test sources that are there."""
    if TEST_FOLDER.search(path):
        return old
    if not old:  # A new folder's, whose blocks and targets depend on each other.
        return new
    before, after = _commands(old), _commands(new)
    merged: list[str] = []
    for edit, old_start, old_end, new_start, new_end in SequenceMatcher(None, before, after, False).get_opcodes():
        now = after[new_start:new_end]
        if edit == "equal":
            merged += now
        else:
            place = next((index for index, command in enumerate(now) if _declares_tests(command)), 0)
            kept = [command for command in now if not _declares_tests(command)]
            merged += [*kept[:place], *filter(_declares_tests, before[old_start:old_end]), *kept[place:]]
    return new if merged == after else "".join(merged)


def is_test_program(path: str, read: Callable[[str], str]) -> bool:
    """Whether a source file such as `xmltest.cpp` is, by its name, the program that a test of its folder starts."""
    file = PurePosixPath(path)
    if file.suffix not in (".c", ".cc", ".cpp", ".cxx") or not _ABOUT_TESTS.search(file.stem):
        return False
    starts_it = rf"(?i:add_test)\s*\((?:[^)]*\bCOMMAND|\s*\S+)\s+{re.escape(file.stem)}[\s)]"
    return bool(re.search(starts_it, read(str(file.with_name("CMakeLists.txt")))))


def _declares_tests(command: str) -> bool:
    return bool(_ABOUT_TESTS.search(re.sub(r"#.*", "", command))) and not _BLOCK.match(command)


def _commands(text: str) -> list[str]:
    """Cuts the text at each line's end that is outside all brackets."""
    text = text.removesuffix("\n") + "\n"
    commands, start, depth = [], 0, 0
    for token in _TOKEN.finditer(text):
        depth += {"(": 1, ")": -1}.get(token[0], 0)
        if token[0] == "\n" and depth <= 0:
            commands.append(text[start : token.end()])
            start = token.end()
    return [*commands, text[start:]]
