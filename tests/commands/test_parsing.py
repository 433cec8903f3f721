import pytest
from hypothesis import given
from hypothesis import strategies as st

from forge_tui.base.errors import ForgeError
from forge_tui.cli.terminal_handlers import load_handler
from forge_tui.commands.parsing import find_slash_command, parse_arguments
from forge_tui.commands.table import COMMANDS


def parse(line):
    command, rest = find_slash_command(line)
    return command.name, parse_arguments(command, rest)


def test_free_text_is_taken_as_typed():
    assert parse('/Chat don\'t touch  "a.py"\n-x')[1]["prompt"] == 'don\'t touch  "a.py"\n-x'


def test_options_are_those_of_the_command_line():
    name, arguments = parse('/run fix paging --check "pytest -q" --budget $2')

    assert (name, arguments["request"], arguments["check"], arguments["budget"]) == (
        "run",
        "fix paging",
        ("pytest -q",),
        2,
    )


def test_a_question_may_mention_an_option():
    assert parse("/ask what does --trust do, and why doesn't it last?")[1]["question"].endswith("doesn't it last?")
    assert parse("/chat add a -p flag")[1]["prompt"] == "add a -p flag"


def test_a_slip_gets_a_suggestion():
    with pytest.raises(ForgeError, match="Did you mean `/resume`"):
        parse("/resmue")


@given(st.sampled_from(sorted(COMMANDS)), st.text(alphabet="-ab \n'\"\\=$1", max_size=20))
def test_any_line_parses_or_is_refused_in_words(name, rest):
    try:
        assert parse(f"/{name} {rest}")[0] == name
    except ForgeError as error:
        assert error.next_step


def test_every_handler_exists():
    assert all(callable(load_handler(command)) for command in COMMANDS.values() if command.on_command_line)


def test_free_text_after_a_name_is_taken_as_typed_too():
    arguments = parse("/skill security don't skip  uploads --fix")[1]

    assert (arguments["name"], arguments["about"], arguments["fix"]) == ("security", "don't skip  uploads", True)
    assert parse("/skill security --fix the uploads")[1]["fix"]
    assert parse('/memories edit MEM004 "Dates are ISO"')[1]["text"] == "Dates are ISO"


def test_options_may_come_before_the_words():
    _, arguments = parse('/run --route small --check "pytest -q" --trust fix the help --budget=2')

    assert (arguments["route"], arguments["check"], arguments["trust"]) == ("small", ("pytest -q",), True)
    assert (arguments["request"], arguments["budget"]) == ("fix the help", 2)
    assert parse("/run --verbose prints nothing")[1]["request"] == "--verbose prints nothing"
