"""Images that a person names by their paths."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

MAX_IMAGES = 10
MAX_IMAGE_BYTES = 3_750_000  # The API takes 5 MB of base64.
_MOST_CANDIDATES = 200
SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp")
# Terminals quote a dropped file's path, or escape its spaces.
_WORD = re.compile(r"""(?<!\S)[(@]*(?:"([^"\n]{1,1024})"|'([^'\n]{1,1024})'|`([^`\n]{1,1024})`|((?:\\ |\S)+))""")
_SIGNATURE = re.compile(rb"(?P<png>\x89PNG\r\n)|(?P<jpeg>\xff\xd8\xff)|(?P<gif>GIF8[79]a)|(?P<webp>RIFF.{4}WEBP)", re.S)


class ImageFile(NamedTuple):
    name: str  # As it was typed.
    path: Path
    media_type: str
    problem: str  # Why it cannot be attached, if it cannot.


def named_images(text: str, root: Path) -> list[ImageFile]:
    """A name that is no file is only a word: it may be the image that the task is to make."""
    words = (found[found.lastindex or 0].replace("\\ ", " ").rstrip(".,;:!?)") for found in _WORD.finditer(text))
    names = list(dict.fromkeys(word for word in words if word.lower().endswith(SUFFIXES)))
    images: dict[Path, ImageFile] = {}
    for name in names[:_MOST_CANDIDATES]:
        with suppress(OSError, ValueError, RuntimeError):
            path = (root / Path(name).expanduser()).resolve()
            if path not in images and path.is_file():
                images[path] = _examine(name, path, sum(not image.problem for image in images.values()))
    return list(images.values())


def media_type_of(content: bytes) -> str:
    """Returns the media type of an image that models take, or "" for any other content."""
    kind = _SIGNATURE.match(content)
    return f"image/{kind.lastgroup}" if kind else ""


def _examine(name: str, path: Path, earlier: int) -> ImageFile:
    if not os.access(path, os.R_OK):
        return ImageFile(name, path, "", "it cannot be read")
    with path.open("rb") as file:
        media_type = media_type_of(file.read(12))
    if not media_type:
        return ImageFile(name, path, "", "it is not a PNG, JPEG, GIF or WebP image")
    if path.stat().st_size > MAX_IMAGE_BYTES:
        return ImageFile(name, path, "", f"it is larger than {MAX_IMAGE_BYTES / 1e6:g} MB")
    if earlier >= MAX_IMAGES:
        return ImageFile(name, path, "", f"a message takes {MAX_IMAGES} images at most")
    return ImageFile(name, path, media_type, "")
