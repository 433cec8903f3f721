"""JSON for values that may hold a file name that is not UTF-8."""

import msgspec

from forge_tui.base.file_names import escape_stray_bytes


def encode_json(value: object) -> bytes:
    """Returns compact JSON, with the stray bytes of any file name spelled out."""
    try:
        return msgspec.json.encode(value)
    except UnicodeEncodeError:
        return msgspec.json.encode(_spelled(msgspec.to_builtins(value)))


def _spelled(value: object) -> object:
    if isinstance(value, str):
        return escape_stray_bytes(value)
    if isinstance(value, dict):
        return {_spelled(key): _spelled(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_spelled(inner) for inner in value]
    return value
