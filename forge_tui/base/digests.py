"""Short hashes of values, for cache keys and file names."""

import hashlib


def digest(*parts: object) -> str:
    """Returns a short hash of the parts. Journals keep these, so the same parts must always give the same one."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:24]
