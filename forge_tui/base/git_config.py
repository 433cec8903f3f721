"""Reading git's settings, and writing them in the syntax of a config file.

Git lists the settings itself. GitPython's reader would miss `config.worktree`, and the files and values that
`GIT_CONFIG_GLOBAL` and `GIT_CONFIG_COUNT` name.
"""

from typing import NamedTuple

from forge_tui.base.git import Git


class GitConfigEntry(NamedTuple):
    scope: str  # Such as `global` or `local`.
    key: str
    value: str


def read_config(git: Git) -> list[GitConfigEntry]:
    """Returns every setting that applies in git's folder. Of two with the same key, the later one wins."""
    fields = git.fields("config", "--list", "--show-scope", "-z")
    entries = []
    for scope, setting in zip(fields[::2], fields[1::2], strict=True):
        key, has_value, value = setting.partition("\n")
        entries.append(GitConfigEntry(scope, key, value if has_value else "true"))
    return entries


def config_entry(key: str, value: str) -> str:
    """Returns the lines of a config file that set `key` to `value`."""
    section, _, rest = key.partition(".")
    subsection, _, name = rest.rpartition(".")
    heading = f"{section} {_quoted(subsection)}" if subsection else section
    return f"[{heading}]\n\t{name} = {_quoted(value)}\n"


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
