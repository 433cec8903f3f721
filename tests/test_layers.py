"""The layers in pyproject.toml hold for what import-linter cannot see."""

import re
import tomllib
from pathlib import Path

from forge_tui.commands.table import COMMANDS

ROOT = Path(__file__).parent.parent
CONTRACTS = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]["contracts"]
LAYERS = next(contract["layers"] for contract in CONTRACTS if contract.get("containers") == ["forge_tui"])
NAMED_MODULE = re.compile(r"""["'](forge_tui(?:\.\w+)+)""")
ENGINE_IMPORT = re.compile(r"from forge_tui\.(?:evals|batch|engine|pipeline|agent|providers)\b")


def may_import(package, other):
    """`a | b` are independent of each other, and `a : b` are not."""
    depth = {name: at for at, layer in enumerate(LAYERS) for name in re.findall(r"\w+", layer)}
    if depth[package] == depth[other]:
        return package == other or ":" in LAYERS[depth[package]]
    return depth[package] < depth[other]


def file_of(module):
    path = ROOT.joinpath(*module.split("."))
    return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")


def test_every_module_that_a_string_names_exists_and_is_not_in_a_higher_layer():
    named = [
        (path.relative_to(ROOT), module)
        for path in ROOT.glob("forge_tui/*/**/*.py")
        for module in NAMED_MODULE.findall(path.read_text(encoding="utf-8"))
    ]

    assert len(named) > 40
    assert [(path, module) for path, module in named if not file_of(module).is_file()] == []
    assert [(path, module) for path, module in named if not may_import(path.parts[1], module.split(".")[1])] == []


def test_only_the_commands_that_the_architecture_names_bring_engine_code_into_a_screen():
    def imports_engine_code(command):
        file = file_of(command.handler.partition(":")[0])
        files = file.parent.glob("*.py") if file.name == "__init__.py" else [file]
        return any(ENGINE_IMPORT.search(one.read_text(encoding="utf-8")) for one in files)

    found = {name.split()[0] for name, command in COMMANDS.items() if command.handler and imports_engine_code(command)}

    assert found == {"doctor", "eval", "mcps", "queue", "route"}
