"""What training is given and what it gives back. Both cross to other processes and machines."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corrocast import __version__
from corrocast.config.spec import ProblemSpec
from corrocast.domain.history import History
from corrocast.domain.specimens import Specimens
from corrocast.records.card import Entry, ModelCard
from corrocast.storage.digests import digest

# Raised when training changes, so that models and folds made the earlier way are fitted again.
METHOD = "2"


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


def data_key(spec: ProblemSpec, arrays: Iterable[NDArray[Any]]) -> str:
    """Of the settings, the code's version and the values."""
    # NaN has many bit patterns.
    values = (np.where(a == a, a, np.nan) if a.dtype.kind == "f" else a for a in arrays)
    return digest(__version__, METHOD, spec.model_dump_json(), *values)


def fingerprint(spec: ProblemSpec, data: History | Specimens) -> str:
    if isinstance(data, Specimens):
        factors = [data.factors[key] for key in spec.inputs]
        return data_key(spec, [*factors, data.rate, data.group])
    labels = np.array([str(data.first_day), str(data.units)])
    return data_key(spec, [labels, data.daily, data.hourly])
