"""The first message of the executor's conversation."""

from collections import Counter

from forge_tui.gsd.stores.recall import memories_for_prompt
from forge_tui.pipeline.setup import Setup
from forge_tui.runs.evidence import Check
from forge_tui.runs.state import Task

_MOST_FILES = 80
_MOST_ENTRIES = 60


def write_brief(request: str, task: Task, setup: Setup) -> str:
    paths = setup.repo.git.fields("ls-tree", "-r", "-z", "--name-only", task.place.base)
    sections = {
        "Request": request,
        "Checks": "\n".join(map(_describe, task.checks)) or "None were found. Try the change yourself if you can.",
        "Files": _outline([path for path in paths if not path.startswith(".gsd/")]),
        "Learned in earlier tasks": memories_for_prompt(setup.repo.root, setup.prefs.token_budget.auto_memory),
    }
    return "\n\n".join(f"## {title}\n{text}" for title, text in sections.items() if text)


def _describe(check: Check) -> str:
    where = f" in {check.folder}/" if check.folder else ""
    return f"- `{check.command}`{where} {'must pass' if check.required else 'must show no new failure'}"


def _outline(paths: list[str]) -> str:
    """Saves the call that nearly every conversation would start with. Past a limit, the fullest folders are closed."""
    folders = Counter(path.rpartition("/")[0] for path in paths)
    closed: set[str] = set()
    shown = len(paths)
    for folder, size in folders.most_common():
        if shown > _MOST_FILES and folder:
            closed.add(folder)
            shown -= size - 1
    if shown > _MOST_FILES:
        tops = Counter("".join(path.partition("/")[:2]) for path in paths)
        entries = [f"{name} ({size:,} files)" if name.endswith("/") else name for name, size in tops.items()]
        return "\n".join(entries[:_MOST_ENTRIES] + ["…"] * (len(entries) > _MOST_ENTRIES))
    entries = [path for path in paths if path.rpartition("/")[0] not in closed]
    return "\n".join(sorted(entries + [f"{folder}/ ({folders[folder]:,} files)" for folder in closed]))
