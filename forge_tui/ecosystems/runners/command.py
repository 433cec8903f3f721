"""What can be told about a check from its command alone."""

import re

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from forge_tui.journal.evidence import CheckKind

_BASH = Language(tree_sitter_bash.language())
_ALWAYS_SUCCEEDS = re.compile(
    r"(?:\S*/)?(?:true|:|echo|printf|sleep|pwd)(?:\s.*)?|exit\s+0|.*\s--exit-zero\b.*", re.DOTALL
)
_FILTER = re.compile(r"(?:tail|head|tee|cat|sort|uniq|wc|cut|tr|sed|less|more)\b")
_STOPS_ON_ERROR = re.compile(r"set\s.*(?:(?<=\s)-[a-z]*e|errexit)")
_SENTENCE_WORDS = frozenset({"the", "that", "should", "must", "is", "are", "sure", "pass", "passes", "works", "still"})
_TOOLS: dict[CheckKind, str] = {
    "tests": r"pytest|unittest|tox|nox|jest|vitest|mocha|tests?",
    "types": r"mypy|(?:based)?pyright|phpstan|psalm|(?:vue-)?tsc|type-?check|check-types|types",
    "lint": r"ruff|flake8|pylint|black|isort|eslint|biome|prettier|vet|clippy|golangci-lint|shellcheck|lint|fmt"
    r"|xo|dprint|oxfmt|standard|oxlint|stylelint|rubocop|standardrb|phpcs",
    "audit": r"(?:pip-)?audit|bandit|govulncheck|gitleaks",
    "build": r"build|compileall|py_compile",
}
_LAUNCHER = re.compile(r"python[\d.]*|npx|uvx?|poetry|pipenv|pdm|hatch|env|exec|run|time|(?:ba)?sh|-.*|\w+=.*")
_HAS_SUBCOMMANDS = frozenset({"npm", "pnpm", "yarn", "bun", "make", "just", "cargo", "go"})


def is_prose(command: str) -> bool:
    """Plain words with no options, paths or quoted arguments, at least one of which belongs in a sentence."""
    words = command.rstrip(".!").replace(",", "").split()
    plain = all(re.fullmatch(r"\w[\w'-]*", word) for word in words[:3]) and not re.search(r"\s[-\"'|&<>]", command)
    return plain and len(words) > 1 and not _SENTENCE_WORDS.isdisjoint(words[1:]) and words[0] not in ("grep", "rg")


def is_well_formed(command: str) -> bool:
    return not _parse(command).has_error


def can_fail(command: str) -> bool:
    return _can_fail(_parse(command))


def ends_in_filter(command: str) -> bool:
    """Whether something like `| tail` would hide the exit code that matters, so that pipefail is needed."""
    pipelines = _all(_parse(command), "pipeline")
    return any(_FILTER.match(_text(pipeline.named_children[-1])) for pipeline in pipelines)


def describe(command: str) -> tuple[str, CheckKind]:
    """A short name and a kind. Unless every part is a known tool of another kind, it counts as tests."""
    parts = [_describe_part(node) for node in _all(_parse(command), "command") if _does_work(_text(node))]
    return next((part for part in parts if part[1] == "tests"), parts[0] if parts else ("check", "tests"))


def simple_commands(script: str) -> list[list[str]]:
    """Returns the words of each command in a script, without their quotes."""
    commands = _all(_parse(script), "command")
    return [[re.sub(r"""(["'])(.*?)\1""", r"\2", _text(word)) for word in node.named_children] for node in commands]


def _does_work(part: str) -> bool:
    return not (_ALWAYS_SUCCEEDS.fullmatch(part) or _FILTER.match(part) or re.match(r"(cd|set|source|exit|\.)\s", part))


def _describe_part(part: Node) -> tuple[str, CheckKind]:
    given = [_text(word).strip("'\"") for word in part.named_children if word.type != "variable_assignment"]
    given = [word if "=" in word else word.rpartition("/")[2] for word in given]
    words = [word for word in given if not _LAUNCHER.fullmatch(word)]
    if not words or re.search(r"\b(?:python[\d.]*|sh) -c\b", " ".join(given)):
        return given[0], "tests"
    name = words[:2] if words[0] in _HAS_SUBCOMMANDS else words[:1]
    kind = next((kind for kind, tools in _TOOLS.items() if re.fullmatch(rf"(?:{tools})(?:[:.].*)?", name[-1])), None)
    return " ".join(name)[:40], kind or ("build" if name == ["cargo", "check"] else "tests")


def _can_fail(node: Node) -> bool:
    parts = [child for child in node.named_children if child.type != "comment"]
    match node.type:
        case "command":
            return not _ALWAYS_SUCCEEDS.fullmatch(_text(node))
        case "list":
            return (all if any(child.type == "||" for child in node.children) else any)(map(_can_fail, parts))
        case "pipeline" if _FILTER.match(_text(parts[-1])):  # It runs with pipefail.
            return any(_can_fail(part) for part in parts if not _FILTER.match(_text(part)))
        case "pipeline":
            return _can_fail(parts[-1])
        case "redirected_statement":
            return _can_fail(parts[0])
        case "program" | "subshell" | "compound_statement":
            if not parts or node.children[-1].type == "&":
                return False
            leaves_early = any(_STOPS_ON_ERROR.match(_text(part)) or "exit" in _text(part) for part in parts[:-1])
            return leaves_early or _can_fail(parts[-1])
    return True


def _parse(command: str) -> Node:
    return Parser(_BASH).parse(command.encode(errors="replace")).root_node


def _text(node: Node) -> str:
    return (node.text or b"").decode()


def _all(node: Node, kind: str) -> list[Node]:
    return [node] if node.type == kind else [found for child in node.named_children for found in _all(child, kind)]
