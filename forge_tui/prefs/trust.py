"""Keeps a repository's prefs from running commands, widening rights or raising spend until the user trusts them."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from forge_tui.base.files import write_atomically
from forge_tui.base.text import escape_controls
from forge_tui.prefs.contracts import project_contracts
from forge_tui.prefs.grants import TRUSTED, append_lines, grants_folder, read_lines
from forge_tui.prefs.load import LoadedPrefs, PrefSetting, load_prefs


class TrustClaims(NamedTuple):
    """What a repository asks to be trusted with."""

    items: list[str]  # In words and in full, for the person who decides.
    digest: str  # A hash for each value and one for the contracts, so that the user's own edit can be added alone.


def untrusted_claims(root: Path) -> TrustClaims | None:
    """Returns what awaits the user's trust, or None if nothing does."""
    claimed = load_prefs(root, trusted=False).claimed
    items = [f"{source} sets {key} to {json.dumps(value, ensure_ascii=False)}" for key, value, source in claimed]
    hashes = [_hash_of(setting) for setting in claimed]
    if contracts := project_contracts(root).values():
        named = {str(path.relative_to(root)): _content_hash(path) for path in contracts}
        items += [f"{name} changes what agents are told and may do" for name in named]
        hashes.append(_hash(named))
    if not hashes or set(hashes) <= set(read_lines(grants_folder(root) / TRUSTED)):
        return None
    return TrustClaims([escape_controls(item).replace("\n", "\\n") for item in items], " ".join(hashes))


def grant_trust(root: Path, claims: TrustClaims) -> None:
    """Trusts what was shown, even if the files have changed since, and no longer what was trusted before."""
    write_atomically(grants_folder(root) / TRUSTED, "".join(f"{part}\n" for part in claims.digest.split()))


def trust_own_edit(root: Path, setting: PrefSetting) -> None:
    """Trusts a value that the user has just set.

    Whatever else the repository claims stays as trusted, or as untrusted, as it was.
    """
    append_lines(grants_folder(root) / TRUSTED, [_hash_of(setting)])


def _hash_of(setting: PrefSetting) -> str:
    return _hash(list(setting))


def _hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


def _content_hash(path: Path) -> str:
    """Returns a contract's hash. A contract that cannot be read has no hash here, and is refused where it is loaded."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return ""


def prefs_in_force(root: Path, *, trust: bool = False) -> LoadedPrefs:
    """Loads the prefs, with the repository's own claims only if the user has trusted them or gives `--trust`."""
    return load_prefs(root, trusted=trust or not untrusted_claims(root))
