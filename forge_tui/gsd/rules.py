"""The project's rules: a list that only people add to, and that every brief carries."""

import re
from pathlib import Path
from typing import NamedTuple

from forge_tui.gsd.stores.files import editable_text
from forge_tui.gsd.tree.node_files import read_or_empty

RULES = ".gsd/RULES.md"
_BULLET = re.compile(r"^[-*+] +(.+(?:\n +\S.*)*)", re.MULTILINE)
_ORIGIN = re.compile(r"<!-- from (\w+) -->")


class ProjectRule(NamedTuple):
    """One rule, and where it came from."""

    text: str
    origin: str  # The candidate that it was made from, if any.


def read_rules(root: Path) -> list[ProjectRule]:
    bullets = _BULLET.findall(read_or_empty(root, RULES, []))
    return [
        ProjectRule(" ".join(_ORIGIN.sub("", text).split()), "".join(_ORIGIN.findall(text)[-1:])) for text in bullets
    ]


def rule_record(root: Path, rule: ProjectRule) -> dict[str, str]:
    text = editable_text(root, RULES) or "# Rules\n\n"
    end = "\r\n" if "\r\n" in text else "\n"
    if not text.endswith("\n"):
        text += end
    return {RULES: f"{text}- {rule.text} <!-- from {rule.origin} -->{end}"}
