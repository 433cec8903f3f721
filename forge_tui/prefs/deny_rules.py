"""Finds deny rules that could never match a command, and so would forbid nothing."""

import re

_TOOL_WRAPPER = re.compile(r"\w+\((.*)\)")
_SHELL_OPERATOR = re.compile(r"[|&;]+|\d*[<>].*|.*;|.*&&.*")
_ASSIGNMENT = re.compile(r"\w+=.*")


def deny_rule_problem(rule: str) -> str:
    """Returns how to mend the rule, or nothing if it is sound."""
    words = rule.split()
    if not words:
        return ""
    if not "".join(words).isprintable():
        return "It holds a character that cannot be seen. Type it again."
    if wrapped := _TOOL_WRAPPER.fullmatch(rule.strip()):
        return f"A rule is the command alone, such as `{wrapped[1] if rule.startswith('Bash') else 'git push'}`."
    if any(_SHELL_OPERATOR.fullmatch(word) for word in words) or any(word.endswith(",") for word in words):
        return "A rule names one command, with no pipe or redirect. Give each command a rule of its own."
    if any(character in rule for character in "\"'`“”"):
        return "Leave the quotes out. `*` stands for any text within a word."
    if words[0].startswith("-") or _ASSIGNMENT.fullmatch(words[0]) or set(words[0]) & set("()^"):
        return "Begin it with the name of a program, or with `*` for any."
    return ""
