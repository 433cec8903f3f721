import difflib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from forge_tui.ui.draw.code import output_rows
from forge_tui.ui.draw.diff import diff_blocks
from forge_tui.ui.draw.diff_parser import parse_diff
from forge_tui.ui.draw.markdown import markdown_blocks
from forge_tui.ui.draw.markdown_chunks import split_markdown
from forge_tui.ui.draw.rows import cell_width, fit, text_of, wrap

MARKDOWN = st.lists(
    st.sampled_from(
        [*"*_`|>-#[]() \n\t\r", "\n\n", "```", "~~~py\n", "1. ", "- ", "|-|-|\n", "word", "你好", "\x1b[2J", "&#27;"]
    ),
    max_size=60,
).map("".join)


def drawn(blocks, width=40):
    return "\n".join(text_of(row).rstrip() for block in blocks for row in block.rows(width)).strip("\n")


@given(st.lists(st.tuples(st.text("ab 你🙂", max_size=30), st.just("")), max_size=6), st.integers(4, 30))
def test_wrapped_code_fits_its_width_and_loses_nothing(row, width):
    rows = wrap(row, width, words=False)
    assert all(cell_width(line) <= width for line in rows)
    assert "".join(map(text_of, rows)) == text_of(row)


@given(MARKDOWN, st.integers(1, 50))
def test_any_markdown_fills_its_width_exactly_and_holds_no_control_code(source, width):
    for block in markdown_blocks(source):
        for row in block.rows(width):
            assert cell_width(fit(row, width)) == width
            assert text_of(fit(row, width)).isprintable()


def test_lists_nest_and_hang():
    source = "1. one two three four five\n   - inner\n     - innermost\n2. second\n\n> quoted"
    assert drawn(markdown_blocks(source), 20).split("\n") == [
        "1. one two three",
        "   four five",
        "   ◦ inner",
        "     ▪ innermost",
        "2. second",
        "",
        "▎ quoted",
    ]


def test_a_table_lines_up_and_becomes_records_where_it_cannot():
    table = markdown_blocks("| Name | Calls |\n|---|--:|\n| 你好 | 7 |")
    assert drawn(table).split("\n") == ["Name │ Calls", "─────┼──────", "你好 │     7"]
    assert drawn(table, 10).split("\n") == ["Name: 你好", "Calls: 7"]


def test_a_dunder_name_keeps_its_underscores():
    assert drawn(markdown_blocks("pkg/__init__.py is **new**")) == "pkg/__init__.py is new"


def test_a_link_shows_where_it_leads():
    assert drawn(markdown_blocks("[docs](https://example.com)")) == "docs (https://example.com)"


def test_a_long_code_fence_is_drawn_in_parts_with_no_seam():
    code = "\n\n".join(f"def f{n}():\n    return {n}" for n in range(100))
    blocks = markdown_blocks(f"```python\n{code}\n```")
    assert len(blocks) > 5
    assert [line[1:] for line in drawn(blocks).split("\n")] == code.split("\n")
    assert ("def ", "raised keyword") in blocks[-1].rows(40)[0]


@given(st.lists(MARKDOWN | st.just("- item\n" * 9), max_size=5).map("".join), st.integers(1, 9))
def test_a_reply_is_split_alike_however_it_arrives(source, step):
    chunks = []
    for end in range(0, len(source) + step, step):
        chunks = split_markdown(source[:end], chunks)
        assert chunks == split_markdown(source[:end])


def test_blank_lines_and_shorter_fences_stay_inside_a_fence():
    chunks = split_markdown("````md\n```\n\n# no heading\n```\n````\nafter")
    assert [chunk.text for chunk in chunks] == ["```\n\n# no heading\n```", "after"]


@pytest.mark.parametrize("source", ["*" * 3000 + "deep" + "*" * 3000, "> " * 60 + "deep"])
def test_deep_nesting_does_not_overflow_the_stack(source):
    assert "deep" in drawn(markdown_blocks(source), 200)


LINES = st.lists(st.sampled_from(["a", "b", "", "-- a/x", "++ b/x", "@@ -1 +1 @@", "diff --git a/x b/x"]), max_size=20)


@given(LINES, LINES)
def test_every_diff_line_carries_its_number_even_if_it_looks_like_a_header(old, new):
    files = parse_diff("\n".join(difflib.unified_diff(old, new, "a/f.py", "b/f.py", lineterm="")) + "\n")
    assert [file.path for file in files] == ["f.py"] * (old != new)
    for file in files:
        assert file.added - file.removed == len(new) - len(old)
        for line in (line for hunk in file.hunks for line in hunk):
            assert (old if line.sign == "-" else new)[line.number - 1] == line.text


def test_a_diff_names_renames_and_binaries(repo):
    repo.commit({"old name.py": "x = 1\n" * 9})
    repo.commit({"old name.py": None, "new name.py": "x = 1\n" * 9, "logo.png": b"\0\1"})
    shown = drawn(diff_blocks(repo.git("diff", "HEAD^")), 60)
    assert "new name.py  rename from old name.py" in shown
    assert "logo.png  new  binary" in shown


def test_of_a_commands_output_only_colour_survives():
    (row,) = output_rows("10%\r\x1b[2J\x1b]0;title\x07\x1b[31mFAILED\x1b[0m one\n")
    assert text_of(row) == "FAILED one"
    assert ("FAILED", "bad") in row
