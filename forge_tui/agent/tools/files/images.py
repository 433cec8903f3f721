"""An image as a tool's result, scaled down where a model's API would refuse it."""

from io import BytesIO

from forge_tui.agent.images import labelled_image
from forge_tui.agent.tools.tool import ToolResult
from forge_tui.base.errors import ForgeError
from forge_tui.base.images import MAX_IMAGE_BYTES, media_type_of
from forge_tui.base.text import one_line

_LONGEST_SIDE = 2000  # In a conversation with many images, Anthropic takes no more.
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP")


def image_result(name: str, content: bytes) -> ToolResult:
    """Returns the result that shows the model an image. Raises ForgeError for a damaged one. Blocks."""
    from PIL import Image, ImageOps  # Few runs read an image.

    try:
        with Image.open(BytesIO(content), formats=_FORMATS) as image:
            size = f"{image.width}×{image.height}"
            image.load()  # Or the provider would find the damage, and refuse the whole request.
            text = f"{name} is an image of {size}. It follows the results."
            if max(image.size) > _LONGEST_SIDE or len(content) > MAX_IMAGE_BYTES:
                scaled = ImageOps.exif_transpose(image).convert("RGBA")
                scaled.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
                flat, saved = Image.new("RGB", scaled.size, "white"), BytesIO()
                flat.paste(scaled, mask=scaled)
                flat.save(saved, "JPEG", quality=85)
                content = saved.getvalue()
                text += f" It was scaled to {flat.width}×{flat.height}: to see detail, read a cropped copy."
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise ForgeError(f"{name} is a damaged or enormous image: {one_line(str(error))}") from error
    return ToolResult(text, f"image {size}", images=labelled_image(name, media_type_of(content), content))
