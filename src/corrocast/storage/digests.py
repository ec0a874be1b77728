"""A checksum shows that a file is whole, and a digest shows that values have changed."""

import hashlib

import numpy as np


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def digest(*parts: object) -> str:
    """Hashes arrays, and plain values whose `repr` is the same in every process."""
    total = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):  # Its `repr` would leave most of a long one out.
            total.update(repr(part.tolist()).encode() if part.dtype == object else part.tobytes())
        else:
            total.update(repr(part).encode())
    return total.hexdigest()[:32]
