"""What training is given and what it gives back. Both cross to other processes and machines."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corrocast import __version__
from corrocast.domain.card import Entry, ModelCard
from corrocast.domain.history import History
from corrocast.domain.spec import ProblemSpec
from corrocast.domain.specimens import Specimens


@dataclass(frozen=True)
class Job:
    spec: ProblemSpec
    data: History | Specimens
    as_of: date
    champion: ModelCard | None = None
    memory: bytes | None = None  # the previous `Outcome.memory`
    full_search: bool = False


@dataclass(frozen=True)
class Outcome:
    card: ModelCard
    files: dict[str, bytes]  # the artefact, except card.json
    promote: bool
    reason: str
    leaderboard: list[Entry]
    memory: bytes


def digest(spec: ProblemSpec, arrays: Iterable[NDArray[Any]]) -> str:
    """Of the settings, the code's version and the values."""
    total = hashlib.sha256(f"{__version__} {spec.model_dump_json()}".encode())
    for array in arrays:
        total.update(str(array.shape).encode())
        if array.dtype.kind in "OU":
            total.update(repr(array.tolist()).encode())
        else:  # NaN has many bit patterns
            total.update(np.where(array == array, array, np.nan).tobytes())
    return total.hexdigest()[:32]


def fingerprint(spec: ProblemSpec, data: History | Specimens) -> str:
    if isinstance(data, Specimens):
        factors = [data.factors[key] for key in spec.inputs]
        return digest(spec, [*factors, data.rate, data.group])
    labels = np.array([str(data.first_day), str(data.units)])
    return digest(spec, [labels, data.daily, data.hourly])
