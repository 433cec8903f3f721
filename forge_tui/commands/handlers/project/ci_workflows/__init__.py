"""The CI files that `init --ci` writes."""

from pathlib import Path

_GITLAB_ROOT, _GITLAB_PLAN = ".gitlab-ci.yml", ".gitlab/forge-tui.yml"
_TEMPLATES = {
    "github": {".github/workflows/forge-tui.yml": "github.yml"},
    "gitlab": {_GITLAB_PLAN: "gitlab-plan.yml", ".gitlab/forge-tui-job.yml": "gitlab-job.yml"},
}
_SOURCE = "Set the variable FORGE_TUI_SOURCE to what pip should install forge-tui from: a git URL, or a wheel's."
NEXT_STEPS = {
    "github": [
        _SOURCE,
        "Set the secret ANTHROPIC_API_KEY.",
        "In Settings > Actions > General, allow workflows to create pull requests.",
    ],
    "gitlab": [
        _SOURCE,
        "Set the masked, protected variables ANTHROPIC_API_KEY and GITLAB_TOKEN (scope `api`, role Developer).",
        f"See that {_GITLAB_ROOT} includes {_GITLAB_PLAN}, and add a pipeline schedule.",
    ],
}


def workflow_files(site: str) -> dict[str, str]:
    folder = Path(__file__).parent
    files = {path: (folder / name).read_text(encoding="utf-8") for path, name in _TEMPLATES[site].items()}
    return files | {_GITLAB_ROOT: f"include:\n  - local: {_GITLAB_PLAN}\n"} if site == "gitlab" else files
