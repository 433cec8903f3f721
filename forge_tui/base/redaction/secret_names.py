"""What counts as a secret: one rule for the file tools, the sandbox, commits and the environment."""

import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import PurePath

HIDDEN = "[secret hidden]"
HIDDEN_IN_RECORDS = "(secret hidden)"  # In YAML, a bracket would begin a list.

# Where tools keep credentials, from the home folder. The same names are secret anywhere else.
CREDENTIAL_STORES = (
    ".ssh",
    ".gnupg",
    ".aws",
    ".azure",
    ".kube",
    ".password-store",
    ".netrc",
    ".npmrc",
    ".pypirc",
    ".pgpass",
    ".my.cnf",
    ".git-credentials",
    ".vault-token",
    ".docker/config.json",
    ".cargo/credentials",
    ".cargo/credentials.toml",
    ".gem/credentials",
    ".config/anthropic",
    ".config/gcloud",
    ".config/gh",
    ".config/git/credentials",
    ".config/glab-cli",
    ".config/tea",
    ".cache/huggingface/token",
    ".claude/.credentials.json",
    ".claude.json",
    ".codex/auth.json",
)
_IN_A_STORE = re.compile(f"/({'|'.join(map(re.escape, CREDENTIAL_STORES))})(/|$)")
_SECRET_NAME = re.compile(
    r"\.env([._-].*)?|\.envrc|.+\.env|\.dev\.vars|\.htpasswd|id_(rsa|dsa|ecdsa|ed25519)[\w-]*"
    r"|.+\.(pem|key|p12|pfx|jks|keystore|ppk|kdbx|tfstate)"
    r"|(\.?credentials|\.?secrets?|client_secret.*|service[-_]?account[-_]?key.*)\.(json|ya?ml|toml|ini)"
)
_PUBLIC_NAME = re.compile(
    r"(.*[._-])?(example|sample|template|dist|defaults|schema)([._-].*)?|.*\.pub|\.env.*\.(py|js|ts|md)"
    r"|(cacert|cert|ca|chain|fullchain|ca-bundle|public)\.pem"
)
_SECRET_VARIABLE = re.compile(
    r"SECRET|PASSW(OR)?D|PASSPHRASE|CREDENTIAL|(API|ACCESS|PRIVATE)_?KEY|(TOKEN|(^|_)(KEY|PASS|PAT|AUTH|DSN|COOKIE)|_PWD)$",
    re.IGNORECASE,
)
_URL_WITH_PASSWORD = re.compile(r"://[^/@\s:]*:[^/@\s]+@")


def is_secret_path(path: PurePath | str) -> bool:
    """Whether a file of this name holds secrets. It goes by the name alone, so resolve links first."""
    spelled = f"/{path}".lower().rstrip("/")
    name = spelled.rpartition("/")[2]
    if _IN_A_STORE.search(spelled):
        return True
    return bool(_SECRET_NAME.fullmatch(name)) and not _PUBLIC_NAME.fullmatch(name)


def is_redacted(text: str) -> bool:
    return HIDDEN in text or HIDDEN_IN_RECORDS in text


@lru_cache(maxsize=1024)  # Each command's variables are looked through.
def is_secret_name(name: str) -> bool:
    """Whether a variable, an option or a setting of this name holds a secret."""
    return bool(_SECRET_VARIABLE.search(name.replace("-", "_")))


def is_secret_variable(name: str, value: str) -> bool:
    return bool(is_secret_name(name) or _URL_WITH_PASSWORD.search(value))


def hide_secrets(text: str, secrets: Iterable[str]) -> str:
    """Returns the text with these secrets hidden.

    The longest go first, so that none is left in part because it holds another.
    """
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, HIDDEN)
    return text
