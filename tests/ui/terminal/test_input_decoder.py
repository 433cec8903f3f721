import pytest
from hypothesis import given
from hypothesis import strategies as st
from textual import events

from forge_tui.ui.terminal.input_decoder import InputDecoder
from forge_tui.ui.terminal.textual_compat import standard_parser


def decode(*parts):
    decoder = InputDecoder(standard_parser())
    found = [event for part in parts for event in decoder.feed(part if isinstance(part, bytes) else part.encode())]
    return [*found, *decoder.give_up()]


def meaning(event):
    if isinstance(event, events.Key):
        return event.character if event.is_printable else f"<{event.key}>"
    return f"<paste {event.text}>" if isinstance(event, events.Paste) else f"<{type(event).__name__}>"


@pytest.mark.parametrize(
    ("sent", "meant"),
    [
        ("\x1b\r", "<alt+enter>"),
        ("\x1b[27;2;13~\x1b[13;2u\x1bOM\x1b[13;130u", "<shift+enter>" * 4),
        ("\x1b[127;2u\x1b[27;2;127~\x7f", "<backspace>" * 3),
        ("\x1b\x7f\x1b[127;5u", "<alt+backspace><ctrl+backspace>"),
        ("\x1b[1086::106;5u\x1b[1086;5u\x1b[27;5;1086~\x1b[958::106;5u\n", "<ctrl+j>" * 5),
        ("\x1b[97:65;2u\x1b[49:33;2u\x1b[32;2u\x1b[97;1;97u", "A! a"),
        ("\x1b[97;1:3u\x1b[57441;2u\x1b[1;1:1A\x1b[1;129B\x1b[57414u", "<up><down><enter>"),
        ("\x1b[0;;" + ":".join(["20320"] * 9) + "u", "你" * 9),
        ("\u3000\xa0\u200c\u200d\U0001fae9", "\u3000\xa0\u200c\u200d\U0001fae9"),
        (b"a\xe9b\xff", "a\ufffdb\ufffd"),
        ("\x1b[9999999u\x1b[?62;4c\x1b[55296ua", "a"),
        ("\x1by\x1b\x1b[A\x1b", "<alt+y><escape><up><escape>"),
        ("\x1b[I\x1b[<0;3;4M\x1b[Z\x1bOP\x1b[5~", "<AppFocus><MouseDown><shift+tab><f1><pageup>"),
        ("\x1b[?2026;2$y", "<TerminalSupportsSynchronizedOutput>"),
        ("\x1b[200~a\x1b[106;5ub\x1b[27;5;109~c\x1b[13ud\x1b[9u\x1b[201~e", "<paste a\nb\rc\rd\t>e"),
        ("\x1b[200~a \x1b[31mred\x1b[201~", "<paste a \x1b[31mred>"),
        ("\x1b[200~never ended\r", "<paste never ended\r>"),
    ],
    ids=ascii,
)
def test_each_terminals_encoding_means_the_same_however_it_is_split(sent, meant):
    data = sent if isinstance(sent, bytes) else sent.encode()
    assert "".join(map(meaning, decode(data))) == meant
    assert "".join(map(meaning, decode(*(bytes([byte]) for byte in data)))) == meant


def test_a_cyrillic_letter_types_itself_and_is_the_shortcut_of_its_key():
    assert [(key.key, key.character) for key in decode("оПх")] == [("j", "о"), ("G", "П"), ("left_square_bracket", "х")]


@given(st.lists(st.sampled_from([b"\x1b", b"\x1b[", b"27;", *(bytes([byte]) for byte in b"019;:<u~MRt$y\r\xff\xd0")])))
def test_no_input_stops_the_keys_that_follow(parts):
    decoder = InputDecoder(standard_parser())
    list(decoder.feed(b"".join(parts)))
    list(decoder.give_up())
    assert meaning(list(decoder.feed(b"z"))[-1]) == "z"
