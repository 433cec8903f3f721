"""The commands that a project itself runs: in its CI, its task runners, tox and pre-commit. Calls block."""

import configparser
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from posixpath import basename, dirname, join, normpath
from typing import Any, Literal, NamedTuple

from forge_tui.ecosystems.runners.command import simple_commands
from forge_tui.ecosystems.runners.layout import text_of

TASK_FILES = {"GNUmakefile": "make", "Makefile": "make", "makefile": "make", "justfile": "just", "Justfile": "just"}
_CI_FILE = re.compile(r"(?:\.(?:github|gitea|forgejo)/workflows/[^/]+|\.gitlab-ci|\.circleci/config|\.travis)\.ya?ml")
_CHECK_SCRIPT = re.compile(r"(?:(?P<folder>[^/]+)/)?scripts?/(?:tests?|lint|check)(?:\.sh)?")
_STARTS_TOOLS = re.compile(
    r"\.pre-commit-config\.yaml|\.?lefthook\.ya?ml|\.(?:husky|ci|github/actions)/.+"
    r"|(?:.+/)?(?:tox\.(?:ini|toml)|noxfile\.py|Rakefile|Taskfile\.ya?ml|[^/]+\.sh|scripts?/[^/.]+)"
)
_RULE = re.compile(
    r"^(?![\w .]+?\s[?+]?=)@?([\w./ *+='\"-]+?)::?(?!=)(.*)((?:\n[\t ].*|\n#.*|\n(?=\n*[\t ]))*)", re.MULTILINE
)
_VARIABLE = re.compile(r"^(\w+) *[:?]?= *(.*)", re.MULTILINE)
_ASSIGNMENT = re.compile(r"\w+=.*")
_LAUNCHERS = re.compile(r"(?:uv|poetry|pdm|pipenv|hatch|coverage) run |\w+ exec |(?:env|npx|uvx|xvfb-run) ")
_PYTHON = re.compile(r"python[\d.]*")
_MOST_NODES = 20_000  # YAML's aliases can make a small file endless.


class ProjectCommand(NamedTuple):
    folder: str
    words: list[str]
    variables: Mapping[str, str]
    source: Literal["ci", "hook", "script"] = "script"

    def arguments_of(self, tool: str) -> list[str] | None:
        """Returns what follows `tool`, such as `cargo test`, if the command starts it, through any launcher."""
        wanted = tool.split()
        words = [word for word in self.words if not word.startswith("+")]  # A Rust toolchain.
        words = ["pytest" if basename(word) == "py.test" else word for word in words]
        is_launched = _LAUNCHERS.match(" ".join(words)) or _PYTHON.fullmatch(basename(words[0] if words else ""))
        for start in range(len(words) if is_launched else 1):
            if "install" in words[:start]:
                return None
            if start and words[start - 1] in ("--with", "--group", "--extra"):
                continue
            if words and [basename(words[start]), *words[start + 1 : start + len(wanted)]] == wanted:
                return words[start + len(wanted) :]
        return None


class TaskRule(NamedTuple):
    needs: str
    recipe: str


def read_project_commands(root: Path, files: Sequence[str]) -> list[ProjectCommand]:
    commands: list[ProjectCommand] = []
    for path in files:
        if path.startswith(".") and _CI_FILE.fullmatch(path):
            commands += [command._replace(source="ci") for command in _in_ci(_yaml(root / path))]
        elif path == ".pre-commit-config.yaml":
            commands += _in_pre_commit(_yaml(root / path))
        elif path.endswith("tox.ini"):
            commands += _in_tox(root, dirname(path), text_of(root / path))
        elif basename(path) in ("tox.toml", "pyproject.toml"):
            commands += _in_tox_table(dirname(path), text_of(root / path))
        elif script := _CHECK_SCRIPT.fullmatch(path):
            commands += _in_script(script["folder"] or "", text_of(root / path), {})
        elif path in TASK_FILES:
            for rule in read_rules(text_of(root / path)).values():
                commands += _in_script("", re.sub(r"(?m)^\s+[@-]+", "", rule.recipe), {})
    return commands


def automation_text(root: Path, files: Sequence[str]) -> str:
    """Returns the text of the CI's settings, and of the files through which a CI or a git hook starts its tools."""
    paths = [path for path in files if _CI_FILE.fullmatch(path) or _STARTS_TOOLS.fullmatch(path) or path in TASK_FILES]
    return "\n".join(text_of(root / path) for path in paths)


def read_rules(text: str) -> dict[str, TaskRule]:
    """Returns the targets of a Makefile or a justfile, with its simple variables filled in."""
    text = text.replace("\r\n", "\n")
    variables = dict(_VARIABLE.findall(text))
    text = re.sub(r"\$[({](\w+)[)}]", lambda use: variables.get(use[1], use[0]), text)
    rules: dict[str, TaskRule] = {}
    for names, needs, recipe in _RULE.findall(text):
        for name in names.split():  # Make lets several rules add to one target.
            earlier = rules.get(name, TaskRule("", ""))
            rules[name] = TaskRule(f"{earlier.needs} {needs.partition('#')[0]}", earlier.recipe + recipe)
    return rules


def _in_script(folder: str, script: str, variables: Mapping[str, str]) -> Iterator[ProjectCommand]:
    for words in simple_commands(re.sub(r"\$?\{\{.*?\}\}", "$UNKNOWN", script)):
        own = dict(variables)
        while words and _ASSIGNMENT.fullmatch(words[0]):
            name, _, value = words.pop(0).partition("=")
            own[name] = value
        if words[:1] == ["cd"]:
            folder = join(folder, *words[1:2])
        elif words:
            yield ProjectCommand("" if normpath(folder) == "." else normpath(folder), words, own)


def _yaml(path: Path) -> Any:
    import yaml  # Slow to import, and many projects have no such file.

    try:
        return yaml.load(text_of(path), yaml.BaseLoader)  # It makes only strings, lists and dicts.
    except (yaml.YAMLError, RecursionError):
        return None


def _in_ci(document: Any) -> Iterator[ProjectCommand]:
    """The systems differ in how they nest their steps, and agree on a few keys."""
    pending: list[tuple[Any, str, dict[str, str]]] = [(document, "", {})]
    for node, folder, variables in pending:
        if len(pending) > _MOST_NODES:
            return
        if isinstance(node, list):
            pending += [(item, folder, variables) for item in node]
        elif isinstance(node, dict):
            defaults = _strings(_table(node.get("defaults")).get("run"))
            folder = (defaults | _strings(node)).get("working-directory", folder)
            variables = variables | _strings(node.get("env")) | _strings(node.get("variables"))
            for key, value in node.items():
                lines = value if isinstance(value, list) else [value]
                if key in ("run", "script", "command") and all(isinstance(line, str) for line in lines):
                    yield from _in_script(folder, "\n".join(lines), variables)
                else:
                    pending.append((value, folder, variables))


def _in_pre_commit(document: Any) -> Iterator[ProjectCommand]:
    """Only which tools it runs counts: their arguments are for the files of one commit."""
    repos = _table(document).get("repos")
    for repo in repos if isinstance(repos, list) else ():
        for hook in _table(repo).get("hooks") or ():
            name = _strings(hook).get("id", "")
            words = ["ruff", "check"] if name in ("ruff", "ruff-check") else [name]
            yield ProjectCommand("", words, {}, "hook")


def _in_tox(root: Path, folder: str, text: str) -> Iterator[ProjectCommand]:
    """Tox needs the network to make its environments, so what counts is what it would run in them."""
    parser = configparser.RawConfigParser(strict=False)
    text = re.sub(r"\{env_?python\}", "python", text)
    text = re.sub(r"\{env_?site_?packages_?dir\}/", "src/" if (root / folder / "src").is_dir() else "", text)
    try:
        parser.read_string(re.sub(r"\{(?:toxinidir|tox_root)\}", ".", re.sub(r"\{posargs:?([^{}]*)\}", r"\1", text)))
    except configparser.Error:
        return
    for section in (parser[name] for name in parser.sections() if name.startswith("testenv")):
        settings = section.get("setenv") or section.get("set_env") or ""
        variables = {name: value.strip() for name, value in _VARIABLE.findall(settings)}
        yield from _in_script(folder, section.get("commands") or "", variables)


def _in_tox_table(folder: str, text: str) -> Iterator[ProjectCommand]:
    """Reads tox's settings in TOML, where a command is a list of words. Other environments build on the base one."""
    try:
        document = tomllib.loads(text) if "env_run_base" in text else {}
    except tomllib.TOMLDecodeError:
        return
    tox = _table(_table(document.get("tool")).get("tox")) or document
    base = _table(tox.get("env_run_base"))
    for settings in map(_table, [base, *_table(tox.get("env")).values()]):
        commands, variables = settings.get("commands"), _strings((base | settings).get("set_env"))
        for command in commands if isinstance(commands, list) else ():
            parts = [_table(part).get("default", part) for part in command] if isinstance(command, list) else []
            words = [word for part in parts for word in (part if isinstance(part, list) else [part])]
            yield ProjectCommand(folder, [word for word in words if isinstance(word, str)], variables)


def _table(node: Any) -> dict[str, Any]:
    return node if isinstance(node, dict) else {}


def _strings(node: Any) -> dict[str, str]:
    return {name: value for name, value in _table(node).items() if isinstance(value, str)}
