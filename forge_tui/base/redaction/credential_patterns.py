"""Finds credentials by their form. The redactor and the gate's audit share these rules.

Each search starts from a literal, and its repeats are bounded or never backtrack, so the time is linear in the text.
Patterns that are kept as text are compiled when their literal is first met, which keeps them out of the start-up time.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from forge_tui.base.redaction.secret_names import is_secret_name


class CredentialMatch(NamedTuple):
    """The place of one secret in a text."""

    start: int
    end: int
    what: str
    is_certain: bool = False  # It has an issuer's prefix. The others are told by what stands around them.


class _Token(NamedTuple):
    what: str
    prefixes: tuple[str, ...]
    rest: str


_TOKENS = (
    _Token("an AWS access key", ("AKIA", "ASIA"), r"[A-Z0-9]{16}\b"),
    _Token("a GitHub token", ("ghp_", "gho_", "ghu_", "ghs_", "ghr_"), r"[A-Za-z0-9]{36,}"),
    _Token("a GitHub token", ("github_pat_",), r"\w{50,}"),
    _Token("a GitLab token", ("glpat-",), r"[\w-]{20,}"),
    _Token("a Slack token", ("xox",), r"[abprs]-\d[\w-]{20,}"),
    _Token("a Stripe key", ("sk_live_", "rk_live_"), r"[A-Za-z0-9]{20,}"),
    _Token("a Google API key", ("AIza",), r"[\w-]{35}"),
    _Token("a package registry token", ("npm_",), r"[A-Za-z0-9]{36}"),
    _Token("a package registry token", ("pypi-AgE",), r"[\w-]{50,}"),
    _Token("a Hugging Face token", ("hf_",), r"[A-Za-z0-9]{34}\b"),
    _Token("a model provider's key", ("sk-",), r"(?:(?:ant|proj|or)-[\w-]{24,}|[A-Za-z0-9]{40,})"),
)
_TOKEN_PATTERNS = {prefix: (token.what, prefix + token.rest) for token in _TOKENS for prefix in token.prefixes}
# In escaped text and in coloured output, a letter or a digit can come right before a token.
_ENDS_A_WORD = re.compile(r"(?:\\[nrt]|%[0-9A-Fa-f]{2}|\x1b\[[0-9;]*m|[^A-Za-z0-9]|^)\Z")
_WEB_TOKEN = re.compile(r"eyJ(?<![\w-]eyJ)[\w-]{10,}+\.eyJ[\w-]{10,}+\.[\w-]{16,}")

KEY_START, KEY_END = "-----BEGIN ", "-----END "
PRIVATE_KEY = "a private key"
_KEY_HEADER = re.compile(KEY_START + r"[A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----")
# Between the lines of a key may stand quotes, a diff's marks, line numbers, or a header of the key's own.
_KEY_GAP = r"""(?:\\[nr]|[\s"',>#*-]|\+(?=\s)|\d{1,7}[\t:]|(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{0,80})"""
_KEY_LINE = re.compile(
    rf"{_KEY_GAP}{{1,80}}+([A-Za-z0-9+/=]{{20,}}|[A-Za-z0-9+/=]{{2,}}+(?=[\s\\nr\"',+\d]{{0,40}}-{{5,6}}END ))"
)

_URL_LOGIN = re.compile(r"""://([^\s/@:"'<>\\]{0,200}+)(?::([^\s/"'<>`\\]{1,500}))?@(?=[\w\[])""")
# These are matched against the text in lower case. The last group is the secret.
_AFTER_A_LEAD = {
    "authorization": r"""authorization\\?["']?[ \t]{0,3}[:=][ \t]{0,3}\\?["']?(?:[a-z]{3,12} +)?([\w.~+/=:-]{8,})""",
    "bearer ": r"bearer ([\w.~+/=-]{16,})",
    "cookie: ": r"""cookie: ([\w.-]{1,80}=[^\n"'\\]{8,})""",
    "curl ": r"""curl [^\n|;]{0,200}?(?:-u ?|--user[ =])["']?[^\s:"']{0,80}:([^\s"'\\]{4,})""",
    "mysql": r"""mysql[^\n|;]{0,200}? -p["']?([^\s"'\\]{4,})""",
}
_NAME_WORDS = ("secret", "pass", "token", "key", "credential", "pwd", "auth", "_pat", "dsn", "cookie")
_NAME_END = r"""([\w-]{0,30}+)(\\?["']?[ \t]{0,3}[:=][ \t]{0,3})"""
_OPTION = r"--([a-z][\w-]{0,60}+)( )"
_NAME_START = re.compile(r"[\w-]*")
_LONGEST_NAME = 60
_VALUE = re.compile(r"""\\?"([^"\\\n]{1,500}+)\\?"|'([^'\n]{1,500}+)'|([^\s"'`\\;&|<>()\[\]{},]++)(?![(\[{])""")
_VAGUE_NAME = re.compile(r"(?:^|_)(?<!API_)(?<!ACCESS_)(?<!PRIVATE_)(?<!SECRET_)(?:KEY|PAT|AUTH|DSN|COOKIE)$")
_ENCODED = re.compile(r"[\w+/=-]{24,200}")

_EXAMPLE = re.compile(r"example|sample|placeholder|redacted|change[-_]?(?:me|this|it)|your|x{8}|0{8}", re.IGNORECASE)
_STANDS_FOR_A_VALUE = re.compile(
    r"[$%]\w+|\$[({].*|.*(?:\{\{|\$\{|%\(|[\[(]secret\b).*|\{.*\}|<.*|[*.…x-]+|(?:~|\.{1,2}|\$\w+)/.*|(?:/[a-z_.-]+){2,}.*"
    r"|\d{1,5}|true|false|yes|no|on|off|none|null|pass|passwd|password|pwd|secret|token|test|testing|dummy|fake"
    r"|postgres|mysql|root|admin|guest|user|dev|development|string|value",
    re.DOTALL,
)
_NAME_IN_CODE = re.compile(r"[A-Za-z_]\w*(?:\.[A-Za-z_]+)+|[A-Z]+(?:_[A-Z0-9]+)+")
# As in `password=password2`, `token=self.token1` and `secret=base64_secret`.
_ARGUMENT_IN_CODE = re.compile(
    r"(?:self\.)?(?:[a-z]+(?:_[a-z]+)*_?\d|(?:[a-z]+\d{0,3}_)+(?:token|secret|key|password))"
)
_LEAD = re.compile(
    rf"(?:{'|'.join(_NAME_WORDS)})[\w-]{{0,30}}\\?[\"']? ?[:=]|--[\w-]*(?:pass|token|key|secret)|bearer "
)
_LEADS = ("://", "eyJ", "curl ", "mysql", *_TOKEN_PATTERNS)
PREFIXES = (KEY_START, "eyJ", *_TOKEN_PATTERNS)


def find_credentials(text: str) -> Iterator[CredentialMatch]:
    """Yields every credential in the text, in no order. Two may overlap."""
    yield from find_tokens(text)
    if "eyJ" in text:
        yield from (CredentialMatch(*found.span(), "a web token") for found in _WEB_TOKEN.finditer(text))
    if "://" in text:
        yield from _in_addresses(text)
    lower = _lower_case(text)
    for lead, pattern in _AFTER_A_LEAD.items():
        for found in re.finditer(pattern, lower) if lead in lower else ():
            value = text[found.start(1) : found.end(1)]
            if is_literal(value) and not _is_a_name(value):
                yield CredentialMatch(*found.span(1), "a password or token")
    yield from _in_settings(text, lower)


def find_tokens(text: str) -> Iterator[CredentialMatch]:
    """Yields the tokens that have an issuer's prefix, and each line of a private key."""
    for prefix, (what, pattern) in _TOKEN_PATTERNS.items():
        for found in re.finditer(pattern, text, re.ASCII) if prefix in text else ():
            before = text[max(found.start() - 16, 0) : found.start()]
            if _ENDS_A_WORD.search(before) and not _EXAMPLE.search(found[0][:70]):
                yield CredentialMatch(*found.span(), what, is_certain=True)
    for header in _KEY_HEADER.finditer(text) if KEY_START in text else ():
        position = header.end()
        while line := _KEY_LINE.match(text, position):
            yield CredentialMatch(*line.span(1), PRIVATE_KEY, is_certain=True)
            position = line.end()


def may_lead_to_a_credential(line: str) -> bool:
    """Whether more text on this line could complete a credential that has begun."""
    return any(lead in line for lead in _LEADS) or bool(_LEAD.search(line.lower()))


def is_literal(value: str) -> bool:
    """Whether the value is spelled out, and is no variable, template, path, switch or well-known default."""
    return not (_STANDS_FOR_A_VALUE.fullmatch(value[:500].lower()) or _EXAMPLE.search(value[:70]))


def has_letters_and_digits(value: str) -> bool:
    return any(map(str.isdigit, value)) and any(map(str.isalpha, value))


def is_random(value: str) -> bool:
    """Whether the value changes often between letters and digits, or between cases. Words and names seldom do."""
    runs = re.findall(r"[a-z]+|[A-Z]+|\d+", value)
    return len(runs) >= 0.4 * len(value) and any(map(str.isdigit, value))


def _lower_case(text: str) -> str:
    """Returns a text of the same length, which `str.lower` does not promise."""
    return text.encode("ascii", "replace").lower().decode()


def _is_a_name(value: str) -> bool:
    is_words = re.fullmatch(r"[A-Za-z_-]?[a-z_.-]+(?:[A-Z][a-z]{2,}){0,3}[.:]?", value)
    return bool(is_words or _NAME_IN_CODE.fullmatch(value))


def _in_addresses(text: str) -> Iterator[CredentialMatch]:
    for found in _URL_LOGIN.finditer(text):
        user, password = found.groups()
        if password and password != user and is_literal(password):
            yield CredentialMatch(*found.span(2), "a password in an address")
        if len(user) >= 20 and has_letters_and_digits(user) and is_literal(user):
            yield CredentialMatch(*found.span(1), "a token in an address")


def _in_settings(text: str, lower: str) -> Iterator[CredentialMatch]:
    names = [word + _NAME_END for word in _NAME_WORDS if word in lower]
    for pattern in map(re.compile, [*names, _OPTION] if names else []):
        position = 0
        while found := pattern.search(lower, position):
            position = found.end()
            before = text[max(found.start() - _LONGEST_NAME, 0) : found.start()]
            start = _NAME_START.match(before[::-1])
            assert start
            name = start[0][::-1] + text[found.start() : found.end(1)]
            if found[2] == " " and not name.startswith("--"):
                continue
            if is_secret_name(name) and (value := _VALUE.match(text, position)):
                group = value.lastindex or 0
                if _is_a_secret_setting(name, found[2], value[group]):
                    yield CredentialMatch(*value.span(group), "a password or token")
                    position = value.end()
                elif len(value[0]) > 500:  # Whatever lies within it is not scanned once for each name in it.
                    position = value.end()


def _is_a_secret_setting(name: str, separator: str, value: str) -> bool:
    """Source code assigns to the same names, so the less a setting looks like a command, the more its value must."""
    if len(value) < 4 or not is_literal(value) or _NAME_IN_CODE.fullmatch(value):
        return False
    is_mixed = len(value) >= 8 and has_letters_and_digits(value) and " " not in value
    if _VAGUE_NAME.search(name.upper().replace("-", "_")):
        return separator == "=" and (name.isupper() or name == "_auth") and is_mixed and len(value) >= 12
    if separator == "=" and (name.isupper() or name.startswith("--")):
        return value.upper() != value or not value.isalpha()
    if separator in ("=", " ") or name.lower().startswith("x-"):
        return is_mixed and not _ARGUMENT_IN_CODE.fullmatch(value)
    return bool(_ENCODED.fullmatch(value)) and is_random(value)
