import pytest
from hypothesis import given
from hypothesis import strategies as st

from forge_tui.gsd.markdown.frontmatter import append_rows, parse, render, set_field
from tests.support.repos import SHARED, needs_shared

pieces = st.sampled_from([*"ab é:#-|>[]{}'\",\n\t1", "---", "yes", "null", "k: ", "\u2028"])
texts = st.lists(pieces, max_size=8).map("".join).map(lambda text: text.rstrip("\n"))
keys = st.sampled_from(["id", "title", "key_files", "facts"])
rows = st.lists(st.dictionaries(keys, texts, min_size=1), min_size=1, max_size=3)
mappings = st.dictionaries(keys, texts | st.lists(texts, max_size=3) | rows, min_size=1)


@given(mappings)
def test_what_is_written_reads_back(fields):
    assert parse(render(fields, "Body\n---\nmore")) == (fields, "Body\n---\nmore", None)


@given(mappings, keys, texts, st.booleans())
def test_setting_a_key_leaves_the_rest_alone(fields, key, value, on_windows):
    text = render(fields, "Notes\n").replace("---\n", "---\n# by hand\n", 1)
    text = "\ufeff" + text.replace("\n", "\r\n") if on_windows else text

    edited = set_field(text, key, value)

    assert parse(edited) == ({**fields, key: value}, "Notes\n", None)
    assert "# by hand" in edited
    assert (edited.startswith("\ufeff") and edited.count("\n") == edited.count("\r\n")) == on_windows


@given(rows, rows)
def test_appended_rows_follow_the_old_ones(old, new):
    edited = append_rows(render({"facts": old, "id": "x"}), "facts", new)

    assert parse(edited).fields == {"facts": [*old, *new], "id": "x"}


@given(st.lists(pieces | st.just("\n  "), max_size=40).map("".join))
def test_any_text_can_be_read_and_then_edited(text):
    assert parse(set_field(f"---\n{text}\n---\n", "status", "done")).fields.text("status") == "done"


@pytest.mark.parametrize(
    ("block", "expected"),
    [
        ('k:\n  - `a` and b\n  - @scope/x\n  - "Quoted" start', ["`a` and b", "@scope/x", '"Quoted" start']),
        ("K:\n- one\n  wrapped\n\n- CLI: prints JSON", ["one wrapped", "CLI: prints JSON"]),
        ("k: [S01, \"a, b\", 'it''s']  # why", ["S01", "a, b", "it's"]),
        ("k:\n  []", []),
        ("k:\xa0pasted", ["pasted"]),
        ("k:\n  -\xa0pasted", ["pasted"]),
        ('k: "C:\\Users\\x"', ["C:\\Users\\x"]),
        ("k: >-\n  folded\n  text", ["folded text"]),
        ("k: fixes #12: for good", ["fixes #12: for good"]),
    ],
)
def test_almost_yaml_reads_as_it_was_meant(block, expected):
    assert parse(f"\n---\n{block}\n---\n").fields.texts("k") == expected


def test_damage_has_a_line_and_a_rule_is_not_frontmatter():
    assert parse("---\nid: T01\n# Title\n").damage.line == 1
    assert parse("---\nid: T01\n<<<<<<< HEAD\n---\n").damage.line == 3
    assert parse("---\nJust prose.\n---\n") == ({}, "---\nJust prose.\n---\n", None)


def test_deep_nesting_becomes_text_instead_of_exhausting_the_stack():
    block = "".join(f"{' ' * depth}k:\n" for depth in range(1200))

    assert parse(f"---\n{block}id: x\n---\n").fields.text("id") == "x"


@needs_shared
def test_forges_fragments_are_written_back_byte_for_byte():
    texts = [path.read_text() for path in (SHARED / "corpus/forge-writers/.gsd").glob("*/*.md")]

    assert texts
    assert [render(*parse(text)[:2]) for text in texts] == texts
