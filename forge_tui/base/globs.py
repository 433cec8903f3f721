"""The one meaning of a glob over a repository's paths."""

import re
from collections.abc import Callable
from functools import lru_cache

from forge_tui.base.errors import ForgeError

_MOST_BRACE_FORMS = 1000


@lru_cache(maxsize=256)
def glob_matcher(glob: str, *, anywhere: bool = False, ignore_case: bool = False) -> Callable[[str], bool]:
    """Returns a test of whether a path fits the glob, or lies in a folder that does.

    `*` stays within a folder, `**` crosses folders, and `{a,b}` lists choices. The glob starts at the root, or with
    `anywhere` in any folder. A name such as `app/[id]` also stands for itself.
    """
    from wcmatch import glob as wcglob

    pattern = glob.strip("/").removeprefix("./")
    start = "**/" if anywhere else ""
    forms = [f"{start}{form}{end}" for form in (pattern, wcglob.escape(pattern)) for end in ("", "/**")]
    flags = wcglob.GLOBSTAR | wcglob.BRACE | wcglob.DOTGLOB | (wcglob.IGNORECASE if ignore_case else wcglob.CASE)
    try:
        return wcglob.compile(forms, flags=flags, limit=_MOST_BRACE_FORMS).match
    except Exception as error:  # wcmatch does not export the class of this error.
        raise ForgeError(f"The glob `{glob[:80]}` cannot be used: {error}", "Give fewer `{a,b}` choices.") from error


def pathspecs_for(glob: str) -> list[str]:
    """Returns git pathspecs that cover at least the paths in which a name fits the glob's last part.

    They only spare git the other files, so they are empty, which means everything, where git would read it otherwise.
    """
    name = glob.rstrip("/").removesuffix("/**").rpartition("/")[2]
    parts = re.fullmatch(r"([\w.*?-]*)(?:\{([\w*?-][\w.*?-]*(?:,[\w.*?-]+)+)\}([\w.*?-]*))?", name, re.ASCII)
    if not parts or not name.strip("."):
        return []
    names = [f"{parts[1]}{choice}{parts[3]}" for choice in parts[2].split(",")] if parts[2] else [name]
    return [f":(glob)**/{name}{end}" for name in names for end in ("", "/**")]
