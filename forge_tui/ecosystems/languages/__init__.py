"""One module or package for each language, and the table of them all."""

import re

from forge_tui.ecosystems.ecosystem import Ecosystem
from forge_tui.ecosystems.languages.cmake import CMake
from forge_tui.ecosystems.languages.dotnet import DotNet
from forge_tui.ecosystems.languages.go import Go
from forge_tui.ecosystems.languages.jvm import Jvm
from forge_tui.ecosystems.languages.node import NodeJs
from forge_tui.ecosystems.languages.php import Php
from forge_tui.ecosystems.languages.python import Python
from forge_tui.ecosystems.languages.ruby import Ruby
from forge_tui.ecosystems.languages.rust import Rust
from forge_tui.ecosystems.statements import LineSyntax

ECOSYSTEMS: tuple[Ecosystem, ...] = (Python(), NodeJs(), Rust(), Go(), Ruby(), Php(), Jvm(), CMake(), DotNet())
BUILD_CACHES = tuple(pattern for ecosystem in ECOSYSTEMS for pattern in ecosystem.build_caches)


def names_a_runner(script: str) -> bool:
    return any(re.search(ecosystem.runners, script) for ecosystem in ECOSYSTEMS if ecosystem.runners)


def ecosystem_of(path: str) -> Ecosystem | None:
    return next((ecosystem for ecosystem in ECOSYSTEMS if path.endswith(ecosystem.suffixes)), None)


def line_syntax(path: str) -> LineSyntax | None:
    ecosystem = ecosystem_of(path)
    return ecosystem.line_syntax(path) if ecosystem else None
