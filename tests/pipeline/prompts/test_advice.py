"""Skills, warnings and rules."""

import pytest

from forge_tui.base.display.styled_lines import plain_text
from forge_tui.base.errors import ForgeError
from forge_tui.commands.handlers.knowledge.skills import accept, rules, skills
from forge_tui.commands.orders import order_for
from forge_tui.commands.parsing import parse_arguments
from forge_tui.commands.table import COMMANDS
from forge_tui.gsd.rules import RULES
from forge_tui.journal.state import NoteEntry
from forge_tui.pipeline.prompts.screenshots import screenshot_advice
from forge_tui.prefs.contracts import Contracts
from forge_tui.prefs.skills import load_skills
from forge_tui.present.result import exit_code
from tests.support.forge import BUGGY, CHECK, DONE, FIX, Forge, say
from tests.support.reviews import submit, told

pytestmark = pytest.mark.usefixtures("no_sandbox")

OURS = ".gsd/contracts/skills"
GIVES_UP = [submit(outcome="blocked", summary="The answers database is not running.")]


@pytest.fixture(autouse=True)
def buggy(repo):
    repo.commit(BUGGY)


async def obey(repo, replies, command, typed):
    order = order_for(COMMANDS[command], parse_arguments(COMMANDS[command], typed), repo.root)
    forge = Forge(repo, replies)
    await forge.engine.handle_order(order)
    await forge.engine.wait_idle()
    return forge.state


@pytest.mark.parametrize(
    ("reader", "text", "paths", "risk", "expected"),
    [
        ("executor", "Hash Passwords", [], "", ["security"]),
        ("executor", "Name the author of a token", ["lexer.py"], "low", []),
        ("planner", "Import", [], "high", ["risk-radar"]),
        ("reviewer", "Tidy", ["web/App.TSX", "web/a.css"], "", ["responsive", "ui-review"]),
    ],
)
def test_a_skill_is_triggered_by_words_paths_or_risk(reader, text, paths, risk, expected):
    found, problems = load_skills(Contracts())

    assert ([skill.name for skill in found if skill.fits(reader, text, paths, risk)], problems) == (expected, [])


async def test_a_dropped_file_adds_a_skill_that_costs_no_call_and_a_broken_one_is_named(repo):
    answers = "\ufeff# Answers\r\n\r\nEnd with a newline.\r\n\r\n~~~yaml\r\nkeywords: [answer]\r\n~~~\r\n"
    repo.commit({f"{OURS}/Answers.md": answers, f"{OURS}/broken.md": "~~~yaml\nkeyword: [x]\n~~~\n"})
    state = await Forge(repo, [[FIX, DONE]]).run(checks=[CHECK], trust=True)

    assert (exit_code(state), state.model_calls, "End with a newline." in told(state, "executor")[0]) == (0, 1, True)
    assert any(isinstance(entry, NoteEntry) and "broken.md" in entry.text for entry in state.entries)
    assert all(words in plain_text(skills(repo.root).lines) for words in ("words: answer", "broken.md"))


async def test_an_untrusted_skill_reaches_no_brief(repo):
    repo.commit({f"{OURS}/answers.md": "End with a newline.\n\n~~~yaml\nkeywords: [answer]\n~~~\n"})
    state = await Forge(repo, [[FIX, DONE]]).run(checks=[CHECK], headless=True)

    assert "End with a newline." not in told(state, "executor")[0]


async def test_by_hand_a_skill_only_reads_and_its_fixes_pass_the_gate(repo):
    state = await obey(repo, [[say("All is well.")]], "skill", "Security the uploads")
    assert all(words in told(state, "ask")[0] for words in ("the uploads", "Skill: security"))

    state = await obey(repo, [[FIX, DONE]], "codebase", f"--fix --check '{CHECK}'")
    assert (exit_code(state), "Skill: codebase" in told(state, "executor")[0]) == (0, True)

    with pytest.raises(ForgeError, match="Did you mean `security`"):
        await obey(repo, [], "skill", "securty")


async def test_a_blocker_that_recurs_warns_similar_tasks_and_only_a_person_makes_it_a_rule(repo):
    async def brief_of(request):
        return told(await Forge(repo, GIVES_UP).run(request), "executor")[0]

    forge = Forge(repo, GIVES_UP * 2)
    await forge.run("Fix the stored answer")
    await forge.resume()
    assert "not running" not in await brief_of("Export the stored answer")
    assert "2 similar tasks were stopped by this" in await brief_of("Round the stored answer")
    assert "not running" not in await brief_of("Translate the manual")
    assert not (repo.root / RULES).exists()

    repo.write({RULES: "# Ours\r\n\r\n* Be kind"})
    (candidate,) = rules(repo.root).data["candidates"]
    accept(repo.root, candidate["id"], "Start the\ndatabase first")
    assert rules(repo.root).data == {"rules": ["Be kind", "Start the database first"], "candidates": []}
    assert "- Start the database first" in await brief_of("Draw a logo")
    with pytest.raises(ForgeError, match="not a candidate"):
        accept(repo.root, candidate["id"])


def test_with_a_browser_the_executor_takes_screenshots_and_a_reviewer_is_given_them(tmp_path, monkeypatch):
    monkeypatch.setattr("shutil.which", lambda name: name == "google-chrome")
    (tmp_path / "home-500.png").touch()

    assert "`google-chrome --headless" in screenshot_advice(Contracts(), "executor", tmp_path)
    assert screenshot_advice(Contracts(), "reviewer", tmp_path).endswith("$SCRATCH/home-500.png")
    monkeypatch.setattr("shutil.which", lambda _: None)
    assert screenshot_advice(Contracts(), "executor", tmp_path) == ""
