import pytest

from forge_tui.providers.model_ref import ModelRef
from forge_tui.providers.sidecar_env import sidecar_environment

KEYS = {"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "AWS_BEARER_TOKEN_BEDROCK", "OPENAI_API_KEY", "OPENROUTER_API_KEY"}
PROVIDERS = 'model_providers = { a = { env_key = "OPENAI_API_KEY" }, b = { env_key = "OPENROUTER_API_KEY" } }\n'


@pytest.mark.parametrize(
    ("cli", "variables", "files", "given"),
    [
        ("claude-cli", {}, {}, set()),
        ("claude-cli", {"ANTHROPIC_BASE_URL": "http://127.0.0.1:1"}, {}, {"ANTHROPIC_AUTH_TOKEN"}),
        ("claude-cli", {"CLAUDE_CODE_USE_BEDROCK": "1"}, {}, {"AWS_BEARER_TOKEN_BEDROCK"}),
        ("claude-cli", {}, {".claude/settings.json": '{"env": {"ANTHROPIC_BASE_URL": "x"}}'}, {"ANTHROPIC_AUTH_TOKEN"}),
        ("codex", {}, {".codex/config.toml": PROVIDERS}, set()),
        ("codex", {}, {".codex/config.toml": "not toml"}, set()),
        ("codex", {}, {".codex/config.toml": PROVIDERS + 'model_provider = "b"'}, {"OPENROUTER_API_KEY"}),
        ("agy", {"ANTHROPIC_BASE_URL": "http://127.0.0.1:1"}, {}, set()),
    ],
)
def test_a_cli_gets_only_the_keys_that_its_own_gateway_needs(home, monkeypatch, cli, variables, files, given):
    for name, value in (dict.fromkeys(KEYS, "dummy") | variables).items():
        monkeypatch.setenv(name, value)
    for name, text in files.items():
        (home / name).parent.mkdir()
        (home / name).write_text(text)

    assert KEYS & sidecar_environment(ModelRef(cli)).keys() == given
