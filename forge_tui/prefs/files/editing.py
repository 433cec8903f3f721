"""Setting one preference in one file."""

from pathlib import Path
from typing import Any

from forge_tui.base.errors import ForgeError
from forge_tui.base.files import read_document, write_atomically
from forge_tui.base.git import find_repo_or_none
from forge_tui.prefs.files import jsonc
from forge_tui.prefs.keys import ALIASES, is_unused, key_of, suggestion, validate_value
from forge_tui.prefs.load import LOCAL_FILE, PrefSetting
from forge_tui.prefs.trust import trust_own_edit


def resolve_key(spelt: str) -> str:
    name = ALIASES.get(spelt.lower(), spelt.lower())
    if is_unused(name):
        raise ForgeError(f"`{name}` is a key of Forge Agent that has no effect here.", "`forge-tui prefs` lists ours.")
    if not key_of(name):
        raise ForgeError(f"`{spelt}` is not a preference.", suggestion(name))
    return name


def parse_value(name: str, words: str) -> Any:
    """Returns what a person means by `words`: JSON if that fits the key, else text, else a list of that one text."""
    try:
        value = jsonc.decode(f"{{value: {words}\n}}", name)["value"]
    except ForgeError as error:
        if words.startswith(('["', "['")):
            raise ForgeError(f"`{words}` is not a complete list.", """Write it as '["one", "two"]'.""") from error
        value = words
    text = value if isinstance(value, str) else words
    readings = [value] if isinstance(value, list | dict) else [value, text, [text] if text else []]
    for reading in readings:
        try:
            validate_value(name, reading)
        except ValueError as error:
            complaint = str(error)
        else:
            return reading
    raise ForgeError(f"{complaint}, not `{words}`.", "Nothing was changed.")


def set_pref(root: Path, file: Path, name: str, value: Any) -> None:
    """Writes one preference to a file.

    `file` is the user's, or a project's relative to `root`. A value that the user sets needs no further trust.
    """
    path = root / file
    text = ""
    if path.is_file():
        jsonc.decode(read_document(path), str(file))
        text = path.read_bytes().decode()
    write_atomically(path, jsonc.with_value(text, name, value))
    if file == LOCAL_FILE:
        _keep_out_of_git(root)
    if not file.is_absolute():
        trust_own_edit(root, PrefSetting(name, validate_value(name, value), str(file)))


def _keep_out_of_git(root: Path) -> None:
    """Has git ignore the file of personal prefs, in this clone alone."""
    repo = find_repo_or_none(root)
    if repo and not repo.git.succeeds("check-ignore", "-q", "--no-index", str(root / LOCAL_FILE)):
        rules = repo.common_dir / "info/exclude"
        rules.parent.mkdir(exist_ok=True)
        with rules.open("a") as file:
            file.write(f"\n**/{LOCAL_FILE}\n")
