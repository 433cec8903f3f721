"""Attaching images to a message."""

from base64 import b64encode
from pathlib import Path

from forge_tui.base.images import named_images
from forge_tui.journal.events import Json


def image_blocks(text: str, root: Path) -> list[Json]:
    """Content blocks for the images that `text` names. Blocks.

    Paths may lead anywhere, so pass only what the person typed. The model is told of an image that was left out.
    """
    blocks: list[Json] = []
    for name, path, media_type, problem in named_images(text, root):
        if problem:
            blocks.append({"type": "text", "text": f"The image {name} is not attached: {problem}."})
        else:
            blocks += labelled_image(name, media_type, path.read_bytes())
    return blocks


def labelled_image(name: str, media_type: str, content: bytes) -> list[Json]:
    """Returns the content blocks for one image: its name, and then the image."""
    source = {"type": "base64", "media_type": media_type, "data": b64encode(content).decode()}
    return [{"type": "text", "text": f"The image {name}:"}, {"type": "image", "source": source}]
