"""What a first start offers to someone who has no Anthropic key: a CLI, another API, or a model in Ollama."""

import os
from shutil import which
from typing import NamedTuple

from forge_tui.base.provider_credentials import installed_workers
from forge_tui.base.provider_keys import OFFERED_MODELS
from forge_tui.prefs.schema import Prefs
from forge_tui.providers.model_ref import ModelRef, parse_model_ref
from forge_tui.providers.readiness import readiness_error
from forge_tui.providers.selection import configured_models
from forge_tui.providers.table import ANTHROPIC, CLAUDE_CLI, OLLAMA, PROVIDERS


class ProviderOffer(NamedTuple):
    """A way to do the work that this machine has."""

    name: str
    found: str  # What the person has, as it goes on from "you have".
    prefs: dict[str, str]  # The settings that choose it.
    model_ref: ModelRef

    @property
    def command(self) -> str:
        return " && ".join(f"forge-tui prefs set {name} {value} --scope user" for name, value in self.prefs.items())


def provider_offers(prefs: Prefs) -> list[ProviderOffer]:
    """Returns the offers, or none if a provider is set up already. It may ask Ollama, so call it from a thread."""
    if any(model.provider != ANTHROPIC or not readiness_error(model) for model in configured_models(prefs)):
        return []
    offers = [
        ProviderOffer(program, program, {"workers.default": program}, _cli_ref(program))
        for program in installed_workers()
    ]
    for key, name in OFFERED_MODELS.items():
        model_ref = parse_model_ref(name, prefs)
        if model_ref and not readiness_error(model_ref):
            offers.append(ProviderOffer(model_ref.name, key, {"tier_models.standard": model_ref.name}, model_ref))
    if ollama := _ollama_offer(prefs):
        offers.append(ollama)
    return offers


def _cli_ref(program: str) -> ModelRef:
    return ModelRef(CLAUDE_CLI if program == "claude" else program)


def _ollama_offer(prefs: Prefs) -> ProviderOffer | None:
    """Returns an offer of Ollama's largest model that calls tools. Ollama is asked only if there is a sign of it."""
    named, host = prefs.endpoints.get(OLLAMA, "").strip().rstrip("/"), os.environ.get("OLLAMA_HOST", "").strip()
    if not (named or host or which("ollama")):
        return None
    from forge_tui.providers.ollama import find_ollama_model  # The HTTP client is slow to import.

    found = find_ollama_model(named, host)
    if not found or not parse_model_ref(found[0].name, prefs):
        return None
    model_ref, url = found
    moved = {} if url in (named, PROVIDERS[OLLAMA].url) else {f"endpoints.{OLLAMA}": url}
    return ProviderOffer(model_ref.name, "Ollama", moved | {"tier_models.standard": model_ref.name}, model_ref)
