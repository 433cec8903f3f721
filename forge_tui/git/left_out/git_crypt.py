"""Finding files that git-crypt should have encrypted, and has not. Calls block."""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from forge_tui.base.git import Git, nul_separated

UNENCRYPTED = "would be committed without git-crypt's encryption (is the repository locked, or its attribute gone?)"
_ATTRIBUTES = ".gitattributes"
_CIPHERTEXT = b"\0GITCRYPT\0"


def unencrypted_files(git: Git, base: str, tree: str, changed: Sequence[str]) -> list[str]:
    """Returns those of `changed` that are plain in `tree`, though they are marked for git-crypt or were encrypted.

    Git stores such a file as it is, without a word, when the repository is locked or the file has lost its attribute.
    """
    if not _may_use_git_crypt(git.folder, changed):
        return []
    fields = git.fields("check-attr", "-z", "--stdin", "filter", feed=nul_separated(list(changed)))
    marked = {path for path, name in zip(fields[::3], fields[2::3], strict=True) if name.startswith("git-crypt")}
    # A link is never filtered, and `contents` takes one name to a line.
    files = [path for path in changed if "\n" not in path and not (git.folder / path).is_symlink()]
    stored = git.contents([f"{side}:{path}" for path in files for side in (base, tree)])
    plain = [
        path for path in files if stored[f"{tree}:{path}"] and not stored[f"{tree}:{path}"].startswith(_CIPHERTEXT)
    ]
    return [path for path in plain if path in marked or stored[f"{base}:{path}"].startswith(_CIPHERTEXT)]


def _may_use_git_crypt(folder: Path, changed: Sequence[str]) -> bool:
    """Answers without starting git, since nearly every repository's answer is no."""
    if any(PurePosixPath(path).name == _ATTRIBUTES for path in changed):
        return True
    files = {folder / parent / _ATTRIBUTES for path in changed for parent in PurePosixPath(path).parents}
    return any(file.is_file() and b"git-crypt" in file.read_bytes() for file in files)
