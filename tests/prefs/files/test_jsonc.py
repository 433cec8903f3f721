import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from forge_tui.base.errors import ForgeError
from forge_tui.prefs.files.jsonc import decode, with_value

keys = st.sampled_from("abc")
leaves = st.integers() | st.none() | st.sampled_from(["//", "/* x */", '"}', "é\\", ""])
values = st.recursive(leaves, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(keys, inner), max_leaves=6)
gaps = st.sampled_from(["", " ", "\n", "\r\n  ", ' // note "{\n', "/* note, } */"])


@st.composite
def documents(draw):
    def spelt(value):
        if isinstance(value, dict | list):
            keyed = isinstance(value, dict)
            items = [f'{draw(gaps)}"{key}"{draw(gaps)}:{spelt(value[key])}' if keyed else spelt(key) for key in value]
            inside = ",".join(items) + ("," if items and draw(st.booleans()) else "") + draw(gaps)
            return draw(gaps) + (f"{{{inside}}}" if keyed else f"[{inside}]") + draw(gaps)
        return draw(gaps) + json.dumps(value) + draw(gaps)

    data = draw(st.dictionaries(keys, values))
    return data, draw(st.sampled_from(["", "\ufeff"])) + spelt(data)


@given(documents(), keys, keys, leaves | st.lists(leaves, max_size=2))
def test_an_edit_changes_one_value_and_keeps_every_comment(document, section, leaf, value):
    data, text = document
    others = data[section] if isinstance(data.get(section), dict) else {}

    edited = with_value(text, f"{section}.{leaf}", value)

    assert decode(edited, "f") == {**data, section: {**others, leaf: value}}
    assert sorted(re.findall("note..", edited)) == sorted(re.findall("note..", text))


def test_new_keys_are_laid_out_as_a_person_would():
    text = with_value(with_value("// Mine\n", "a.b", 1), "a.c", ["x"])

    assert text.endswith('{\n  "a": {\n    "b": 1,\n    "c": ["x"]\n  }\n}\n')


@pytest.mark.parametrize(("text", "line"), [('{\n"a": 1\n"b": 2}', 3), ("[]", 1), ("/* open", 1), ("[" * 9999, 1)])
def test_a_broken_file_names_its_line(text, line):
    with pytest.raises(ForgeError, match=f"^f:{line}: "):
        decode(text, "f")
