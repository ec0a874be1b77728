"""What training is given and what it gives back. Both cross to other processes and machines."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from corrocast import __version__
from corrocast.config.spec import ProblemSpec
from corrocast.domain.history import RATE, History
from corrocast.domain.specimens import Specimens
from corrocast.records.card import Entry, ModelCard
from corrocast.storage.digests import digest
from corrocast.storage.feature_files import column_of, history_from, lists_of

# Raise this when training changes, so that models and folds made the earlier way are fitted again.
METHOD = "4"
CARD_METHOD = "intervals 1"  # Changing this makes a new version out of the fits already kept.
DATE, SPECIMEN_ID, SPECIMEN_GROUP = "date", "specimen/id", "specimen/group"


@dataclass(frozen=True)
class Job:
    """One problem to train.

    `data` has a column for each input's key, and the target as `rate`. A circuit has a row for
    each `date`, with each key's 24 hourly means under `KEY/hourly`. A study has a row for each
    specimen, with its `specimen/id` and `specimen/group`.
    """

    spec: ProblemSpec
    data: pa.Table
    as_of: date
    champion: ModelCard | None = None
    memory: bytes | None = None  # This is the previous `Outcome.memory`.
    full_search: bool = False


@dataclass(frozen=True)
class Outcome:
    card: ModelCard
    files: dict[str, bytes]  # These are the artefact's files, except card.json.
    promote: bool
    reason: str
    leaderboard: list[Entry]
    memory: bytes


def hourly_label(key: str) -> str:
    return f"{key}/hourly"


def _units(spec: ProblemSpec) -> dict[str, str | None]:
    return {key: variable.unit for key, variable in spec.circuit.variables.items()}


def as_table(spec: ProblemSpec, data: History | Specimens) -> pa.Table:
    """Labels features as `Job.data`, as the problem's feature service would give them."""
    if isinstance(data, Specimens):
        arrays = {key: data.factors[key] for key in spec.inputs}
        arrays |= {RATE: data.rate, SPECIMEN_GROUP: data.group}
        arrays |= {SPECIMEN_ID: data.provenance.id} if data.provenance else {}
        return pa.table({label: column_of(values) for label, values in arrays.items()})
    history = data.with_rate(spec.probe).select(_units(spec))
    columns = {DATE: pa.array(history.days)}
    for place, key in enumerate(history.keys):
        columns[key] = column_of(history.daily[:, place])
        columns[hourly_label(key)] = lists_of(history.hourly[:, :, place])
    return pa.table(columns)


def from_table(spec: ProblemSpec, table: pa.Table) -> History | Specimens:
    """Gives `Job.data` as the arrays that the algorithms work on."""
    if spec.kind == "rate":
        factors = {key: table[key].to_numpy() for key in spec.inputs}
        return Specimens(factors, table[RATE].to_numpy(), table[SPECIMEN_GROUP].to_numpy())
    units = _units(spec)
    hourly = [table[hourly_label(key)] for key in units]
    return history_from(table[DATE][0].as_py(), units, [table[key] for key in units], hourly)


def data_key(spec: ProblemSpec, arrays: Iterable[NDArray[Any]]) -> str:
    """Identifies a fit by its values, the code's version and the settings that a model reads.

    Other settings either leave a fit as it is, as `limit` does, or act through the values.
    """
    inputs = [(key, variable.kind, variable.unit) for key, variable in spec.inputs.items()]
    chromium = {name: material.chromium for name, material in spec.materials.items()}
    settings = (spec.kind, spec.unit, inputs, spec.declared.preset, chromium)
    # NaN has many bit patterns.
    values = (np.where(a == a, a, np.nan) if a.dtype.kind == "f" else a for a in arrays)
    return digest(__version__, METHOD, settings, *values)


def fingerprint(spec: ProblemSpec, table: pa.Table) -> str:
    """Identifies a model card. An edit to `bands` makes a new card out of the fits already kept."""
    if isinstance(data := from_table(spec, table), Specimens):
        arrays = [*data.factors.values(), data.rate, data.group]
    else:
        arrays = [np.array([str(data.first_day)]), data.daily, data.hourly]
    return digest(CARD_METHOD, spec.model_dump_json(), data_key(spec, arrays))
