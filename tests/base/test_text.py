import re

from hypothesis import given
from hypothesis import strategies as st

from forge_tui.base.text import escape_controls, head_and_tail, printable, terminal_output

NOISE = st.text(alphabet="\x1b[]0;2JHm\x07\r\n\\a\x9b\u202e", max_size=30)


def test_only_colour_survives_in_a_commands_output():
    noisy = "\x1b[2J\x1b]0;title\x07 10%\r\x1b[32m100%\x1b[0m\x1b[1A\r\nnext"

    assert terminal_output(noisy) == "\x1b[32m100%\x1b[0m\nnext"


@given(NOISE)
def test_nothing_is_left_that_a_terminal_would_obey(text):
    without_colour = re.sub(r"\x1b\[[0-9;]*m", "", terminal_output(text))

    assert all(
        shown.replace("\n", "").isprintable() for shown in (printable(text), escape_controls(text), without_colour)
    )


def test_a_long_text_keeps_both_ends_and_says_what_is_missing():
    assert head_and_tail("a" * 50 + "z" * 50, 9) == "aaa\n[… 91 characters left out …]\nzzzzzz"
