"""From what was asked for to a configuration. All that can be wrong with it shows before a cent is spent."""

import os
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from msgspec import structs

from forge_tui import __version__
from forge_tui.base.errors import ForgeError
from forge_tui.base.files import read_document
from forge_tui.base.git import find_repo_or_none
from forge_tui.base.text import one_line
from forge_tui.evals.store import OWN_TIERS, EvalConfiguration
from forge_tui.pipeline.routes import load_route
from forge_tui.prefs.contracts import Contracts, project_contracts
from forge_tui.prefs.load import load_prefs
from forge_tui.prefs.schema import Verification, WorktreePrefs
from forge_tui.prefs.trust import untrusted_claims
from forge_tui.sandbox.backend import find_sandbox

_PREFIX = "eval-"
_DEFAULT_ROUTES = ("plain", "full")
_CONTEXT_ORDER = ("none", "grep", "symbols", "map")


class EvalOptions(NamedTuple):
    """What the person asked of an evaluation."""

    routes: Sequence[str] = ()
    models: Sequence[str] = ()
    repeats: int = 1
    budget: float = 10
    jobs: int = 4
    from_history: bool = False
    trust: bool = False


def configure(folder: Path, eval_options: EvalOptions) -> tuple[EvalConfiguration, list[str]]:
    """Returns a configuration that has no tasks yet, and warnings.

    Runs trust their own repository, so only what is trusted goes in.
    """
    repo = find_repo_or_none(folder)  # The built-in suite runs anywhere.
    root = repo.root if repo else folder
    untrusted = None if eval_options.trust else untrusted_claims(root)
    loaded = load_prefs(root, trusted=not untrusted).require_sound()
    prefs, warnings = loaded.prefs, loaded.warnings
    if untrusted:
        warnings.append(f"Not trusted, so not in effect without --trust: {'; '.join(untrusted.items)}.")
    if not eval_options.from_history:
        prefs = structs.replace(prefs, verification=Verification(), worktree=WorktreePrefs())
    own = [] if untrusted else list(project_contracts(root).values())
    models = list(dict.fromkeys(model.strip() for model in eval_options.models))
    if "" in models:
        raise ForgeError("--model is empty.", "Name a model, or leave the option out to use your tiers.")
    configuration = EvalConfiguration(
        version=__version__,
        tasks=[],
        routes=_routes(Contracts(None if untrusted else root), eval_options.routes or _DEFAULT_ROUTES),
        models=models or [OWN_TIERS],
        repeats=eval_options.repeats,
        budget=eval_options.budget,
        jobs=eval_options.jobs,
        prefs=prefs,
        contracts={path.relative_to(root).as_posix(): read_document(path) for path in own},
        endpoint=endpoint(),
        sandbox=find_sandbox().name,
    )
    return configuration, warnings


def endpoint() -> str:
    """Returns the API's host unless it is the usual one. The rest of an address can hold a secret."""
    host = ""
    with suppress(ValueError):  # Connecting says what is wrong with it.
        host = urlsplit(os.environ.get("ANTHROPIC_BASE_URL", "")).hostname or ""
    return "" if host == "api.anthropic.com" else host


def _routes(contracts: Contracts, wanted: Sequence[str]) -> list[str]:
    """Returns the routes that the names and globs mean, lightest first, as the first is the control.

    `plain` is short for `eval-plain`.
    """

    def weight(name: str) -> tuple[int, int]:
        route = load_route(contracts, name)
        return len(route.stages), _CONTEXT_ORDER.index(route.context)

    known, chosen = contracts.names("routes"), []
    for word in wanted:
        patterns = (f"{_PREFIX}{word.lower()}", word.lower())
        found = next(filter(None, ([name for name in known if fnmatchcase(name, one)] for one in patterns)), None)
        if not found:
            raise ForgeError(f"No route matches `{one_line(word)}`.", f"Use one of: {', '.join(known)}.")
        chosen += sorted(found, key=weight)
    return list(dict.fromkeys(chosen))
