"""Works out what a shell command would do, part by part, and why it may need approval."""

import glob
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from forge_tui.agent.policy.path_boundary import PathBoundary, PolicyRefusal, real_path
from forge_tui.agent.policy.rules import CommandPattern, CommandRuleGroup, CommandRules, Invocation, Risk, matches_any
from forge_tui.agent.policy.shell_syntax import UNKNOWN, Script, ShellWord, SimpleCommand, UnparsableCommand, parse
from forge_tui.agent.policy.wrapper_commands import unwrap

MAX_GLOB_MATCHES = 2000
MAX_WRAPPERS = 16
_STREAMS = re.compile(r"/dev/(null|zero|u?random|std(in|out|err)|fd/\d+)")
_SYSTEM_PROGRAM = re.compile(r"((/usr)?(/local)?/bin/)?[^/]+")
_SED_ADDRESS = r"(?:\d+|\$|\+\d+|/(?:[^/\\]|\\.)*/)"
_SED_SUBSTITUTION = r"s(?P<d>[/|#,@])(?:(?:(?!(?P=d))[^\\]|\\.)*(?P=d)){2}[gIip\d]*"
# Other sed scripts can write files and run commands.
_PLAIN_SED = re.compile(rf"(?:(?:{_SED_ADDRESS}(?:,{_SED_ADDRESS})?)?(?:[pdq=]|{_SED_SUBSTITUTION})(?:; *|$))+")
_UNLISTED = CommandRuleGroup("sandboxed")
_CHECK = CommandRuleGroup("medium", "It runs the project's checks.")


class Concern(NamedTuple):
    """One reason why a command may need approval."""

    risk: Risk
    reason: str
    rule: str = ""  # The allow rule that would settle it, if one can.


@dataclass
class CommandAssessment:
    """What a command would change, what it needs, and the concerns that this raises."""

    concerns: list[Concern] = field(default_factory=list)  # Those that no allow rule settles.
    needs: set[str] = field(default_factory=set)
    hints: list[str] = field(default_factory=list)
    written: list[Path] = field(default_factory=list)
    cleans: list[tuple[Path, Invocation]] = field(default_factory=list)  # Each `git clean`, with its folder.
    destroys: bool = False
    only_reads: bool = True  # Whatever the allow rules say.


class AssessmentRules(NamedTuple):
    """What holds for every command of a task."""

    rules: CommandRules
    boundary: PathBoundary
    allow: list[str]
    deny: list[str]
    checks: list[list[str]]


class CommandAssessor:
    """Walks one command. Raises `PolicyRefusal` for what no approval can permit."""

    def __init__(self, ground_rules: AssessmentRules, command: str, *, confined: bool) -> None:
        self.result = CommandAssessment()
        self._whole = command
        self._ground_rules = ground_rules
        self._rules, self._boundary = ground_rules.rules, ground_rules.boundary
        self._confined = confined

    def assess(self, folder: Path) -> CommandAssessment:
        self._command(self._whole, folder, 0)
        return self.result

    def _command(self, text: str, folder: Path, depth: int) -> None:
        try:
            self._script(parse(text), folder, depth)
        except UnparsableCommand:
            self._opaque("It could not be parsed, so what it does is not known.")

    def _script(self, script: Script, folder: Path, depth: int) -> None:
        for item in script:
            if isinstance(item, SimpleCommand):
                folder = self._part(item, folder, depth)
            else:
                self._script(item, folder, depth)

    def _part(self, part: SimpleCommand, folder: Path, depth: int) -> Path:
        """Returns the folder in which the next part runs."""
        self._variables(part.variables)
        for path in _expand(part.reads, folder):
            self._read(path, folder)
        for path in _expand(part.writes, folder):
            self._write(path, folder)
        words = _expand(part.words, folder)
        if words[:1] in (["cd"], ["pushd"]):
            return self._enter(next(iter(self._rules.invocation(words).operands), str(Path.home())), folder)
        if words:
            self._program(words, folder, depth)
        return folder

    def _program(self, words: list[str], folder: Path, depth: int, is_check: bool = False) -> None:
        call = self._rules.invocation(words)
        self._refuse_denied(call)
        if UNKNOWN in words[0] and self._confined and not self._may_name_a_risky_program():
            self.refuse_denied_words()
            self._operands(call, _UNLISTED, 0, folder)
            return self._unknown("What it runs is only decided when it runs")  # As with any script.
        if UNKNOWN in words[0] or self._rules.hides_subcommand(call) or depth > MAX_WRAPPERS:
            return self._opaque("What it runs is only decided when it runs.")
        is_check = is_check or any(_narrows(words, check) for check in self._ground_rules.checks)
        wrapped = unwrap(words, call, self._rules.terms)
        if wrapped.folder:
            folder = self._enter(wrapped.folder, folder)
        self._variables(wrapped.variables)
        if "/" in words[0]:
            self._refuse_checkout(words[0], real_path(folder / Path(words[0]).parent) / Path(words[0]).name)
        for inner in wrapped.commands:
            self._program(inner, folder, depth + 1, is_check)
        for script in wrapped.scripts:
            self._command(script, folder, depth + 1)
        if wrapped.launches:
            self.result.only_reads = False
        if wrapped.own:
            self._listed(wrapped.own, folder, is_check)
        elif not wrapped.launches and not _SYSTEM_PROGRAM.fullmatch(words[0]):
            self._unknown(f"`{words[0]}` is not a known program")
        return None

    def _listed(self, words: list[str], folder: Path, is_check: bool) -> None:
        call = self._rules.invocation(words)
        pattern, group = self._rules.find(call) or (None, _UNLISTED)
        if group.risk == "never":
            raise PolicyRefusal(f"`{call.program}` is not allowed here.", group.reason)
        self._operands(call, group, len(pattern.operands) if pattern else 0, folder)
        if group.risk in ("low", "medium") and not _is_as_listed(words[0], call, group):
            group = _UNLISTED
        if group is _UNLISTED and is_check:
            group = _CHECK
        self.result.destroys |= group.destroys
        if group.destroys and (call.program, call.operands[:1]) == ("git", ["clean"]):
            self.result.cleans.append((folder, call))
        if group.hint:
            self.result.hints.append(group.hint)
        if group.risk == "low":
            return
        self.result.only_reads = False
        self.result.needs.add(group.needs)
        if self._is_allowed(call, pattern if group.destroys else None):
            return
        rule = self._rules.suggest(call, pattern)
        if group.risk in ("medium", "high"):
            self.result.concerns.append(Concern(group.risk, group.reason, rule))
        else:
            self._unknown(f"`{rule.removesuffix(' *')}` is not a known read-only command", rule)

    def _operands(self, call: Invocation, group: CommandRuleGroup, subcommands: int, folder: Path) -> None:
        operands = call.operands[subcommands if call.program == "git" else 0 :]
        if group.operands == "text":
            return
        if group.operands.startswith("pattern") and len(operands) > 1 and not call.has("-e"):
            operands = operands[1:]
        written = {"written": operands, "pattern_written": operands, "last_written": operands[-1:]}
        for path in written.get(group.operands, ()):
            self._write(path, folder)
        attached = [flag.partition("=")[2] for flag in call.flags if not flag.startswith("--exclude")]
        for path in filter(None, [*operands, *attached]):
            self._read(path, folder, contents=group.operands != "names")
            if call.program == "git" and ":" in path:
                in_commit = path.partition(":")[2]
                self._boundary.refuse_secret(in_commit, self._boundary.folder / in_commit)
        if UNKNOWN in "".join(call.flags):
            self._unknown("Some of its options are only known when it runs")

    def _read(self, given: str, folder: Path, *, contents: bool = True) -> None:
        if UNKNOWN in given:
            return self._unknown("Some of its arguments are only known when it runs")
        path = real_path(folder / given)
        self._refuse_checkout(given, path)
        if _STREAMS.fullmatch(given) or not os.path.lexists(path):
            return None
        if contents:
            self._boundary.refuse_secret(given, path)
        if not (self._confined or self._boundary.holds(path) or self._boundary.is_dependency(path)):
            self._unknown(f"It reads {given}, outside the workspace")
        return None

    def _write(self, given: str, folder: Path) -> None:
        if _STREAMS.fullmatch(given):
            return None
        self.result.only_reads = False
        if UNKNOWN in given:
            return self._unknown("Where it writes is only known when it runs")
        path = self._boundary.writable(given, folder, temporary=True)
        if not self._boundary.holds(path):
            return self._unknown(f"It writes {given}, outside the workspace")
        self.result.written.append(path)
        self.result.concerns.append(Concern("medium", f"It changes {self._boundary.name(path)}."))
        return None

    def _enter(self, given: str, folder: Path) -> Path:
        if UNKNOWN in given or given == "-":
            self._unknown("The folder that it runs in is only known when it runs")
            return folder
        self._read(given, folder, contents=False)
        return real_path(folder / given)

    def _variables(self, names: Sequence[str]) -> None:
        for name in names:
            if not name.islower() and not matches_any(name, self._rules.terms.harmless_variables):
                self._unknown(f"It sets {name}, which can change what a program does")

    def _unknown(self, why: str, rule: str = "") -> None:
        """What cannot be judged is left to the sandbox, or without one to a person."""
        self.result.only_reads = False
        risk: Risk = "medium" if self._confined else "high"
        self.result.concerns.append(
            Concern(risk, f"{why}{'' if self._confined else ', and it would run with no sandbox'}.", rule)
        )

    def _opaque(self, why: str) -> None:
        self.refuse_denied_words()
        self.result.only_reads, self.result.destroys = False, True
        self.result.concerns.append(Concern("high", why))

    def _may_name_a_risky_program(self) -> bool:
        """Whether a rough reading of the whole command finds something that would ask, as in `f=rm; $f x`."""
        listed = filter(None, map(self._rules.find, self._rules.possible_invocations(self._whole)))
        return any(group.risk in ("high", "never") for _, group in listed)

    def _is_allowed(self, call: Invocation, destructive: CommandPattern | None) -> bool:
        """`find *` does not cover `find -delete`: a rule covers a destructive command only by naming it."""
        return any(
            CommandPattern.read(rule).matches(call)
            and (not destructive or destructive.matches(self._rules.invocation(rule.split())))
            for rule in self._ground_rules.allow
        )

    def _refuse_checkout(self, given: str, path: Path) -> None:
        if self._boundary.in_users_checkout(path) and not self._boundary.is_dependency(path):
            raise self._boundary.outside(given, path)

    def _refuse_denied(self, call: Invocation) -> None:
        for rule in self._ground_rules.deny:
            if CommandPattern.read(rule).matches(call):
                raise PolicyRefusal(
                    f"The deny rule `{rule}` forbids this command.", "Do not look for another way to do it."
                )

    def refuse_denied_words(self) -> None:
        """A deny rule holds even where the grammar gives up, at the price of a rough reading."""
        if not self._ground_rules.deny:
            return
        for call in self._rules.possible_invocations(self._whole):
            self._refuse_denied(call)


def _expand(words: Sequence[ShellWord], folder: Path) -> list[str]:
    expanded: list[str] = []
    for word in words:
        is_glob = word.is_glob and UNKNOWN not in word.text
        found = list(islice(glob.iglob(word.text, root_dir=folder), MAX_GLOB_MATCHES + 1)) if is_glob else []  # noqa: PTH207
        expanded += [UNKNOWN] if len(found) > MAX_GLOB_MATCHES else sorted(found) or [word.text]
    return expanded


def _narrows(words: list[str], check: list[str]) -> bool:
    """Whether it is the check, perhaps with options or files added. `make deploy` is not `make`."""
    return words[: len(check)] == check and all(set(word) & set("-/.") for word in words[len(check) :][:1])


def _is_as_listed(program: str, call: Invocation, group: CommandRuleGroup) -> bool:
    """A project's own `./cat` is not cat, and git and sed can be told to run anything."""
    if group.risk == "low" and not _SYSTEM_PROGRAM.fullmatch(program):
        return False
    if call.program == "git":
        return all(option == "-C" or value.startswith(("color.", "core.quote")) for option, value in call.values)
    if call.program == "sed":
        scripts = [value for _, value in call.values] or call.operands[:1]
        return not call.has("-f") and all(map(_PLAIN_SED.fullmatch, scripts))
    return True
