import json
import os

from hypothesis import given
from hypothesis import strategies as st

from forge_tui.base.file_names import real_name, spell_bytes
from forge_tui.base.json_text import encode_json
from forge_tui.base.text import visible


@given(st.binary().filter(lambda name: b"\\" not in name))
def test_any_name_is_valid_json_and_leads_back_to_its_bytes(raw):
    name = os.fsdecode(raw)
    spelled = spell_bytes(name)

    assert json.loads(encode_json({name: [name]})) == {spelled: [spelled]}
    assert os.fsencode(real_name(spelled)) == raw
    assert visible(name) == visible(spelled)
