import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from forge_tui.agent.limits import LoopTerms
from forge_tui.agent.roles import RoleTerms, load_role
from forge_tui.base.errors import ForgeError
from forge_tui.prefs.contracts import PROJECT_CONTRACTS, Contracts

BUILT_IN = Contracts().load("roles/chat", RoleTerms)


def chat_with(root, text, name="roles/chat.md"):
    path = root / PROJECT_CONTRACTS / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return Contracts(root).load("roles/chat", RoleTerms)


def test_the_built_in_contracts_load_and_their_prose_is_only_prose():
    contracts = Contracts()
    roles = [load_role(contracts, name) for name in contracts.names("roles")]

    assert {role.name for role in roles} >= {"ask", "chat", "executor"}
    for prose in [contracts.load("loop", LoopTerms).prose, *(role.prose for role in roles)]:
        assert prose and "~~~" not in prose and not prose.startswith("#")


def test_a_project_replaces_only_the_keys_that_it_names(tmp_path):
    chat = chat_with(tmp_path, "# Ours\n\n~~~yaml\ntier: heavy\n~~~\n")
    assert (chat.terms.tier, chat.terms.tools, chat.prose) == ("heavy", BUILT_IN.terms.tools, BUILT_IN.prose)


def test_a_project_can_replace_only_the_prose(tmp_path):
    chat = chat_with(tmp_path, "Answer in French.\n")
    assert (chat.prose, chat.terms) == ("Answer in French.", BUILT_IN.terms)


def test_an_example_in_the_prose_is_not_taken_for_the_terms(tmp_path):
    example = "Write this:\n```yaml\ntier: none\n```"
    chat = chat_with(tmp_path, f"{example}\n~~~yaml\ntier: max\n~~~\n")
    assert (chat.prose, chat.terms.tier) == (example, "max")


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("# Chat\n\nProse.\n\n~~~yaml\ntier: max\nread_only: perhaps\n~~~\n", r"chat\.md:7: `read_only`"),
        ("\r\n~~~yaml\r\nteir: max\r\n~~~\r\n", r"chat\.md:3: `teir`.*Did you mean `tier`"),
        ("Prose.\n~~~yaml\ntier: max\n", r"chat\.md:2: this block is never closed"),
        (b"Prose.\ncaf\xe9\n", r"chat\.md:2: this is not UTF-8"),
    ],
)
def test_an_error_names_the_file_the_line_and_the_key(tmp_path, text, complaint):
    with pytest.raises(ForgeError, match=complaint):
        chat_with(tmp_path, text)


def test_a_missing_contract_says_where_to_put_it():
    with pytest.raises(ForgeError, match=r"Add \.gsd/contracts/roles/poet\.md"):
        load_role(Contracts(), "poet")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    bom=st.sampled_from(["", "\ufeff"]),
    line_end=st.sampled_from(["\n", "\r\n", "  \n", "\n\n"]),
    fence=st.sampled_from(["~~~", "```", "~~~~"]),
    language=st.sampled_from(["yaml", "YAML", " yml"]),
    last=st.sampled_from(["", "\n"]),
)
def test_a_contract_reads_the_same_however_it_was_saved(tmp_path, bom, line_end, fence, language, last):
    text = f"{bom}# Chat\nBe brief.\n{fence}{language}\nTier: max\n{fence}{last}".replace("\n", line_end)
    chat = chat_with(tmp_path, text, "Roles/CHAT.MD")
    assert (chat.prose, chat.terms.tier) == ("Be brief.", "max")
