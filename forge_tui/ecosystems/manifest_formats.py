"""How to read and write a manifest, and which of its keys are a runner's settings."""

import configparser
import io
from collections.abc import Callable
from typing import Any, NamedTuple

Table = dict[str, Any]


class ManifestFormat(NamedTuple):
    file_name: str
    load: Callable[[str], Table]
    dump: Callable[[Table], str]
    package: str  # Dotted keys that describe the package and what it needs. The rest are settings.
    settings: str = ""  # The exceptions inside those.


def load_ini(text: str) -> Table:
    parser = configparser.RawConfigParser()
    parser.read_string(text)
    return {name: dict(parser[name]) for name in parser.sections()}


def dump_ini(table: Table) -> str:
    parser, text = configparser.RawConfigParser(), io.StringIO()
    parser.read_dict(table)
    parser.write(text)
    return text.getvalue()
