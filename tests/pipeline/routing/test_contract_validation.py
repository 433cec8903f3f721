import pytest

from forge_tui.base.errors import ForgeError
from forge_tui.pipeline.routing.contract_validation import validate_contracts
from forge_tui.prefs.contracts import Contracts


@pytest.mark.parametrize("name", [name for name in Contracts().names() if "/" not in name])
def test_any_contract_can_be_overridden_and_a_mistake_in_it_shows_before_the_run(repo, name):
    path = f".gsd/contracts/{name}.md"
    repo.write({path: "Be brief.\n"})
    validate_contracts(Contracts(repo.root))

    repo.write({path: "~~~yaml\nno_such_key: 1\n~~~\n"})
    with pytest.raises(ForgeError, match="this key is not known"):
        validate_contracts(Contracts(repo.root))


@pytest.mark.parametrize(
    ("terms", "complaint"),
    [
        ("promote_to: Small", r"medium\.md:4: `promote_to`: .* circle: medium → small → medium"),
        ("promote_to: medium", r"medium\.md:4: `promote_to`: .* circle: medium → medium"),
        ("promote_to: hihg", r"medium\.md:4: `promote_to`: .* Did you mean `high`"),
        ("stages: [execute, gate, style_review, ship]", r"medium\.md:4: `stages`: .*roles/style_reviewer\.md"),
        ("stages: [execute, gate, eager_review, ship]", r"medium\.md:4: `stages`: .*`read_only: true`"),
    ],
)
def test_a_route_is_checked_against_the_contracts_that_it_names(repo, terms, complaint):
    files = {
        "routes/medium": f"repairs: 1\n{terms}",
        "routes/high": "repairs: 1",
        "roles/eager_reviewer": "tier: light\ntools: [submit]\nresult: reviewer",
    }
    repo.write({f".gsd/contracts/{name}.md": f"# Ours\n~~~yaml\n{block}\n~~~\n" for name, block in files.items()})

    with pytest.raises(ForgeError, match=complaint):
        validate_contracts(Contracts(repo.root))
