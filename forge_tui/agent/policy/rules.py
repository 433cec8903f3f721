"""The terms of contracts/rules.md, and the patterns in which they and the user's rules are written."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from typing import Literal, NamedTuple

from msgspec import Struct

from forge_tui.agent.policy.shell_syntax import UNKNOWN

Risk = Literal["low", "medium", "high"]
_VERSIONED = re.compile(r"(python|pip)[\d.]+")


class CommandRuleGroup(Struct, forbid_unknown_fields=True, frozen=True):
    risk: Literal["low", "medium", "sandboxed", "high", "never"]
    reason: str = ""
    match: list[str] = []
    operands: Literal["read", "names", "text", "pattern", "written", "last_written", "pattern_written"] = "read"
    needs: Literal["", "network", "git"] = ""
    destroys: bool = False
    hint: str = ""


class WrapperRule(Struct, forbid_unknown_fields=True, frozen=True):
    skip: int = 0
    launches: bool = False


class RuleTerms(Struct, forbid_unknown_fields=True, frozen=True):
    commands: list[CommandRuleGroup]
    wrappers: dict[str, WrapperRule]
    shells: list[str]
    valued_options: dict[str, list[str]]
    harmless_variables: list[str]
    protected: dict[str, str]
    dependency_folders: list[str]


def program_name(word: str) -> str:
    name = word.rpartition("/")[2]
    return found[1] if (found := _VERSIONED.fullmatch(name)) else name


class Invocation(NamedTuple):
    """A program with its arguments sorted. An option's value is not an operand."""

    program: str
    flags: list[str]
    operands: list[str]
    values: list[tuple[str, str]]

    def has(self, flag: str) -> bool:
        return any(_is_flag(given, flag) for given in self.flags)


def _is_flag(given: str, flag: str) -> bool:
    """Whether a given option is `flag`. Short flags come in clusters, and long ones can be abbreviated."""
    if flag.startswith("--") and len(flag) > 2:
        name = given.partition("=")[0]
        return len(name) > 2 and (flag.startswith(name) or fnmatchcase(name, flag))
    if len(flag) == 2 and flag != "--":
        return not given.startswith("--") and flag[1] in given
    return fnmatchcase(given, flag)


class CommandPattern(NamedTuple):
    """A pattern for commands, such as `git reset --hard`: the first operands in order, and flags anywhere.

    `$` means no further operand.
    """

    programs: list[str]
    operands: list[list[str]]
    flags: list[list[str]]
    closed: bool

    @classmethod
    def read(cls, text: str) -> "CommandPattern":
        program, *rest = text.removesuffix(":*").split() or [""]
        words = rest[:-1] if rest[-1:] in (["*"], ["$"]) else rest
        choices = [word.split("|") for word in words]
        return cls(
            [program_name(name) for name in program.split("|")],
            [choice for choice in choices if not choice[0].startswith("-")],
            [choice for choice in choices if choice[0].startswith("-")],
            rest[-1:] == ["$"],
        )

    def matches(self, call: Invocation, *, exactly: bool = False) -> bool:
        """Whether the call fits the pattern.

        A flag that lowers the risk must be spelled `exactly`: the `n` in `git clean -enode` is no dry run.
        """
        has = call.flags.__contains__ if exactly else call.has
        spare = len(call.operands) - len(self.operands)
        return (
            (spare == 0 if self.closed else spare >= 0)
            and matches_any(call.program, self.programs)
            and all(map(matches_any, call.operands, self.operands))
            and all(any(map(has, choice)) for choice in self.flags)
        )


def matches_any(word: str, globs: Sequence[str]) -> bool:
    return any(fnmatchcase(word, glob) if "*" in glob else word == glob for glob in globs)


class CommandRules:
    """The contract, indexed by program."""

    def __init__(self, terms: RuleTerms) -> None:
        self.terms = terms
        self._by_program: defaultdict[str, list[tuple[CommandPattern, CommandRuleGroup]]] = defaultdict(list)
        for group in terms.commands:
            for pattern in map(CommandPattern.read, group.match):
                for program in pattern.programs:
                    self._by_program[program].append((pattern, group))

    def invocation(self, words: Sequence[str]) -> Invocation:
        call = Invocation(program_name(words[0]), [], [], [])
        valued = self.terms.valued_options.get(call.program, ())
        rest = iter(words[1:])
        for word in rest:
            if word == "--":
                call.flags.append(word)
                call.operands.extend(rest)
            elif word.startswith("-") and word != "-":
                # Git gives the same letters other meanings after its subcommand.
                if word in valued and not (call.program == "git" and call.operands):
                    call.values.append((word, next(rest, "")))
                    if call.program == "git":
                        continue
                call.flags.append(word)
            else:
                call.operands.append(word)
        return call

    def find(self, call: Invocation) -> tuple[CommandPattern, CommandRuleGroup] | None:
        """Returns the first pattern in the contract that matches, with its group."""
        for pattern, group in self._by_program.get(call.program, ()):
            if pattern.matches(call, exactly=group.risk == "low"):
                return pattern, group
        return None

    def possible_invocations(self, command: str) -> Iterator[Invocation]:
        """Yields a call for each word of a command, as if that word were a program. It needs no grammar."""
        for stretch in re.split(r"[;&|()`\n]", command):
            plain = re.sub(r"""["'\\]""", "", stretch)
            words = re.sub(r"(?<!\S)\w+=|[{,}]", " ", plain).split()
            for start in range(len(words)):
                yield self.invocation(words[start : start + 20])

    def hides_subcommand(self, call: Invocation) -> bool:
        return self._has_subcommands(call) and UNKNOWN in "".join(call.operands[:1])

    def suggest(self, call: Invocation, pattern: CommandPattern | None) -> str:
        """Returns the short rule that "always allow" saves."""
        named = 1 if self._has_subcommands(call) else 0
        if pattern and pattern.operands:
            named = len(pattern.operands)
        flags = [next(filter(call.has, choice)) for choice in pattern.flags] if pattern else []
        return " ".join([call.program, *call.operands[:named], *flags, "*"])

    def _has_subcommands(self, call: Invocation) -> bool:
        entries = self._by_program.get(call.program, ())
        return any(pattern.operands and "*" not in pattern.operands[0][0] for pattern, _ in entries)
