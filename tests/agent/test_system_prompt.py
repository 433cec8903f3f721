import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from forge_tui.agent.roles import load_role
from forge_tui.agent.system_prompt import system_prompt
from forge_tui.base.errors import ForgeError
from forge_tui.prefs.contracts import Contracts


def prompt_in(folder, checkout=None):
    return system_prompt(Contracts(), load_role(Contracts(), "executor"), folder, checkout or folder)


def test_both_files_are_followed_however_they_were_saved(repo):
    repo.write({"agents.MD": "\ufeffUse tabs.\r\nNo floats.\r\n", "Claude.md": b"Caf\xe9 rules."})

    text = prompt_in(repo.root).text

    assert '<instructions file="agents.MD">\nUse tabs.\nNo floats.\n</instructions>' in text
    assert " rules." in text


@pytest.mark.parametrize("copy", ["link", "Use tabs.\r\n\r\n", "@AGENTS.md"])
def test_a_copy_is_given_once(repo, copy):
    repo.write({"AGENTS.md": "Use tabs.\n"})
    if copy == "link":
        (repo.root / "CLAUDE.md").symlink_to("AGENTS.md")
    else:
        repo.write({"CLAUDE.md": copy})

    assert prompt_in(repo.root).text.count("Use tabs.") == 1


def test_imports_are_followed_from_each_file_but_not_from_code_or_addresses(repo):
    root = f"See @docs/style.md. Not `@no.md`, me@no.md, @scope/package or @{'語' * 200}\n```\n@no.md\n```\n"
    repo.write(
        {"CLAUDE.md": root, "docs/style.md": "@naming.md @../CLAUDE.md", "docs/naming.md": "Nouns.", "no.md": "NO"}
    )

    prompt = prompt_in(repo.root)

    assert "Nouns." in prompt.text
    assert "NO" not in prompt.text
    assert prompt.warnings == []


@pytest.mark.parametrize("target", [".env", "../outside.md", ".git/token"])
@pytest.mark.parametrize("by_link", [True, False])
def test_no_secret_or_outside_file_gets_in(repo, target, by_link):
    repo.write({target: "hunter2"})
    if by_link:
        (repo.root / "CLAUDE.md").symlink_to(target)
    else:
        repo.write({"CLAUDE.md": f"@{target}"})

    prompt = prompt_in(repo.root)

    assert "hunter2" not in prompt.text
    assert "not given to the model" in prompt.warnings[0]


def test_a_huge_file_is_cut_and_both_the_model_and_the_person_hear_of_it(repo):
    repo.write({"AGENTS.md": "A rule.\n" * 1_000_000, "CLAUDE.md": "Another."})

    prompt = prompt_in(repo.root)

    assert len(prompt.text) < 45_000
    assert prompt.text.count("Read the file for the rest") == len(prompt.warnings) == 2


def test_nested_instructions_are_pointed_to(repo):
    repo.commit({"web/AGENTS.md": "Use React.", "api/v2/claude.md": "Use Go.", "AGENTS.md": "Be kind."})

    text = prompt_in(repo.root).text

    assert text.endswith("read them: web/AGENTS.md, api/v2/claude.md")
    assert "React" not in text


def test_a_worktree_also_follows_a_file_that_only_the_checkout_has(repo, tmp_path):
    repo.commit({"AGENTS.md": "Committed."})
    repo.git("worktree", "add", "-q", str(tmp_path / "work"))
    repo.write({"AGENTS.md": "Edited.", "CLAUDE.md": "Personal."})

    text = prompt_in(tmp_path / "work", repo.root).text

    assert "Committed." in text and "Personal." in text
    assert "Edited." not in text and str(repo.root) not in text


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=30)
@given(st.lists(st.sampled_from(["@", "../", "/", ".env", "CLAUDE.md", "`", "```", "\n", " ", "\0", "~"])).map("".join))
def test_no_instruction_file_can_crash_or_leak(repo, text):
    repo.write({"CLAUDE.md": text, ".env": "hunter2"})
    assert "hunter2" not in prompt_in(repo.root).text


def test_a_role_with_an_unknown_result_is_refused_with_its_line(repo):
    repo.write({".gsd/contracts/roles/executor.md": "Be quick.\n\n~~~yaml\ntier: light\nresult: poem\n~~~\n"})
    with pytest.raises(ForgeError, match=r"executor\.md:5: `result`"):
        load_role(Contracts(repo.root), "executor")


@pytest.mark.parametrize("encoding", ["utf-16", "utf-32", "utf-16-le"])
def test_wide_text_is_decoded_or_named(repo, encoding):
    repo.write({"AGENTS.md": "Use tabs.\r\n".encode(encoding)})

    prompt = prompt_in(repo.root)

    assert "\0" not in prompt.text
    assert ("Use tabs." in prompt.text) != bool(prompt.warnings)
