"""Turning the bytes that a terminal sends into keys and pastes, in each of the encodings that terminals use."""

import codecs
import re
import sys
import unicodedata
from collections.abc import Callable, Iterator

from textual import events
from textual.message import Message

_ESCAPE = "\x1b"
_PASTE_START, _PASTE_END = "\x1b[200~", "\x1b[201~"
_ESCAPE_SECONDS, _SEQUENCE_SECONDS, _PASTE_SECONDS = 0.05, 0.5, 2.0
# The Linux console's function keys, an old mouse report, a control sequence with rxvt's endings, and the keypad.
_SEQUENCE = re.compile(r"\x1b(?:\[\[[A-E]|\[M...|\[\d+\$(?!y)|\[(?![\[M])[0-?]*[ -/]*[@-~]|O[ -~])", re.DOTALL)
_UNFINISHED = re.compile(r"\x1b(?:\[(?:\[|M.{0,2}|[0-?]*[ -/]*)|O)?", re.DOTALL)
_KITTY_KEY = re.compile(
    r"\x1b\[(?P<code>\d{1,7})(?::(?P<shifted>\d{0,7})(?::(?P<base>\d{0,7}))?)?"
    r"(?:;(?P<held>\d{0,3})(?::(?P<action>\d))?(?:;(?P<text>\d{0,7}(?::\d{1,7})*))?)?(?P<end>[u~A-FHPQS])"
)
_XTERM_KEY = re.compile(r"\x1b\[27;(?P<held>\d{1,3});(?P<code>\d{1,7})~")
_RELEASE = "3"
_MODIFIERS = {1: "shift", 2: "alt", 4: "ctrl", 8: "super", 16: "hyper", 32: "meta"}  # Higher bits are the locks.
_NAMED = {"\r": "enter", "\n": "enter", "\t": "tab", "\x1b": "escape", "\x7f": "backspace", "\b": "backspace"}
_FUNCTION_KEYS = range(57344, 63744)
_MODIFIER_KEYS = {57358, 57359, 57360, *range(57441, 57455)}
# For terminals that do not say which key of the Latin layout was pressed.
_LATIN_KEYS = dict(zip("йцукенгшщзхъфывапролджэячсмитьбюіїє", "qwertyuiop[]asdfghjkl;'zxcvbnm,.s]'", strict=True))


class TextKey(events.Key):
    """A key that types text. Textual's own drops wide and no-break spaces, joiners, and the newest characters."""

    @property
    def is_printable(self) -> bool:
        return True


TextKey.handler_name = events.Key.handler_name


class InputDecoder:
    """Splits input into keys, pastes and other sequences. What it cannot understand is dropped, never typed."""

    def __init__(self, parse_standard: Callable[[str], list[Message]]) -> None:
        """`parse_standard` reads one whole character or sequence, such as an arrow key or a mouse report."""
        self._parse_standard = parse_standard
        self._utf8 = codecs.getincrementaldecoder("utf-8")(errors="replace")
        self._unread = ""
        self._is_pasting = False

    @property
    def patience(self) -> float | None:
        """How many seconds of silence should lead to `give_up`, or None if nothing is unfinished."""
        if self._is_pasting:
            return _PASTE_SECONDS
        if not self._unread:
            return None
        return _ESCAPE_SECONDS if self._unread == _ESCAPE else _SEQUENCE_SECONDS

    def feed(self, data: bytes) -> Iterator[Message]:
        text, at = self._unread + self._utf8.decode(data), 0
        while at < len(text):
            if self._is_pasting:
                end = text.find(_PASTE_END, at)
                if end < 0:
                    break
                yield _paste(text[at:end])
                self._is_pasting, at = False, end + len(_PASTE_END)
            elif text[at] != _ESCAPE:
                yield from self._character(text[at])
                at += 1
            elif _UNFINISHED.fullmatch(text, at):
                break
            elif sequence := _SEQUENCE.match(text, at):
                self._is_pasting, at = sequence[0] == _PASTE_START, sequence.end()
                yield from self._sequence(sequence[0])
            elif text[at + 1].isprintable() or text[at + 1] in "\r\n\t\x7f\b":
                yield from self._with_alt(text[at + 1])
                at += 2
            else:
                yield events.Key("escape", _ESCAPE)
                at += 1
        self._unread = text[at:]

    def give_up(self) -> Iterator[Message]:
        """Yields what the unfinished input means, now that nothing has followed it."""
        unread, self._unread = self._unread, ""
        if self._is_pasting:
            self._is_pasting = False
            yield _paste(unread)
        elif unread == _ESCAPE:
            yield events.Key("escape", _ESCAPE)

    def _character(self, character: str) -> list[Message]:
        if unicodedata.category(character) == "Cc":
            return self._parse_standard(character) if character.isascii() else []
        return [TextKey(self._key_name(character), character)]

    def _key_name(self, character: str) -> str:
        """Returns Textual's name for the key. A Cyrillic letter has the name of the Latin key in its place."""
        if latin := _LATIN_KEYS.get(character.lower()):
            character = latin.upper() if character.isupper() else latin
        if character.isalnum() or not (character.isascii() and character.isprintable()):
            return character
        return next(key.key for key in self._parse_standard(character) if isinstance(key, events.Key))

    def _with_alt(self, character: str) -> list[Message]:
        if character in "bf\t":  # Word left, word right, and the Linux console's Shift+Tab.
            return self._parse_standard(_ESCAPE + character)
        return self._chord(character, {"alt"})

    def _sequence(self, sequence: str) -> list[Message]:
        if sequence in (_PASTE_START, _PASTE_END):
            return []
        if sequence == "\x1bOM":  # Konsole's Shift+Enter.
            return self._chord("\r", {"shift"})
        if key := _XTERM_KEY.fullmatch(sequence):
            return self._chord(_character_of(key["code"]), _held(key["held"]))
        if key := _KITTY_KEY.fullmatch(sequence):
            return self._kitty_key(key)
        return self._parse_standard(sequence)

    def _kitty_key(self, key: re.Match[str]) -> list[Message]:
        code, held = int(key["code"]), _held(key["held"])
        if key["action"] == _RELEASE or code in _MODIFIER_KEYS:
            return []
        text = "".join(map(_character_of, (key["text"] or "").split(":")))
        if text and text not in _NAMED and not held & {"ctrl", "super"}:
            return [event for character in text for event in self._character(character)]
        if key["end"] != "u" or code in _FUNCTION_KEYS:
            bits = sum(bit for bit, name in _MODIFIERS.items() if name in held)
            return self._parse_standard(f"\x1b[{code};{bits + 1}{key['end']}")
        character = _character_of(key["code"])
        if held == {"shift"} and key["shifted"]:
            return self._chord(_character_of(key["shifted"]), set())
        if held - {"shift"} and key["base"] and not character.isascii():
            character = _character_of(key["base"])
        return self._chord(character, held)

    def _chord(self, character: str, held: set[str]) -> list[Message]:
        """Returns the event for a character's key, pressed with those modifiers."""
        if not character:
            return []
        name = _NAMED.get(character)
        if name == "backspace":
            held = held - {"shift"}  # Shift is often still down from the letter before.
        if name and not held:
            return [events.Key(name, character)]
        if not name and held <= {"shift"}:
            return self._character(character.upper()[0] if held else character)
        name = name or self._key_name(character.lower()[0])
        return [events.Key("+".join([*sorted(held), name]), None)]


def _character_of(code: str) -> str:
    """Returns the character with that decimal code, or nothing if there is none."""
    number = int(code or 0)
    is_valid = 0 < number <= sys.maxunicode and unicodedata.category(chr(number)) != "Cs"
    return chr(number) if is_valid else ""


def _held(modifiers: str | None) -> set[str]:
    bits = max(int(modifiers or 1) - 1, 0)
    return {name for bit, name in _MODIFIERS.items() if bits & bit}


def _paste(text: str) -> events.Paste:
    """Returns the paste as it was copied. Some terminals and multiplexers encode its line ends and tabs as keys."""

    def as_text(key: re.Match[str]) -> str:
        if key.groupdict().get("end", "u") != "u" or key.groupdict().get("action") == _RELEASE:
            return ""
        character = _character_of(key["code"])
        is_control = "ctrl" in _held(key["held"]) and character.isascii() and character.isalpha()
        return chr(ord(character) % 32) if is_control else character

    return events.Paste(_KITTY_KEY.sub(as_text, _XTERM_KEY.sub(as_text, text)).replace("\0", ""))
