import asyncio
import json
import random

import pytest

from forge_tui.agent.budget import RunBudget
from forge_tui.agent.limits import LoopTerms
from forge_tui.agent.requester import ModelChain, ModelRequester
from forge_tui.agent.roles import load_role
from forge_tui.base.errors import Pause
from forge_tui.batch.pool import BatchBudget, MeteredModel
from forge_tui.journal import events as ev
from forge_tui.prefs.contracts import Contracts
from forge_tui.prefs.schema import Prefs
from forge_tui.providers.billing import is_self_hosted
from forge_tui.providers.model_ref import ModelRef
from forge_tui.providers.pool import ProviderPool
from forge_tui.providers.scripted import ScriptedModel
from tests.support.live_run import start_run
from tests.support.loopback import Handler, Loopback
from tests.support.mock_anthropic import KEY

TERMS = Contracts().load("loop", LoopTerms).terms
WORDS = "and so on " * 400


def asker(run, model, name="U", model_ref=None):
    run.emit(ev.UnitStarted(name, "T-1", "chat", "", "", []))
    run.emit(ev.MessageAdded(name, "Go on."))
    requester = ModelRequester(
        run, load_role(Contracts(), "chat"), TERMS, Prefs(), model, model_ref and ModelChain([model_ref])
    )
    return lambda: requester.request(run.state.units[name])


def messages(block, delta):
    start = {"type": "content_block_start", "content_block": block}
    return "anthropic", start, {"type": "content_block_delta", "delta": {delta: WORDS}}


def responses(item, delta):
    start = {"type": "response.output_item.added", "item": item}
    return "openai", start, {"type": f"response.{delta}.delta", "delta": WORDS}


def chat(**delta):
    return "openrouter", {}, {"choices": [{"delta": delta}]}


FLOODS = [
    messages({"type": "text"}, "text"),
    messages({"type": "thinking"}, "thinking"),
    messages({"type": "tool_use", "id": "1", "name": "write_file"}, "partial_json"),
    responses({"type": "message"}, "output_text"),
    responses({"type": "reasoning"}, "reasoning_summary_text"),
    responses({"type": "function_call", "name": "write_file"}, "function_call_arguments"),
    chat(content=WORDS),
    chat(reasoning=WORDS),
    chat(tool_calls=[{"id": "1", "function": {"name": "write_file", "arguments": WORDS}}]),
]


async def flooded(repo, monkeypatch, engine, start, more, budget):
    """Returns the run and its pause, after asking a server that sends `more` for as long as anybody listens."""

    class Endless(Handler):
        def do_POST(self):
            self.read_body()
            if "/api/" in self.path:
                return self.send_error(404)
            self.begin(200, {"content-type": "text/event-stream"})
            self.wfile.write(f"data: {json.dumps(start)}\n\n".encode())
            while True:
                self.wfile.write(more if isinstance(more, bytes) else f"data: {json.dumps(more)}\n\n".encode())

    with Loopback(Endless) as server:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.origin)
        for variable in ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OPENROUTER_API_KEY"):
            monkeypatch.setenv(variable, KEY)
        model_ref = (
            ModelRef(engine, "claude-sonnet-5-6") if engine == "anthropic" else ModelRef(engine, "x", server.origin)
        )
        run, providers = start_run(repo, budget=budget), ProviderPool()
        with pytest.raises(Pause) as raised:
            await asker(run, providers, model_ref=model_ref)()
        await providers.close()
        run.close()
    return run.state, raised.value


@pytest.mark.parametrize("flood", FLOODS)
async def test_an_endless_reply_is_cut_off_near_the_output_limit_and_dropped(repo, monkeypatch, flood):
    state, pause = await flooded(repo, monkeypatch, *flood, budget=100)

    assert (pause.cause, state.model_calls, len(state.unit.messages)) == ("agent_error", 1, 1)
    assert TERMS.output_tokens < state.unit.last_reply.usage.output < 2 * TERMS.output_tokens


async def test_an_endless_reply_is_cut_off_at_the_cap(repo, monkeypatch):
    state, pause = await flooded(repo, monkeypatch, *FLOODS[0], budget=0.2)
    assert (pause.cause, state.cost) == ("budget_exhausted", pytest.approx(0.2, abs=0.02))


async def test_a_line_that_never_ends_is_cut_off_too(repo, monkeypatch):
    _, pause = await flooded(repo, monkeypatch, "anthropic", {}, WORDS.encode() * 50, budget=100)
    assert "far more than any reply holds" in pause.message


class Priced(ScriptedModel):
    """A request costs up to $0.64, and takes a few turns of the loop."""

    def __init__(self, seed):
        super().__init__([])
        self.chance, self.under_way, self.most_under_way = random.Random(seed), 0, 0

    async def stream(self, request, reply):
        self.under_way += 1
        self.most_under_way = max(self.most_under_way, self.under_way)
        for _ in range(self.chance.randint(1, 9)):
            await asyncio.sleep(0)
        self.under_way -= 1
        reply.usage.output = self.chance.choice([1000, 60_000, request.output_tokens])
        reply.finish("end_turn")

    def cost(self, model, usage):
        return usage.output / 100_000


async def until_paused(ask):
    with pytest.raises(Pause) as raised:
        while True:
            await ask()
    return raised.value


@pytest.mark.parametrize(("cap", "at_once"), [(0.3, 1), (1, 2), (2.5, 4), (9, 4)])
@pytest.mark.parametrize("is_shared", [False, True])
async def test_parallel_work_passes_a_cap_by_one_request_and_each_pause_names_the_sum(repo, cap, at_once, is_shared):
    runs = [start_run(repo, budget=100) for _ in range(2)] if is_shared else [start_run(repo, budget=cap)]
    model, batch_budget = Priced(seed=cap), BatchBudget(cap, TERMS.unpriced_tokens_per_usd)
    for run in runs:
        batch_budget.open_runs[run] = run.state
        run.spending.shared = MeteredModel(model, batch_budget, lambda: None) if is_shared else None
    askers = [asker(runs[number % len(runs)], model, f"U{number}") for number in range(4)]

    pauses = await asyncio.gather(*map(until_paused, askers))

    assert cap <= batch_budget.spent <= cap + 0.64
    assert all(f"${batch_budget.spent:.2f}" in pause.message for pause in pauses)
    assert model.most_under_way == at_once
    for run in runs:
        run.close()


async def test_a_request_that_is_stopped_frees_what_it_held(repo):
    run = start_run(repo, budget=0.1)
    asking = asyncio.ensure_future(asker(run, Priced(seed=0))())
    await asyncio.sleep(0)
    assert RunBudget(run, 1).room() < 0
    asking.cancel()
    await asyncio.wait([asking])
    assert RunBudget(run, 1).room() == 0.1
    run.close()


@pytest.mark.parametrize(
    ("engine", "model", "host", "is_free"),
    [
        ("ollama", "qwen3:8b", "127.0.0.1", True),
        ("lab", "gpt-oss:20b", "localhost", True),
        ("vllm", "coder", "192.168.1.9", True),
        ("lab", "coder", "gpu.local", True),
        ("keyed", "coder", "192.168.1.9", False),
        ("lab", "coder", "models.example.invalid", False),
        ("lab", "claude-sonnet-5-6", "127.0.0.1", False),
        ("ollama", "qwen3-coder:480b-cloud", "127.0.0.1", False),
        ("openai", "qwen3:8b", "127.0.0.1", True),
        ("openai", "qwen3:8b", "gateway.example.invalid", False),
        ("openai", "team-default", "127.0.0.1", False),
        ("openrouter", "coder", "127.0.0.1", False),
    ],
)
def test_only_a_model_on_ones_own_hardware_is_free(monkeypatch, engine, model, host, is_free):
    monkeypatch.setenv("FORGE_TUI_KEY_KEYED", KEY)
    assert is_self_hosted(ModelRef(engine, model, f"http://{host}/v1")) == is_free
