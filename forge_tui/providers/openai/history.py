"""What OpenAI's two protocols share in reading the stored history, which has the Messages API's shape."""

import msgspec

from forge_tui.journal.events import Json
from forge_tui.providers import ContentBlock
from forge_tui.providers.reply import NATIVE


def native_fields(block: ContentBlock, origin: str) -> Json:
    """Returns what was kept with a block for the model that wrote it, if `origin` names that model."""
    kept: Json = block.get(NATIVE, {})
    return kept if kept.get("origin") == origin else {}


def has_text(block: ContentBlock) -> bool:
    return bool(block["type"] == "text" and block["text"].strip())


def image_url(block: ContentBlock) -> str:
    return f"data:{block['source']['media_type']};base64,{block['source']['data']}"


def arguments_text(block: ContentBlock) -> str:
    return msgspec.json.encode(block["input"]).decode()


def result_text(block: ContentBlock) -> str:
    """Returns a call's result as text. Neither protocol has a flag for a call that failed."""
    if block.get("is_error"):
        return f"Error: {block['content']}"
    return block["content"] or "(no output)"


def function_schema(tool: Json) -> Json:
    return {"name": tool["name"], "description": tool["description"], "parameters": tool["input_schema"]}
