"""Turns a tool's struct into the schema that the model sees, and the model's arguments back into the struct."""

from contextlib import suppress
from typing import Any, TypeVar

import msgspec

from forge_tui.base.errors import ForgeError
from forge_tui.journal.events import Json

S = TypeVar("S", bound=msgspec.Struct)


def schema_of(kind: type[msgspec.Struct]) -> Json:
    """Returns a struct's JSON Schema without references, titles or empty defaults, which every request pays for."""
    (root,), named = msgspec.json.schema_components([kind], ref_template="{name}")

    def compact(node: Json) -> Json:
        if "$ref" in node:
            struct = {key: value for key, value in named[node["$ref"]].items() if key != "description"}
            node = struct | {key: value for key, value in node.items() if key != "$ref"}
        kept = {key: value for key, value in node.items() if key != "title" and (value or key == "properties")}
        if "properties" in kept:
            kept["properties"] = {name: compact(field) for name, field in kept["properties"].items()}
        if "items" in kept:
            kept["items"] = compact(kept["items"])
        return kept

    return compact(root)


def read_arguments(given: Json, kind: type[S]) -> S:
    """Converts a call's arguments to the tool's struct.

    Unknown arguments and nulls are ignored, "3" will do for 3, and a list or an object may come as JSON text.
    """
    given = {name: value for name, value in given.items() if value is not None}
    with suppress(msgspec.ValidationError, UnicodeError):
        return msgspec.convert(given, kind, strict=False)
    schema = schema_of(kind)
    try:
        return msgspec.convert(_decoded(given, schema), kind, strict=False)
    except (msgspec.ValidationError, UnicodeError) as error:
        expected = ", ".join(
            f"{name}{'' if name in schema.get('required', ()) else '?'}: {_type_of(field)}"
            for name, field in schema["properties"].items()
        )
        raise ForgeError(f"Wrong arguments: {str(error).replace('`$.', '`')}.", f"Send {{{expected}}}.") from error


def _decoded(value: object, schema: Json) -> object:
    """Returns `value` with JSON text decoded wherever the schema wants a list or an object. Small models send that."""
    choices = schema.get("anyOf", [schema])
    wanted = next((choice for choice in choices if choice.get("type") in ("array", "object")), None)
    if not wanted:
        return value
    if isinstance(value, str):
        with suppress(msgspec.DecodeError, RecursionError):
            value = msgspec.json.decode(value)
    if isinstance(value, list):
        return [_decoded(item, wanted.get("items", {})) for item in value]
    if isinstance(value, dict):
        return {name: _decoded(item, wanted.get("properties", {}).get(name, {})) for name, item in value.items()}
    return value


def _type_of(field: dict[str, Any]) -> str:
    return " or ".join(map(repr, field["enum"])) if "enum" in field else str(field.get("type", "object"))
