"""Commands that run other commands: `env`, `xargs`, `sh -c`, `find -exec` and their like."""

from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from forge_tui.agent.policy.rules import Invocation, RuleTerms, WrapperRule
from forge_tui.agent.policy.shell_syntax import UNKNOWN

_FIND_ACTIONS = frozenset({"-exec", "-execdir", "-ok", "-okdir"})


class UnwrappedCommand(NamedTuple):
    own: list[str] | None = None  # What is left to judge of the outer command.
    commands: Sequence[list[str]] = ()
    scripts: Sequence[str] = ()
    variables: Sequence[str] = ()
    folder: str = ""
    launches: bool = False


def unwrap(words: list[str], call: Invocation, terms: RuleTerms) -> UnwrappedCommand:
    """Returns the commands and scripts that a wrapper would run, and what is left of the wrapper itself."""
    if call.program in ("eval", "trap"):
        return UnwrappedCommand(scripts=[" ".join(words[1:]) if call.program == "eval" else "".join(call.operands[:1])])
    if call.program in terms.shells and call.has("-c"):
        return UnwrappedCommand(scripts=call.operands[:1])
    if call.program in terms.shells and (call.has("-s") or not (call.operands or words[1:] == ["--version"])):
        return UnwrappedCommand(scripts=[UNKNOWN])  # It reads its commands from a pipe or a heredoc.
    if call.program == "find":
        return _find(words)
    if call.program == "git" and any(value.startswith("alias.") for _, value in call.values):
        return UnwrappedCommand(scripts=[UNKNOWN])
    for length in (2, 1):
        wrapper = terms.wrappers.get(" ".join([call.program, *words[1:length]]))
        if wrapper and (wrapped := _wrapper(words[length:], call.program, wrapper, terms)):
            return wrapped
    return UnwrappedCommand(words, folder="/".join(value for option, value in call.values if option == "-C"))


def _wrapper(arguments: list[str], program: str, wrapper: WrapperRule, terms: RuleTerms) -> UnwrappedCommand | None:
    valued = terms.valued_options.get(program, ())
    options: dict[str, str] = {}
    variables: list[str] = []
    rest = iter(arguments)
    for word in rest:
        if word.startswith("-"):
            options[word] = next(rest, "") if word in valued else ""
        elif "=" in word:
            variables.append(word.partition("=")[0])
        else:
            inner = [word, *rest][wrapper.skip :]
            break
    else:
        inner = []
    if program == "env" and any(option.startswith(("-S", "--s", "--chdir")) for option in options):
        return UnwrappedCommand(scripts=[UNKNOWN])
    if not inner or (program == "command" and options.keys() & {"-v", "-V"}):
        return None
    if program == "xargs":
        inner.append(UNKNOWN)
    return UnwrappedCommand(
        commands=[inner], variables=variables, folder=options.get("-C", ""), launches=wrapper.launches
    )


def _find(words: list[str]) -> UnwrappedCommand:
    own, commands = [], []
    rest = iter(words)
    for word in rest:
        if word not in _FIND_ACTIONS:
            own.append(word)
        elif inner := [part.replace("{}", UNKNOWN) for part in takewhile(lambda part: part not in (";", "+"), rest)]:
            commands.append(inner)
    return UnwrappedCommand(own, commands)
