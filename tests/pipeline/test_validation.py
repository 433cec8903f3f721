import pytest

from forge_tui.base.errors import ForgeError
from forge_tui.pipeline.validation import validate_contracts
from forge_tui.prefs.contracts import Contracts


@pytest.mark.parametrize("name", [name for name in Contracts().names("") if "/" not in name])
def test_any_contract_can_be_overridden_and_a_mistake_in_it_shows_before_the_run(repo, name):
    path = f".gsd/contracts/{name}.md"
    repo.write({path: "Be brief.\n"})
    validate_contracts(Contracts(repo.root))

    repo.write({path: "~~~yaml\nno_such_key: 1\n~~~\n"})
    with pytest.raises(ForgeError, match="this key is not known"):
        validate_contracts(Contracts(repo.root))
