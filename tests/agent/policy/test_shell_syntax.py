import shlex
import subprocess
from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st

from forge_tui.agent.policy.shell_syntax import UNKNOWN, UnparsableCommand, parse, simple_commands

NESTINGS = [
    "ls; {}",
    "ls && {} || ls",
    "ls | {}",
    "( {} )",
    "{{ {}; }} 2>/dev/null",
    "echo $( {} )",
    'echo "a $( {} ) b"',
    "X=$( {} ) ls",
    "cat <( {} )",
    'ls > "$( {} )"',
    "if ls; then {}; fi",
    "for x in a; do {}; done",
    "case a in a) {};; esac",
    "[[ -n $( {} ) ]]",
    "ls # note\n{}",
]
SPELLINGS = [
    "a",
    "-b",
    "é",
    "=",
    "1",
    "'x y'",
    '"x y"',
    '"\\""',
    "\\ ",
    "\\a",
    "''",
    "'$x'",
    '"\\$x"',
    "\\\n",
    '"a\nb"',
]


def commands_in(text):
    return [[word.text for word in part.words] for part in simple_commands(parse(text))]


@given(st.lists(st.sampled_from(NESTINGS), max_size=5))
def test_a_command_is_found_however_it_is_nested(nestings):
    text = "needle one"
    for nesting in nestings:
        text = nesting.format(text)
    assert ["needle", "one"] in commands_in(text)


@given(st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\0")), max_size=4))
def test_quoted_words_come_back_as_they_were(words):
    assert commands_in(shlex.join(["run", *words])) == [["run", *words]]


@given(st.lists(st.lists(st.sampled_from(SPELLINGS), min_size=1, max_size=4).map("".join), min_size=1, max_size=3))
def test_words_are_read_as_bash_reads_them_or_not_at_all(words):
    text = f"printf '%s|' {' '.join(words)} end"
    with suppress(UnparsableCommand):
        ours = "".join(f"{word}|" for word in commands_in(text)[0][2:])
        assert ours == subprocess.run(["bash", "-c", text], capture_output=True, text=True).stdout


@given(st.text("ab $(){}[]<>|&;'\"`\\\n#=*~", max_size=30))
def test_any_text_is_parsed_or_declined(text):
    with suppress(UnparsableCommand):
        assert all(isinstance(word, str) for words in commands_in(text) for word in words)


def test_what_only_the_shell_knows_is_marked():
    assert commands_in('cat "a$x" {b,c} ~root') == [["cat", f"a{UNKNOWN}", f"{{b,c}}{UNKNOWN}", f"~root{UNKNOWN}"]]


def test_redirects_name_their_files_but_not_descriptors():
    parts = simple_commands(parse("run <in >out 2>&1 3>&- >&both"))
    assert [word.text for part in parts for word in part.reads] == ["in"]
    assert [word.text for part in parts for word in part.writes] == ["out", "both"]
