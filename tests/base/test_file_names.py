import json
import os

from hypothesis import given
from hypothesis import strategies as st

from forge_tui.base.file_names import escape_stray_bytes, unescape_file_name
from forge_tui.base.formats.json_text import encode_json
from forge_tui.base.text import escape_controls


@given(st.binary().filter(lambda name: b"\\" not in name))
def test_any_name_is_valid_json_and_leads_back_to_its_bytes(raw):
    name = os.fsdecode(raw)
    spelled = escape_stray_bytes(name)

    assert json.loads(encode_json({name: [name]})) == {spelled: [spelled]}
    assert os.fsencode(unescape_file_name(spelled)) == raw
    assert escape_controls(name) == escape_controls(spelled)
