"""The files that make the guard a check on pull requests."""

import re
from pathlib import Path

import yaml

from forge_tui.base.errors import ForgeError
from forge_tui.base.git import Repo
from forge_tui.guard.install.edits import FileEdit

_GITLAB_JOB = ".gitlab/forge-tui-guard.yml"
_INCLUDED = f"- local: {_GITLAB_JOB}"
_INCLUDE_LIST = re.compile(r"^\ufeff?include:[ \t]*(?:#.*)?\r?\n(?=(?:\s*#.*\n)*\s*?^([ \t]*)- )", re.MULTILINE)
_OUR_ITEM = re.compile(rf"^[ \t]*{re.escape(_INCLUDED)}\r?\n", re.MULTILINE)
_EMPTY_INCLUDE = re.compile(r"^include:\r?\n(?![ \t\r\n]*[-#])", re.MULTILINE)


def workflow_edits(repo: Repo, host: str) -> list[FileEdit]:
    if host == "github":
        return [_Workflow(repo, ".github/workflows/forge-tui-guard.yml", host)]
    return [_GitlabInclude(repo, repo.root / ".gitlab-ci.yml"), _Workflow(repo, _GITLAB_JOB, host)]


class _Workflow(FileEdit):
    """A whole file of ours, to which the user adds their project's set-up."""

    def __init__(self, repo: Repo, path: str, host: str) -> None:
        super().__init__(repo, repo.root / path)
        self._host = host

    def added(self, text: str) -> str:
        if text:
            raise ForgeError(f"{self.path} is there already, and is not the guard's.", "Rename it, and try again.")
        return Path(__file__).with_name(f"{self._host}.yml").read_text(encoding="utf-8")

    def removed(self, text: str) -> str:
        return "" if f"guard hook {self._host}" in text else text


class _GitlabInclude(FileEdit):
    def added(self, text: str) -> str:
        newline = "\r\n" if "\r\n" in text else "\n"
        if found := _INCLUDE_LIST.search(text):
            return f"{text[: found.end()]}{found[1]}{_INCLUDED}{newline}{text[found.end() :]}"
        if self._has_include(text):
            raise ForgeError(f"`include` in {self.path} is not a list with dashes.", "Make it one, and try again.")
        ending = newline if text and not text.endswith("\n") else ""
        return f"{text}{ending}include:{newline}  {_INCLUDED}{newline}"

    def removed(self, text: str) -> str:
        rest = _OUR_ITEM.sub("", text)
        return text if rest == text else _EMPTY_INCLUDE.sub("", rest)

    def _has_include(self, text: str) -> bool:
        try:  # Nodes, since GitLab has tags of its own.
            documents = [node for node in yaml.compose_all(text) if isinstance(node, yaml.MappingNode)]
        except yaml.YAMLError as error:
            raise ForgeError(f"{self.path} is not valid YAML.", "Mend it, and try again.") from error
        return any(key.value == "include" for document in documents for key, _ in document.value)
