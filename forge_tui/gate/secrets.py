"""The built-in audit: credentials on the lines that a task added. A finding names the place, never the value."""

import re
from collections.abc import Iterator

from forge_tui.base.redaction.credential_patterns import KEY_START, PRIVATE_KEY, find_tokens, is_random
from forge_tui.gate.change import Change
from forge_tui.journal.evidence import Check, CheckVerdict

SECRETS = Check("secrets", "", "audit")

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


def _find(change: Change, path: str) -> Iterator[tuple[str, str, int]]:
    text = change.new(path)
    tokens, key_end = sorted(find_tokens(text)), None
    for found in tokens:
        is_same_key = found.what == PRIVATE_KEY and key_end and KEY_START not in text[key_end : found.start]
        if not is_same_key and not _PLACEHOLDER.match(text, found.start, found.end):
            start = text.rindex(KEY_START, 0, found.start) if found.what == PRIVATE_KEY else found.start
            yield found.what, text[start : found.end], start
        key_end = found.end if found.what == PRIVATE_KEY else None
    if path not in change.tests:
        for assigned in _ASSIGNED.finditer(text):
            value = assigned[1]
            if is_random(value) and not _PLACEHOLDER.match(value) and not any(find_tokens(value)):
                yield "a password or token", value, assigned.start()
