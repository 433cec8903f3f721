"""Collects the secrets that this machine holds: in variables, and in a checkout's secret files."""

import os
import re
from base64 import b64encode
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

from forge_tui.base.child_env import child_environment
from forge_tui.base.git import Git
from forge_tui.base.redaction.credential_patterns import find_credentials, has_letters_and_digits, is_literal, is_random
from forge_tui.base.redaction.secret_names import is_secret_name, is_secret_path

_SHORTEST_VALUE = 8
_SHORTEST_WORD = 12  # A shorter value with no digit, such as `postgres`, is likely to be an ordinary word too.
_BYTES_READ = 64 * 1024
_MOST_FILES = 200
_MOST_FOLDERS = 200
_INSTALLED = frozenset({"node_modules", "site-packages", ".venv", "venv", "target", "__pycache__", ".git", ".tox"})
_SETTING = re.compile(
    r"""(?:export +|- +|//\S{1,200}/:)?["']?([\w.-]+)["']? *[=:] *"""
    r"""(?:"([^"]+)"|'([^']+)'|(.+?))(?:,|\s{1,9}#.{0,200})?"""
)
_INLINE_SETTING = re.compile(r'"([\w.-]{1,60})" *: *"([^"\n]+)"')
_NETRC_PASSWORD = re.compile(r"\b(password) +([^\s=:]+)$")
_SWITCH = re.compile(r"\d{1,5}|true|false|yes|no|on|off|\W*", re.IGNORECASE)
_ENCODED = re.compile(r"[\w+/=-]{32,}")
_PLAIN_WORDS = re.compile(r"[a-z_. -]+")
_DATA_BLOCK = re.compile(r"^(?:data|stringData):[ \t]*\r?\n((?:(?:[ \t#{].*)?\r?\n|[ \t].*\Z)*)", re.MULTILINE)
_MANIFEST_NAME = re.compile(r"secrets?\.ya?ml")


class CheckoutSecrets(NamedTuple):
    values: set[str]
    lines: set[str]  # Whole settings of uncommitted files. Alone, their values could be ordinary words.
    defaults: set[str]  # Committed, and plain words, such as the password of a development database.


def secrets_in_variables() -> set[str]:
    """Returns the values of this process's secret variables."""
    inherited, values = child_environment(), set[str]()
    for name, value in os.environ.items():
        values |= credentials_in(value)
        is_provider_key = name not in inherited and len(value) >= _SHORTEST_VALUE
        if is_secret_name(name) and (is_provider_key or _is_telling(value)):
            values.add(value)
    return values


def secrets_in_checkout(root: Path) -> CheckoutSecrets:
    """Reads the checkout's secret files. Of what is committed, only what looks like a credential counts. Blocks."""
    git, secrets = Git(root), CheckoutSecrets(set(), set(), set())
    tracked, others = _secret_files(git)
    committed = git.contents([f"HEAD:{name}" for name in tracked if "\n" not in name])
    for name in [*others, *tracked][:_MOST_FILES]:
        text = start_of(root / name)
        shared = committed.get(f"HEAD:{name}", b"").decode("utf-8-sig", errors="replace")
        shaped = (shared[found.start : found.end] for found in find_credentials(shared) if not found.is_certain)
        secrets.defaults.update(value for value in shaped if _PLAIN_WORDS.fullmatch(value))
        examples = "\n".join(start_of(root / f"{name}.{kind}") for kind in ("example", "sample", "template"))
        secrets.values.update(secrets_in_file(text))
        if is_template(name, text):
            continue
        for line in _lines(text) - _lines(shared) - _lines(examples):
            _note_private_line(line, secrets)
    return secrets


def secrets_in_file(text: str) -> set[str]:
    """Returns what looks like a real credential in a secret file that may also hold defaults and templates."""
    named = [value for line in _lines(text) for name, value in _settings(line) if _names_a_value(name)]
    mixed = {value for value in (*named, *_manifest_data(text)) if has_letters_and_digits(value)}
    shaped = {value for value in credentials_in(text) if not _PLAIN_WORDS.fullmatch(value)}
    return shaped | {value for value in mixed if _is_telling(value) and is_literal(value)}


def credentials_in(text: str) -> set[str]:
    """Returns the credentials in the text that are distinct enough to be recognised anywhere else."""
    return set(filter(_is_telling, (text[found.start : found.end] for found in find_credentials(text))))


def may_be_template(path: str) -> bool:
    """Whether projects commit files of this secret name, with the values left to be filled in."""
    name = path.rpartition("/")[2].lower()
    return name == ".npmrc" or bool(_MANIFEST_NAME.fullmatch(name))


def is_template(path: str, text: str) -> bool:
    """Whether the file only has a secret name: a manifest or a registry's settings that spell out no value."""
    if not may_be_template(path) or len(text) >= _BYTES_READ or any(find_credentials(text)):
        return False
    if not (path.lower().endswith(".npmrc") or re.search(r"^kind:|\{\{", text, re.MULTILINE)):
        return False
    named = [value for line in _lines(text) for name, value in _settings(line) if _names_a_value(name)]
    return not any(map(is_literal, [*named, *_manifest_data(text)]))


def is_template_file(folder: Path, path: str) -> bool:
    return may_be_template(path) and is_template(path, start_of(folder / path))


def encodings_of(value: str) -> set[str]:
    """Returns the value as it is, as in an address, and as in base64 at each of the three offsets."""
    forms, data = {value, quote(value, safe="", errors="replace"), unquote(value)}, value.encode(errors="replace")
    forms.add(b64encode(data).decode())
    for offset in range(3):
        whole_groups = data[offset : len(data) - (len(data) - offset) % 3]
        forms.add(b64encode(whole_groups).decode())
    return {form for form in forms if len(form) >= _SHORTEST_VALUE}


def _is_telling(value: str) -> bool:
    """Whether hiding the value wherever it stands would leave ordinary text alone."""
    is_long = len(value) >= (_SHORTEST_VALUE if has_letters_and_digits(value) else _SHORTEST_WORD)
    is_a_file = value.startswith(("/", "~/", "./")) and not is_literal(value)
    return is_long and not is_a_file and not value.startswith(("${", "{{"))


def _names_a_value(name: str) -> bool:
    """Whether a setting of this name holds a secret itself, and does not only say where one is kept."""
    refers = re.search(r"(?i)^(key|secretkey|existing.*)$|(name|ref|file|path|url|uri)$", name)
    return is_secret_name(name) and not refers


def _note_private_line(line: str, secrets: CheckoutSecrets) -> None:
    if _ENCODED.fullmatch(line):
        secrets.values.add(line)
    for name, value in _settings(line):
        if is_secret_name(name) or not _SWITCH.fullmatch(value):
            secrets.lines.add(line)
        if _is_telling(value) and (_names_a_value(name) or name.lower() == "key"):
            secrets.values.add(value)
        # Whatever its name, as the end of a webhook's address.
        secrets.values.update(filter(is_random, re.findall(r"[\w+-]{16,}", value)))


def _settings(line: str) -> Iterator[tuple[str, str]]:
    if setting := _SETTING.fullmatch(line):
        yield setting[1], setting[setting.lastindex or 0]
    if line.startswith("{"):
        yield from _INLINE_SETTING.findall(line)
    if line.startswith(("machine ", "password ")):
        yield from _NETRC_PASSWORD.findall(line)


def _manifest_data(text: str) -> list[str]:
    """Returns the values of a Kubernetes secret, whatever their names."""
    return [value for block in _DATA_BLOCK.findall(text) for line in _lines(block) for _, value in _settings(line)]


def _secret_files(git: Git) -> tuple[list[str], list[str]]:
    """Returns the secret files that git tracks, and the untracked ones with the nearest first."""
    listed = git.run("ls-files", "-z", "-t", "--cached", "--others", "--directory").stdout
    entries = os.fsdecode(listed).split("\0")[:-1]
    tracked = [entry[2:] for entry in entries if entry[0] != "?" and is_secret_path(entry[2:])]
    untracked = [entry[2:] for entry in entries if entry[0] == "?"]
    files = [name for name in untracked if not name.endswith("/")]
    folders = [name for name in untracked if name.endswith("/")]
    for number, folder in enumerate(folders):  # It grows, so this goes level by level.
        if number < _MOST_FOLDERS and Path(folder).name not in _INSTALLED:
            with suppress(OSError), os.scandir(git.folder / folder) as inside:
                for entry in inside:
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(f"{folder}{entry.name}/")
                    else:
                        files.append(folder + entry.name)
    return tracked, list(filter(is_secret_path, files))


def start_of(path: Path) -> str:
    """Returns the start of a file's text, or nothing if it cannot be read."""
    with suppress(OSError):
        if path.is_file():
            with path.open(encoding="utf-8-sig", errors="replace") as file:
                return file.read(_BYTES_READ)
    return ""


def _lines(text: str) -> set[str]:
    return set(map(str.strip, text.splitlines()))
