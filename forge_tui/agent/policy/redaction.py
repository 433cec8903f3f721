"""The redactor, as sidecars use it."""

from forge_tui.base.git import Repo
from forge_tui.base.redaction import redactor_of


class Redactor:
    def __init__(self, repo: Repo) -> None:
        self.hide_keys = redactor_of(repo.root).hide
