from contextlib import suppress
from typing import Annotated, Literal

import msgspec
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from msgspec import Meta, Struct

from forge_tui.base.errors import ForgeError
from forge_tui.base.formats.typed_yaml import load_yaml


class Stage(Struct, forbid_unknown_fields=True):
    name: str
    tries: Annotated[int, Meta(ge=0)] = 1


class Route(Struct, forbid_unknown_fields=True):
    tier: Literal["light", "heavy"] = "light"
    stages: list[Stage] = []


def complaint(text, **options):
    with pytest.raises(ForgeError) as raised:
        load_yaml(text, Route, "route.md", **options)
    assert raised.value.next_step
    return str(raised.value)


@pytest.mark.parametrize(
    ("text", "start"),
    [
        ("# A comment\n\ntier: huge\n", "route.md:12: `tier`: invalid enum value 'huge'. Use one of: heavy, light."),
        ("stages:\n  - name: a\n  - name: b\n    tries: -1\n", "route.md:13: `stages.1.tries`:"),
        ("stages:\n  - name: a\n  - tries: 2\n", "route.md:12: `stages.1`: object missing required field `name`"),
        ("tier: light\nstagse: []\n", "route.md:11: `stagse`: this key is not known. Did you mean `stages`?"),
        ("tier: light\n\tstages: []\n", "route.md:11: this is not valid YAML"),
        ("x: 1\ntier: 2024-13-45\n", "route.md:11: this is not valid YAML: this value cannot be read"),
        ("tier: light\nTier: heavy\n", "route.md:11: this is not valid YAML: `Tier` is given twice"),
        ("# é\n\ntier: \x07\n", "route.md:12: this is not valid YAML"),
        ("- tier\n", "route.md:10: expected `key: value`"),
        ("tier: &a light\nstages: *a\n", "route.md:11: aliases"),
        pytest.param("stages: " + "[" * 40, "route.md:10: aliases, and nesting", id="deep"),
        ("tier: !!python/object/apply:os.getpid []\n", "route.md:10: this is not valid YAML"),
    ],
)
def test_an_error_names_the_file_the_line_and_the_key(text, start):
    assert complaint(text, first_line=10).startswith(start)


def test_keys_and_choices_are_read_in_any_case_and_the_rest_come_from_the_defaults():
    defaults = {"tier": "light", "stages": [{"name": "gate"}]}
    assert load_yaml("Tier: HEAVY\r\n", Route, "-", defaults=defaults) == Route("heavy", [Stage("gate")])


stages = st.lists(st.builds(Stage, st.text(), st.integers(0, 99)), min_size=1, max_size=4)


@given(stages)
def test_what_is_written_is_read_back(stages):
    route = Route("heavy", stages)
    assert load_yaml(yaml.safe_dump(msgspec.to_builtins(route)), Route, "-") == route


@given(stages, st.data())
def test_the_line_that_is_named_holds_the_bad_value(stages, data):
    data.draw(st.sampled_from(stages)).tries = -7
    text = yaml.safe_dump(msgspec.to_builtins(Route("light", stages)))
    assert text.split("\n")[int(complaint(text).split(":")[1]) - 1].strip() == "tries: -7"


@given(st.lists(st.sampled_from([*":-[]{}'\"#&*!?|\n\t\0", ": ", "  ", "tier", "stages", "1", "é"])).map("".join))
def test_any_text_gives_a_value_or_a_clear_error(text):
    with suppress(ForgeError):
        assert isinstance(load_yaml(text, Route, "-"), Route)
