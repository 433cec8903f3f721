"""Tells the person, once, of the keys in their prefs that have no effect here."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from forge_tui.prefs.files.parsing import PrefSetting
from forge_tui.prefs.grants import append_lines, grants_folder, read_lines

_NAMED = "named-unused-keys.txt"


def take_unused_notice(root: Path, unused: Sequence[PrefSetting]) -> str:
    """Returns a notice of the keys that have not been named in this repository yet, and remembers them."""
    file = grants_folder(root) / _NAMED
    new = sorted({setting.key for setting in unused} - set(read_lines(file)))
    if not new:
        return ""
    with suppress(OSError):  # Then they are named again next time.
        append_lines(file, new)
    notice = f"These keys of Forge Agent have no effect here: {', '.join(new)}."
    if "auto_push" in new:
        notice += " Nothing is pushed unless you give --ship pr or set `shipping.pull_request`."
    return notice
