"""The published JSON Schema and the table of keys in the manual: `python -m forge_tui.prefs.reference docs`."""

import json
import sys
from pathlib import Path
from typing import Any

import msgspec

from forge_tui.prefs.keys import ALIASES, KEYS, MAPS, UNUSED, describe_schema

_MARKER = "<!-- The rest is generated: python -m forge_tui.prefs.reference docs -->\n"


def json_schema() -> dict[str, Any]:
    leaves = {name: {**msgspec.json.schema(key.kind), "default": key.default} for name, key in KEYS.items()}
    leaves |= {alias: leaves[name] for alias, name in ALIASES.items()}
    leaves |= {name: {"description": "Accepted from Forge Agent, and unused."} for name in UNUSED}
    properties: dict[str, Any] = {"$schema": {"type": "string"}}
    for name, schema in leaves.items():
        section, _, leaf = name.rpartition(".")
        parent = properties.setdefault(section, _object({}))["properties"] if section else properties
        parent[leaf] = schema
    for name, key in MAPS.items():
        properties[name] = {"type": "object", "additionalProperties": msgspec.json.schema(key.kind)}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "forge-tui preferences"} | _object(
        properties
    )


def _object(properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "additionalProperties": False, "properties": properties}


def generated_files(docs: Path) -> dict[Path, str]:
    """Returns the text of each generated file. The page keeps what is written by hand above its marker."""
    rows = ["## Keys", "", "| Key | Takes | Default | Meaning |", "|---|---|---|---|"]
    for name, key in (KEYS | {f"{section}.NAME": key for section, key in MAPS.items()}).items():
        schema = msgspec.json.schema(key.kind)
        rows.append(f"| `{name}` | {describe_schema(schema)} | `{json.dumps(key.default)}` | {schema['description']} |")
    rows += ["", *(f"`{alias}` is another name for `{name}`." for alias, name in ALIASES.items())]
    rows += ["", "## Accepted and unused", "", "These keys of Forge Agent have no effect, and a run says so once:", ""]
    rows += [", ".join(f"`{name}`" for name in UNUSED) + ".", ""]
    guide = (docs / "prefs.md").read_text(encoding="utf-8").partition(_MARKER)[0]
    return {
        docs / "prefs.schema.json": json.dumps(json_schema(), indent=2) + "\n",
        docs / "prefs.md": "\n".join([guide + _MARKER, *rows]),
    }


if __name__ == "__main__":
    for path, text in generated_files(Path(sys.argv[1])).items():
        path.write_text(text, encoding="utf-8")
