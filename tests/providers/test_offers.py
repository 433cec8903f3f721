import pytest

from forge_tui.base.errors import ForgeError
from forge_tui.base.provider_keys import ProviderKey
from forge_tui.journal.events import Usage
from forge_tui.journal.questions import Answer
from forge_tui.prefs.schema import Prefs
from forge_tui.providers.model_ref import parse_model_ref
from forge_tui.providers.offers import provider_offers
from forge_tui.providers.prices import request_cost
from forge_tui.providers.table import PROVIDERS
from tests.support.forge import BUGGY, say
from tests.support.mock_openai import MockOpenAI
from tests.support.providers import FakeClis, ForgeWithProviders


@pytest.fixture(autouse=True)
def clis(tmp_path_factory, monkeypatch):
    return FakeClis(tmp_path_factory.mktemp("bin"), monkeypatch)


def test_every_providers_key_is_one_that_child_processes_do_not_see():
    assert all(isinstance(spec.key, ProviderKey) for spec in PROVIDERS.values() if spec.key)


@pytest.mark.parametrize("name", ["openai", "google", "openrouter"])
def test_the_only_key_is_offered_with_a_model_that_has_a_price(monkeypatch, name):
    monkeypatch.setenv(PROVIDERS[name].key, "dummy")

    (offer,) = provider_offers(Prefs())

    assert parse_model_ref(offer.prefs["tier_models.standard"], Prefs()).provider == name
    assert request_cost(name, offer.model_ref.model, Usage(input=1000)) > 0
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
    assert provider_offers(Prefs()) == []


def test_a_gemini_model_goes_to_the_api_unless_the_cli_would_have_served_it(monkeypatch, clis):
    def providers():
        names = ("google/gemini-3.8-flash", "gemini/gemini-3.8-flash", "gemini-3.8-flash")
        return [parse_model_ref(name, Prefs()).provider for name in names]

    monkeypatch.setenv("GEMINI_API_KEY", "dummy")
    assert providers() == ["google", "google", "google"]
    clis.add("gemini")
    assert providers() == ["google", "gemini", "gemini"]


async def test_a_running_ollama_is_named_to_a_script_and_offered_to_a_person(repo, monkeypatch):
    repo.commit(BUGGY)
    models = [{"name": "small", "size": 1}, {"name": "qwen3:8b", "size": 2}]
    with MockOpenAI([[say("41.")]], {"/api/tags": {"models": models}, "/api/show": {"capabilities": ["tools"]}}) as api:
        monkeypatch.setenv("OLLAMA_HOST", api.origin.removeprefix("http://"))
        with pytest.raises(ForgeError, match=r"prefs set tier_models\.standard ollama/qwen3:8b"):
            await ForgeWithProviders(repo).run("What is the answer?", "ask")
        state = await ForgeWithProviders(repo, answers=[Answer("reply", "yes")]).run("What is the answer?", "ask")

    assert (state.status, api.requests[0]["model"]) == ("completed", "qwen3:8b")
