from types import SimpleNamespace

import pytest

from forge_tui.base.errors import Pause
from forge_tui.providers import ModelRequest
from forge_tui.providers.model_ref import ModelRef
from forge_tui.providers.pool import ProviderPool
from forge_tui.providers.reply import StreamingReply
from tests.support import mock_anthropic
from tests.support.mock_anthropic import KEY, MockApi, say

MODEL = "claude-sonnet-5-6"


async def greet(providers, model_ref):
    messages, reply = [{"role": "user", "content": [say("Hello")]}], StreamingReply()
    await providers.stream(
        ModelRequest(model_ref.name, "Help.", [], messages, None, 4000, 5, model_ref=model_ref), reply
    )
    cost = providers.cost(model_ref.name, reply.usage)
    await providers.close()
    return reply.blocks, cost


@pytest.mark.parametrize(
    ("model_ref", "variables", "path"),
    [
        (ModelRef("bedrock", f"anthropic.{MODEL}"), ("BEDROCK_MANTLE", "AWS_BEARER_TOKEN_BEDROCK"), "/v1/messages"),
        (ModelRef("foundry", MODEL), ("FOUNDRY", "ANTHROPIC_FOUNDRY_API_KEY"), "/v1/messages"),
        (
            ModelRef("vertex", MODEL),
            ("VERTEX", "UNUSED"),
            f"/projects/mine/locations/global/publishers/anthropic/models/{MODEL}:streamRawPredict",
        ),
    ],
)
async def test_each_cloud_is_reached_through_the_sdk_with_its_own_settings(monkeypatch, model_ref, variables, path):
    paths, headers, post = [], [], mock_anthropic._Handler.do_POST
    for name in ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"):
        monkeypatch.setenv(name, "for-anthropic-alone")

    def as_messages(handler):
        paths.append(handler.path)
        headers.append(str(handler.headers))
        handler.path = "/v1/messages"
        if key := handler.headers["x-api-key"]:
            handler.headers["authorization"] = f"Bearer {key}"
        post(handler)

    monkeypatch.setattr(mock_anthropic._Handler, "do_POST", as_messages)
    with MockApi([[say("Hi.")]]) as api:
        answer = api.answer
        api.answer = lambda request, authorization: answer({"model": MODEL} | request, authorization)
        settings = {f"ANTHROPIC_{variables[0]}_BASE_URL": api.url, variables[1]: KEY, "AWS_REGION": "us-east-1"}
        for name, value in (settings | {"CLOUD_ML_REGION": "global", "ANTHROPIC_VERTEX_PROJECT_ID": "mine"}).items():
            monkeypatch.setenv(name, value)
        providers = ProviderPool()
        if model_ref.provider == "vertex":  # In place of Google's library, which would look for real credentials.
            providers.connect(model_ref)._client.credentials = SimpleNamespace(expired=False, token=KEY)
        blocks, cost = await greet(providers, model_ref)

    assert (blocks, paths, api.violations, api.requests[0]["model"]) == ([say("Hi.")], [path], [], model_ref.model)
    assert cost > 0
    assert "for-anthropic-alone" not in headers[0]


async def test_a_cloud_that_is_not_set_up_says_what_it_lacks():
    with pytest.raises(Pause, match=r"Vertex is not set up.*CLOUD_ML_REGION"):
        await greet(ProviderPool(), ModelRef("vertex", MODEL))
