"""What part a file plays in a project's checks, by the conventions of its ecosystem."""

import re

_TEST_FOLDER = re.compile(
    r"(?:^|/)(?:tests?|specs?|e2e|cypress|test[-_]?(?:data|utils?|helpers?|support|fixtures|suite|cases)|fixtures"
    r"|goldens?|snapshots|__(?:tests?|mocks|snapshots|fixtures)__|[\w.-]+[-_.]tests|tests[-_]\w+|unittests)/",
    re.IGNORECASE,
)
_TEST_FILE = re.compile(
    r"test[-_].+|tests?\.(?:py|rs|[cm]?[jt]sx?)|conftest\.py|.+[-_.](?:tests?|spec|test-d|cy)\.(?!md$|ya?ml$|json$)\w+"
    r"|.+Tests?\.(?:java|kt|cs|php|swift|scala)|.+\.(?:snap|ambr|golden|bats)|testutils?\.\w+"
)
_CONFIG_FILE = re.compile(
    r"(?:conftest|sitecustomize|usercustomize|noxfile|setup|manage)\.py|.+\.pth|setup\.cfg|pyproject\.toml"
    r"|\.?(?:pytest|tox|mypy|ruff|nextest|clippy|hatch)\.(?:ini|toml)|\.(?:flake8|coveragerc)|\.?pylintrc"
    r"|pyrightconfig\.json|package\.json|pnpm-workspace\.yaml|(?:turbo|nx|lerna)\.json|biome\.jsonc?|[jt]sconfig.*\.json"
    r"|(?:jest|vitest|vite|babel|eslint|playwright|cypress|karma|ava|node)[.-](?:.+\.)?(?:config|conf|setup|workspace)\..+"
    r"|setupTests\..+|\.(?:mocharc|eslintrc|babelrc|swcrc|nycrc|c8rc|taprc|npmrc|yarnrc|golangci)(?:\..+)?"
    r"|\.eslintignore|mocha\.opts|Cargo\.toml|go\.(?:mod|work)|(?:GNUm|[Mm])akefile|.+\.mk|[Jj]ustfile|Taskfile\.ya?ml"
    r"|pom\.xml|(?:build|settings)\.gradle(?:\.kts)?|\.rspec|Rakefile|phpunit\.xml(?:\.dist)?"
    r"|run[-_]?tests?(?:\.\w+)?|(?:tests?|checks?|lint|ci|audit)\.(?:ba)?sh"
)
_CONFIG_PATH = re.compile(r"(?:^|/)(?:\.cargo/config(?:\.toml)?|(?:scripts?|bin)/(?:tests?|lint|check)|\.ci/.+)$")


def is_test_material(path: str) -> bool:
    """Tests, their data, fixtures and helpers."""
    return bool(_TEST_FOLDER.search(path) or _TEST_FILE.fullmatch(path.rpartition("/")[2]))


def is_runner_config(path: str) -> bool:
    """Anything that steers which tests and lint rules run, or how."""
    return bool(_CONFIG_FILE.fullmatch(path.rpartition("/")[2]) or _CONFIG_PATH.search(path))
