import pytest

from forge_tui.ecosystems.environment.setup_steps import split_setup


@pytest.mark.parametrize(
    ("command", "installers", "rest"),
    [
        ("npm ci", "npm ci", ""),
        ("yarn && pip install -e '.[dev]' && make && npm ci", "yarn && pip install -e '.[dev]'", "make && npm ci"),
        ("cd web && npm ci && npm run build", "cd web && npm ci", "cd web && npm run build"),
        ("cd web && make", "", "cd web && make"),
        ("pip install .", "", "pip install ."),
        ("yarn build", "", "yarn build"),
        ("npm ci; make", "", "npm ci; make"),
        ("npm ci\nmake", "", "npm ci\nmake"),
        ("npm install $(./deps)", "", "npm install $(./deps)"),
        ("npm ci && make || true", "npm ci", "make || true"),
    ],
)
def test_only_plain_installers_at_the_start_are_split_off(command, installers, rest):
    assert split_setup(command) == (installers, rest)
