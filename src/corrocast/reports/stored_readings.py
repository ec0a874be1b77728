"""A period of a circuit's readings, with the flags that the last run gave them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corrocast.config.site import Site
from corrocast.domain.errors import DamagedState
from corrocast.domain.readings import DAY_MS, EVER, Flag, Flags, Origin, Readings
from corrocast.screening.unit_steps import in_declared_unit
from corrocast.sources.stored import load_readings
from corrocast.storage.layout import Layout
from corrocast.storage.screenings import Flagged, flags_between, load_basis, outline_between

_LONGEST_WHOLE = 60 * DAY_MS  # A longer period would take too long to read, and shows no more.
_MARGIN = 2 * DAY_MS  # A change of unit is placed by the readings of its day and the one before.


@contextmanager
def naming_damage() -> Iterator[None]:
    try:
        yield
    except (OSError, pa.ArrowException):
        raise DamagedState(
            "The flags under state/screened are damaged, or a run is replacing them. "
            "Try again, and if this stays, `corrocast run` makes them anew."
        ) from None


def _of_outline(rows: pa.Table) -> tuple[Readings, Flags]:
    files, notes = (rows[name].combine_chunks().dictionary_encode() for name in ("file", "note"))
    origin = Origin(
        files.dictionary.to_pylist(),
        np.empty(0, np.int64),
        files.indices.to_numpy(),
        rows["line"].to_numpy(),
        notes.dictionary.to_pylist(),
        notes.indices.to_numpy(),
    )
    readings = Readings(rows["time"].to_numpy(), rows["value"].to_numpy(), origin)
    return readings, rows["flag"].to_numpy()


def _flags_of(readings: Readings, flagged: pa.Table) -> Flags:
    flags = np.zeros(len(readings.time), np.uint8)
    times = flagged["time"].to_numpy()
    _, places, rows = np.intersect1d(readings.time, times, assume_unique=True, return_indices=True)
    flags[places] = flagged["flag"].to_numpy()[rows]
    return flags


@naming_damage()
def readings_between(
    site: Site, layout: Layout, circuit: str, start: int, end: int
) -> tuple[Flagged, bool]:
    """Gives them in their declared units, and says whether they are only an outline."""
    variables = site.circuits[circuit].variables
    outline = outline_between(layout, circuit, start, end) if end - start > _LONGEST_WHOLE else None
    if outline:
        rows = outline.to_table()
        return {k: _of_outline(rows.filter(pc.field("sensor") == k)) for k in variables}, True
    flagged = flags_between(layout, circuit, start, end).to_table(["time", "sensor", "flag"])
    basis, found = load_basis(layout, circuit), {}
    for key, whole in load_readings(site, layout, circuit, start - _MARGIN, end + _MARGIN).items():
        whole = replace(whole, value=in_declared_unit(variables[key], site.zone, whole))
        first, after = whole.time.searchsorted((start, end))
        if variables[key].nature.state:  # It holds from its last change, which may be long ago.
            first = max(first - 1, 0)
        readings = whole.take(slice(first, after))
        flags = _flags_of(readings, flagged.filter(pc.field("sensor") == key))
        # A reading that no run has screened must not pass for a good one.
        screened = (readings.time <= (basis.newest if basis else EVER)) | (flags != Flag.GOOD)
        found[key] = readings.take(screened), flags[screened]
    return found, False
