"""Telling that a JavaScript file has only gone between CommonJS and ES modules. Calls block."""

import re
from collections import defaultdict

from forge_tui.gate.change import Change

_SCRIPT = re.compile(r"\.[cm]?[jt]sx?$")
_NAMES = r"(\{[\w$\s,:]*\}|[\w$]+)"
_MODULE = r"['\"](?:node:)?([^'\"\n]+?)(?:/index)?(?:\.[cm]?[jt]sx?)?['\"]"
_EXPORT_LIST = r"(?m)^(?:module\.exports =|export(?: default)?) \{([\w$\s,]*)\}"
_EXPORT = r"(?m)^(?:(?:module\.)?exports\.|export (?:async )?(?:const|let|function|class) )([\w$]+)"
_ONE_SPELLING = (
    (r"(?m)^['\"]use strict['\"]", ""),
    (r"(?<=[\w$]) as (?=[\w$]+\s*(?:,[\w$\s,]*)?\}\s*from\b)", ":"),
    (rf"\b(?:const|let|var)\s+{_NAMES}\s*=\s*require\({_MODULE}\)", r"import \1 '\2'"),
    (rf"\bimport\s+(?:\* as )?{_NAMES}\s*from\s*{_MODULE}", r"import \1 '\2'"),
    (rf"(?m)^(?:require\({_MODULE}\)|import {_MODULE})", r"import '\1\2'"),
    (_EXPORT_LIST, ""),
    (r"(?m)^module\.exports =", "default"),
    (r"(?m)^(?:module\.)?exports\.(?=[\w$]+ =)", "const "),
    (r"(?m)^export ", ""),
    (r"\bimport\.meta\.(dirname|filename)\b", r"__\1"),
)


def respelled(change: Change, *, may_move: bool) -> set[str]:
    """Tests and settings that take the same names from the same modules as before, and differ in nothing else.

    The module system is the package's, like its dependencies, so their starting form could not even load. A file
    `may_move` to another extension only where a report would show that its tests no longer run.
    """
    versions: defaultdict[str, list[str]] = defaultdict(list)
    for path in filter(_SCRIPT.search, change.edits):
        versions[re.sub(r"\.[cm](?=[jt]s$)", ".", path) if may_move else path].append(path)
    found: set[str] = set()
    for paths in versions.values():
        old, new = ([text for text in map(read, paths) if text] for read in (change.old, change.new))
        if change.source.isdisjoint(paths) and len(old) == len(new) == 1 and _spelt(old[0]) == _spelt(new[0]):
            found.update(paths)
    return set() if found and _is_ambiguous(change) else found


def _is_ambiguous(change: Change) -> bool:
    """Whether a new file answers to the name of another, so that an import could have changed sides."""
    added = {path for path, edit in change.edits.items() if not edit.old and _SCRIPT.search(path)}
    stayed = {_module(path) for path in change.trees.paths(change.tree) if path not in added and _SCRIPT.search(path)}
    return len({_module(path) for path in added} - stayed) < len(added)


def _module(path: str) -> str:
    return _SCRIPT.sub("", path).removesuffix("/index")


def _spelt(text: str) -> tuple[list[str], set[str]]:
    """Its lines, and the names that it exports."""
    exported = {*re.findall(_EXPORT, text), *re.findall(r"[\w$]+", " ".join(re.findall(_EXPORT_LIST, text)))}
    for pattern, replacement in _ONE_SPELLING:
        text = re.sub(pattern, replacement, text)
    return [line for line in text.splitlines() if line.strip("; ")], exported
