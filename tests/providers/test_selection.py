import json
import subprocess
import sys

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from forge_tui.agent import results
from forge_tui.agent.sidecar.cli import trailing_json
from forge_tui.agent.sidecar.codex import strict_schema
from forge_tui.agent.tools.arguments import schema_of
from forge_tui.commands.handlers.project.model_route import show_route
from forge_tui.commands.handlers.project.prefs import set_value
from forge_tui.gsd.plans.reading import unfinished_tasks
from forge_tui.gsd.tree.loading import read_project
from forge_tui.prefs.schema import Prefs
from forge_tui.providers.model_ref import parse_model_ref
from forge_tui.providers.review_pairing import select_review_models
from forge_tui.providers.selection import ModelCriteria, resolve_models
from tests.support.mock_openai import strict_complaints
from tests.support.providers import FakeClis, set_prefs

SONNET, OPUS, HAIKU = "claude-sonnet-5-6", "claude-opus-5-6", "claude-haiku-5-5"
ROUTING = {
    "default": {"executor": {"standard": HAIKU, "heavy": ["ollama/qwen3"]}, "planner": {"max": "codex"}},
    "backend": {"executor": {"standard": ["mystery", "gemini-3-pro", "gpt-6-luna", OPUS], "fallback": "agy"}},
    "long": {"executor": {"standard": [HAIKU, SONNET, OPUS, "codex"], "fallback": "ollama/qwen3"}},
    "hopeless": {"executor": {"standard": "mystery"}},
}


def prefs_of(**values):
    return msgspec.convert(values, Prefs)


@pytest.mark.parametrize(
    ("wish", "order", "source", "setbacks"),
    [
        (ModelCriteria("execute-task", "standard", "unlisted"), [HAIKU, SONNET], "routing", []),
        (
            ModelCriteria("execute-task", "standard", "Backend"),
            ["openai/gpt-6-luna", OPUS, SONNET],
            "routing",
            ["skipped-unknown-family", "phase-unsupported-family", "fallback-invalid-substituted"],
        ),
        (
            ModelCriteria("execute-task", "standard", "long"),
            [HAIKU, SONNET, OPUS, "ollama/qwen3"],
            "routing",
            ["chain-capped"],
        ),
        (ModelCriteria("execute-task", "standard", "hopeless"), [SONNET], "tier_models", ["skipped-unknown-family"]),
        (ModelCriteria("execute-task", "standard", "backend", "heavy"), ["ollama/qwen3", OPUS], "frontmatter", []),
        (ModelCriteria("execute-task", "standard", worker="codex"), ["codex", SONNET], "frontmatter", []),
        (ModelCriteria("execute-task", "light"), [HAIKU], "tier_models", []),
        (ModelCriteria("plan-slice", "light"), ["claude-cli", HAIKU], "workers", []),
        (ModelCriteria("plan-milestone", "max"), ["claude-fable-5-2"], "tier_models", []),
    ],
)
def test_a_task_beats_routing_which_beats_workers_and_tier_models(wish, order, source, setbacks):
    chain = resolve_models(prefs_of(routing=ROUTING, workers={"plan-slice": "claude-cli"}), wish)

    assert ([model_ref.name for model_ref in chain.order], chain.source) == (order, source)
    assert [step.reason for step in chain.steps if step.is_setback] == setbacks


def test_a_gateway_gets_the_names_that_nothing_else_can_serve(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "http://gateway.invalid")
    chain = resolve_models(
        prefs_of(tier_models={"standard": ["smol", "gpt-oss:20b", "ollama/smol"]}), ModelCriteria("chat", "standard")
    )

    assert [model_ref.provider for model_ref in chain.model_refs] == ["anthropic", "anthropic", "ollama"]


@given(st.one_of(st.text(), st.from_regex(r"(codex|gemini|claude|-+gpt|ollama)[/ -].*")))
def test_no_name_becomes_an_option_of_a_cli(name):
    model_ref = parse_model_ref(name, prefs_of(workers={"default": "codex"}))
    assert not (model_ref and model_ref.model.startswith("-"))


@pytest.mark.parametrize(
    ("review", "side", "authors", "first", "setback"),
    [
        ({}, "challenger", ["codex"], SONNET, None),
        ({"challenger": "auto"}, "challenger", [SONNET, "codex", OPUS], "codex", None),
        ({"challenger": "auto"}, "challenger", ["codex", "openai/gpt-6-luna", OPUS], SONNET, None),
        ({"challenger": "auto", "challenger_model": "gpt-6-luna"}, "challenger", [OPUS], "codex/gpt-6-luna", None),
        ({"advocate": "auto"}, "advocate", ["codex", OPUS, "codex"], "codex", None),
        ({"advocate": "auto"}, "advocate", ["gone/qwen3"], SONNET, "review-pairing-fallback"),
        ({"challenger": "gemini"}, "challenger", [OPUS], SONNET, "review-challenger-fallback"),
        ({"challenger_model": OPUS}, "challenger", [SONNET], OPUS, None),
    ],
)
def test_pairing_goes_by_the_majority_and_never_blocks(tmp_path, monkeypatch, review, side, authors, first, setback):
    FakeClis(tmp_path, monkeypatch).add("codex")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")

    chain = select_review_models(prefs_of(review=review), side, "standard", authors)

    assert (chain.order[0].name, chain.order[-1].name) == (first, SONNET)
    assert next((step.reason for step in chain.steps if step.is_setback), None) == setback


def test_a_later_file_replaces_a_domain_whole_and_a_bad_one_is_named(repo):
    set_prefs(routing=ROUTING | {"typo": {"executer": {}}})
    set_value(repo.root, "routing.long", json.dumps({"planner": {"heavy": "codex"}}))

    assert show_route(repo.root, domain="long").data["domain_used"] == "default"
    assert show_route(repo.root, "plan-slice", domain="long").data["chain"][0]["engine"] == "codex"
    shown = show_route(repo.root, domain="backend").data
    assert shown["domain_used"] == "backend"
    assert "`routing.typo` takes an object of `executor`, `planner`" in shown["warnings"][0]


def test_route_explains_an_untrusted_repository_and_imports_no_client(repo):
    repo.write({".gsd/forge-prefs.jsonc": json.dumps({"routing": ROUTING})})
    words = ["route", "--unit-type", "execute-task", "--tier", "standard", "--domain", "backend", "--explain"]

    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "forge_tui", *words], cwd=repo.root, capture_output=True, text=True
    )

    assert all(
        said in done.stdout for said in ("routing-hit", "phase-unsupported-family", "needs an API key", "trusted")
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "forge_tui.providers.selection" in imported
    assert not imported & {"anthropic", "httpx2", "genai_prices"}


def test_domains_and_workers_are_read_from_plan_files(repo):
    milestone = ".gsd/milestones/M001"
    repo.write(
        {
            f"{milestone}/M001-ROADMAP.md": "# M001: M\n\n## Slices\n\n- [ ] **S01: S** `risk:low` `domain:backend`\n",
            f"{milestone}/slices/S01/S01-PLAN.md": "# S01: S\n\n## Tasks\n\n- [ ] **T01: T**\n",
            f"{milestone}/slices/S01/tasks/T01/T01-PLAN.md": "---\ndomain: web\nworker: codex\n---\n# T01: T\n",
        }
    )
    node = next(node for node in read_project(repo.root).walk() if node.kind == "slice")

    (task,) = unfinished_tasks(repo.root, node)
    assert (node.domain, task.domain, task.worker) == ("backend", "web", "codex")


@pytest.mark.parametrize("name", results.RESULT_TYPES)
def test_every_result_has_a_schema_that_codex_can_send(name):
    assert not list(strict_complaints(strict_schema(schema_of(results.RESULT_TYPES[name]))))


@given(st.dictionaries(st.text(), st.text()), st.sampled_from(["{}", "So:\n{}\n", "```json\n{}\n```"]), st.booleans())
def test_a_result_is_the_object_that_an_answer_ends_with(result, form, is_indented):
    answer = form.format(json.dumps(result, indent=2 if is_indented else None))

    assert trailing_json(answer) == result
    assert trailing_json(f"{answer}\nOn second thoughts, not approved.") is None
