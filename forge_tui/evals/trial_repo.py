"""The repository that one run works in: a single fixed commit, with no past or future to read. Calls block."""

import os
import shutil
from pathlib import Path

from msgspec import structs

from forge_tui.base.files import write_atomically
from forge_tui.base.folders import state_folder
from forge_tui.base.git import Git, Repo, find_repo
from forge_tui.ecosystems.environment.inventory import take_inventory
from forge_tui.evals.store import OWN_TIERS, EvalConfiguration, write_json
from forge_tui.evals.tasks import SUITE, EvalTask, HistoryTask, SuiteTask
from forge_tui.git.copies import copy_in
from forge_tui.git.trees import internal_commit
from forge_tui.git.worktree import worktrees_folder
from forge_tui.prefs.load import LOCAL_FILE
from forge_tui.prefs.schema import Domain, Prefs, Review, TierModels, Workers

_NO_ROUTES: Domain = {}
_DATES = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "2026-01-01T00:00:00Z")
# The user's own signing, hooks and line ends are no part of a task.
_SETTINGS = """
[user]
name = forge-tui
email = forge-tui@localhost
[commit]
gpgSign = false
[core]
autocrlf = false
hooksPath = /dev/null
"""


def prefs_for(configuration: EvalConfiguration, model: str) -> Prefs:
    """Returns a trial's prefs. A model that is named does every unit, whatever the user's routing says."""
    prefs = configuration.prefs
    if model == OWN_TIERS:
        return prefs
    tiers, routing = TierModels(model, model, model, model), dict.fromkeys(prefs.routing, _NO_ROUTES)
    return structs.replace(prefs, tier_models=tiers, routing=routing, workers=Workers(), review=Review())


def create_trial_repo(repo: Repo, task: EvalTask, configuration: EvalConfiguration, model: str) -> None:
    remove_trial_repo(repo)
    repo.root.mkdir(parents=True)
    git, prefs = Git(repo.root, _DATES), configuration.prefs
    answers = _stage_files(git, task) if isinstance(task, SuiteTask) else _stage_parent(git, task, prefs)
    git.raw("update-ref", "HEAD", internal_commit(git, git.text("write-tree"), "", "Start"))

    for path, text in configuration.contracts.items():
        write_atomically(repo.root / path, text)
    write_json(repo.root / LOCAL_FILE, prefs_for(configuration, model))

    # The state folder has every task's solution, and the work of the other runs.
    links = repo.private_folder / "off-limits"
    links.mkdir(parents=True)
    for number, folder in enumerate([state_folder(), *answers]):
        (links / str(number)).symlink_to(folder.resolve())


def remove_trial_repo(repo: Repo) -> None:
    """Deletes a trial's repository and the folder around it."""
    for folder in (worktrees_folder(repo), repo.root.parent):
        shutil.rmtree(folder, ignore_errors=True)


def copy_tree(tree: str, source: Git, target: Git) -> None:
    """Copies a tree's own objects and no others, so that nothing later can be dug out of the target."""
    target.raw(
        "index-pack", "--stdin", feed=source.raw("pack-objects", "--revs", "--stdout", feed=f"{tree}\n".encode())
    )


def _initialise(git: Git, hashing: str, provided: list[str]) -> None:
    git.raw("init", "-q", "-b", "main", "--template=", f"--object-format={hashing}")
    with (git.folder / ".git/config").open("a") as settings:
        settings.write(_SETTINGS)
    write_atomically(git.folder / ".git/info/exclude", os.fsencode("".join(f"/{path}\n" for path in provided)))


def _stage_files(git: Git, task: SuiteTask) -> list[Path]:
    """Returns the folder that holds the answers."""
    _initialise(git, "sha1", [".gsd"])
    for path, text in task.start.items():
        write_atomically(git.folder / path, text)
    git.raw("add", "--force", ".")
    return [SUITE]


def _stage_parent(git: Git, task: HistoryTask, prefs: Prefs) -> list[Path]:
    """Returns the folders that hold later commits. `.gsd/` is left out: nobody has trusted what it said back then."""
    source = find_repo(Path(task.root))
    survey = take_inventory(source.root, prefs.worktree.copy)
    installed = [*survey.venvs, *survey.node_modules]
    _initialise(git, source.git.text("rev-parse", "--show-object-format"), [".gsd", *installed, *survey.copies])
    tree = source.git.text("rev-parse", f"{task.commit}^^{{tree}}")
    copy_tree(tree, source.git, git)
    git.raw("read-tree", "--reset", "-u", tree)
    git.raw("rm", "-rfq", "--ignore-unmatch", ".gsd")
    for name in installed:
        link = git.folder / name
        if link.parent.is_dir() and not link.exists():
            link.symlink_to(source.root / name)
    for name in survey.copies:
        if not (git.folder / name).exists():
            copy_in(source.root, git.folder, name)
    return [source.common_dir, *source.git.checkouts()]
