"""The built-in audit: credentials on the lines that a task added. A finding names the place, never the value."""

import re
from collections.abc import Iterator

from forge_tui.runs.evidence import Check, CheckVerdict
from forge_tui.workspace.gate.change import Change

SECRETS = Check("secrets", "", "audit")

_SHAPES = {
    "a private key": r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:\\n|[\s\"',]){1,40}[A-Za-z0-9+/=]{20,})+",
    "an AWS access key": r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    "a GitHub token": r"\b(?:gh[pousr]_[A-Za-z0-9]{36,}|github_pat_\w{50,})",
    "a GitLab token": r"\bglpat-[\w-]{20,}",
    "a Slack token": r"\bxox[abprs]-\d[\w-]{20,}",
    "a Stripe key": r"\b[sr]k_live_[A-Za-z0-9]{20,}",
    "a Google API key": r"\bAIza[\w-]{35}",
    "a package registry token": r"\b(?:npm_[A-Za-z0-9]{36}|pypi-AgE[\w-]{50,})",
    "a model provider's key": r"\bsk-(?:(?:ant|proj)-[\w-]{24,}|[A-Za-z0-9]{40,})",
}
_KNOWN = {what: re.compile(shape) for what, shape in _SHAPES.items()}
# Without a telling prefix, it takes both a telling name and a value that looks random.
_ASSIGNED = re.compile(
    r"(?i:secret|token|passw(?:or)?d|api[_-]?key|access[_-]?key)(?i:_key)?[\"']?\s{0,3}[:=]\s{0,3}[\"']([\w+/=-]{24,200})[\"']"
)
_PLACEHOLDER = re.compile(
    r".{0,60}?(?:example|sample|dummy|fake|placeholder|redacted|changeme|your|x{8}|0{8})", re.IGNORECASE
)


def audit_secrets(change: Change) -> CheckVerdict:
    findings = []
    found = [(path, *finding) for path in change.edits for finding in _find(change, path)]
    moved = "\n".join(map(change.old, change.edits)) if found else ""
    for path, what, value, start in found:
        # One that the repository already held is not this task's doing.
        if value not in moved:
            line = change.new(path).count("\n", 0, start) + 1
            findings.append(f"{path}:{line}: {what}")
    if not findings:
        return CheckVerdict(SECRETS, "passed")
    reason = "The change adds what looks like a credential. Read it from the environment instead."
    return CheckVerdict(SECRETS, "failed", blocks=True, new_failures=findings, reason=reason)


def redact(text: str) -> str:
    for shape in _KNOWN.values():
        text = shape.sub(lambda found: found[0] if _PLACEHOLDER.match(found[0]) else "[secret]", text)
    return _ASSIGNED.sub(
        lambda found: found[0].replace(found[1], "[secret]") if _is_random(found[1]) else found[0], text
    )


def _find(change: Change, path: str) -> Iterator[tuple[str, str, int]]:
    text = change.new(path)
    for what, shape in _KNOWN.items():
        for found in shape.finditer(text):
            if not _PLACEHOLDER.match(found[0]):
                yield what, found[0], found.start()
    if path not in change.tests:
        for found in _ASSIGNED.finditer(text):
            if _is_random(found[1]) and not any(shape.search(found[1]) for shape in _KNOWN.values()):
                yield "a password or token", found[1], found.start()


def _is_random(value: str) -> bool:
    """Words and names change seldom between letters and digits, or between cases."""
    runs = re.findall(r"[a-z]+|[A-Z]+|\d+", value)
    return len(runs) >= 0.4 * len(value) and bool(re.search(r"\d", value)) and not _PLACEHOLDER.match(value)
