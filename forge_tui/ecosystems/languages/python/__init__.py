"""Python: pytest, unittest and Django, in a venv of any maker."""

import tomllib

import tomli_w

from forge_tui.ecosystems.ecosystem import Ecosystem
from forge_tui.ecosystems.manifest_formats import ManifestFormat, dump_ini, load_ini

# Python finds these in the project before it finds the real runner, or loads them without being asked.
_SHADOWS_A_RUNNER = (
    r"^(?:src/|lib/)?(?:_?pytest|pluggy|unittest|doctest|coverage|tox|nox|mypy|ruff|flake8|pylint)"
    r"(?:/__init__|/__main__)?\.py|(?:site|user)customize(?:/__init__)?\.py|[^/]+\.(?:pth|pyc)"
    r"|[^/]+-info/entry_points\.txt"
)


class Python(Ecosystem):
    suffixes = (".py", ".pyi")
    test_files = r"(?:test_[^/]*|tests?|[^/]*_tests?)\.py|tests?/(?:.+/)?test[^/]*\.py"
    test_support = r"[^/]+\.ambr"
    runner_config = (
        r"(?:conftest|noxfile|manage)\.py|\.?(?:pytest|tox|mypy|ruff|hatch)\.(?:ini|toml)|\.(?:flake8|coveragerc)"
        rf"|\.?pylintrc|pyrightconfig\.json|{_SHADOWS_A_RUNNER}"
    )
    manifests = r"pyproject\.toml|setup\.(?:cfg|py)"
    dependency_lists = r"(?:[^/]*(?:requirements|constraints)[^/]*|requirements/[^/]+)\.(?:txt|in)|Pipfile"
    manifest_formats = (
        ManifestFormat(
            "pyproject.toml",
            tomllib.loads,
            tomli_w.dumps,
            "project build-system dependency-groups tool.poetry tool.uv tool.pdm tool.setuptools tool.flit tool.hatch",
            "project.entry-points.pytest11 tool.poetry.plugins.pytest11 tool.pdm.scripts tool.hatch.envs",
        ),
        ManifestFormat("setup.cfg", load_ini, dump_ini, "metadata options"),
    )
