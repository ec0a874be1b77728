"""Hashes: of a file, to know that it is whole, and of values, to know that they have changed."""

import hashlib

import numpy as np


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def digest(*parts: object) -> str:
    """Of arrays, and of plain values whose `repr` is the same in every process."""
    total = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):  # whose `repr` leaves most of a long one out
            total.update(repr(part.tolist()).encode() if part.dtype == object else part.tobytes())
        else:
            total.update(repr(part).encode())
    return total.hexdigest()[:32]
