"""A unit's conversation as one prompt. A CLI keeps no session for us, so each run is told all of it."""

import msgspec
from msgspec import Struct

from forge_tui.base.text import head_and_tail
from forge_tui.journal.events import Json
from forge_tui.journal.state import UnitState
from forge_tui.prefs.contracts import Contracts

_RESULT_CHARACTERS = 1500


class SidecarTerms(Struct, forbid_unknown_fields=True):
    writing: str
    reading: str
    result: str
    interrupted: str


def sidecar_prompt(contracts: Contracts, unit: UnitState, *, writes: bool, schema: Json | None, spell_out: bool) -> str:
    """Returns the whole prompt. With `spell_out` it holds the schema, for a CLI that takes it in no other way."""
    contract = contracts.load("sidecar", SidecarTerms)
    terms = contract.terms
    rules = [contract.prose, terms.writing if writes else terms.reading, terms.result if schema else ""]
    rules += [_json(schema) if schema and spell_out else "", terms.interrupted if writes and unit.start else ""]
    turns = [
        f"<{turn['role']}>\n{text}\n</{turn['role']}>"
        for turn in unit.messages
        if (text := "\n\n".join(filter(None, map(_text_of, turn["content"]))))
    ]
    return "\n\n".join(filter(None, [unit.started.system, *rules, *turns]))


def _text_of(block: Json) -> str:
    """Returns a block as text. Only text and calls pass between vendors."""
    match block["type"]:
        case "text":
            return str(block["text"])
        case "tool_use":
            call = f"{block['name']} {_json(block['input'])}"
            return call if block["name"] == "submit" else head_and_tail(call, _RESULT_CHARACTERS)
        case "tool_result":
            return head_and_tail(block["content"], _RESULT_CHARACTERS)
    return ""


def _json(data: object) -> str:
    return msgspec.json.encode(data).decode()
