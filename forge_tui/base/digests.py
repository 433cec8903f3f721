"""Names for things by what they hold."""

import hashlib


def digest(*parts: object) -> str:
    """Returns a short hash of the parts. Journals keep these, so the same parts must always give the same one."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:24]
