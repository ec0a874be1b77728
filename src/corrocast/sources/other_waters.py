"""Finds the files of another water, such as the make-up, that came under a circuit's headings.

A circuit concentrates its make-up, so of two series over the same days the weaker is not its own.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date

import numpy as np

from corrocast.config.circuit import Circuit
from corrocast.config.site import Site
from corrocast.domain.alerts import Alert
from corrocast.domain.arrays import Floats
from corrocast.domain.readings import DAY_MS
from corrocast.sources.deliveries import Series, joined

# These words name the make-up, in a heading, a cell or the name of a file.
MAKEUP = r"make ?up|\bmu\b|(city|raw|source|fill) water|补水|補給水|zusatzwasser|подпит"
# Evaporation concentrates these. Acid takes alkalinity away, so that may go either way.
_SALTS = ("conductivity", "calcium_hardness", "chloride", "sulfate", "tds")
_FEWEST_CYCLES = 1.5  # No tower runs at fewer, and two analyses of one water differ by less.
_SAME_WATER = 1.1  # A file that is named for the make-up must agree this well to be the circuit's.
_MISSED_SAMPLES = 3  # Across a gap of more spacings than this, the water is not known.
_SEASON = 90 * DAY_MS  # A shorter part of a series may be an upset or a correction.
_MOST_COMPARED = 10  # Each series is held against this many of the longest.

Parts = dict[str, list[Series]]  # These are by the key of the sensor or probe.


@dataclass(frozen=True)
class OtherWater:
    source: str
    file: str  # This is the latest of its files.
    beside: str  # This file holds the circuit's own water.
    keys: list[str]  # Its readings of these sensors are left out.

    def __str__(self) -> str:
        return (
            f"{self.file} seems to be of another water than {self.beside}, such as the make-up, so "
            f"its readings of {', '.join(self.keys)} are left out."
        )

    def alert(self, circuit: str, as_of: date) -> Alert:
        action = (
            "Give those files a source of their own, and name it in `source` of each sensor that "
            "they feed. If they are the circuit's, correct their units or withdraw the wrong file."
        )
        return Alert("data", circuit, f"other water in {self.source}", as_of, str(self), action)


@dataclass(eq=False)
class _Stream:
    """Holds what a source's files of one name, but for its digits, have given."""

    source: str
    file: str = ""
    batches: list[int] = field(default_factory=list)
    keys: set[str] = field(default_factory=set)
    salts: dict[str, Series] = field(default_factory=dict)


def _ratios(own: Series, other: Series) -> Floats:
    """Gives the other's value over each reading, where the other was being read at that time."""
    if not (len(own.time) and len(other.time)):
        return np.empty(0)
    after = np.searchsorted(other.time, own.time).clip(max=len(other.time) - 1)
    before = (np.searchsorted(other.time, own.time, "right") - 1).clip(0)
    spacing = np.median(np.diff(other.time)) if len(other.time) > 1 else 0
    reach = max(_MISSED_SAMPLES * spacing, DAY_MS)
    within = (own.time >= other.time[0] - DAY_MS) & (own.time <= other.time[-1] + DAY_MS)
    near = within & (other.time[after] - other.time[before] <= reach)
    span = np.ptp(own.time[near]) if near.any() else 0
    if 2 * near.sum() <= len(near) and span < _SEASON:
        return np.empty(0)
    return np.asarray(np.interp(own.time[near], other.time, other.value) / own.value[near])


def _cycles(own: _Stream, other: _Stream) -> float | None:
    """Gives how many times stronger the other water is, by the salt that shows it least."""
    found = []
    for key in own.salts.keys() & other.salts.keys():
        if len(ratios := _ratios(own.salts[key], other.salts[key])):
            # A file that corrects a few days is stronger only on those.
            overall = np.median(other.salts[key].value) / np.median(own.salts[key].value)
            found.append(float(min(np.median(ratios), overall)))
    return min(found, default=None)


def _streams(circuit: Circuit, parts: Parts, files: Mapping[int, tuple[str, str]]) -> list[_Stream]:
    given = defaultdict(set)
    for key, pieces in parts.items():
        for piece in pieces:
            for batch in np.flatnonzero(np.bincount(piece.batch)).tolist():
                given[batch].add(key)
    streams: dict[tuple[str, str], _Stream] = {}
    for batch in sorted(given):
        source, file = files[batch]
        stream = streams.setdefault((source, re.sub(r"\d+", "", file)), _Stream(source))
        stream.file, stream.keys = file, stream.keys | given[batch]
        stream.batches.append(batch)
    return list(streams.values())


def _foreign(
    site: Site, circuit: Circuit, streams: list[_Stream]
) -> Iterator[tuple[_Stream, _Stream]]:
    """Gives each stream of another water with one of the circuit's. A probe is in the circuit."""

    def is_named(stream: _Stream) -> bool:
        name = " ".join([stream.source, *stream.file.split("/")[-2:]])
        words = " ".join(re.findall(r"[^\W\d_]+", name.lower()))
        return bool(re.search(MAKEUP, words)) and not site.sources[stream.source].where

    longest = sorted(streams, key=lambda each: -sum(len(s.time) for s in each.salts.values()))
    for stream in (each for each in streams if not each.keys & circuit.probes_by_key.keys()):
        for other in longest[:_MOST_COMPARED]:
            if other is stream or not stream.keys & other.keys:
                continue
            cycles, named = _cycles(stream, other), is_named(stream) and not is_named(other)
            if named if cycles is None else cycles >= (_SAME_WATER if named else _FEWEST_CYCLES):
                yield stream, other
                break


def without_other_waters(
    site: Site, circuit: Circuit, parts: Parts, files: Mapping[int, tuple[str, str]]
) -> tuple[Parts, list[OtherWater]]:
    """`files` holds each batch's source and file. The make-up's own sensor keeps its readings."""
    own = {k: p for k, p in parts.items() if circuit.variables[k].kind != "makeup_conductivity"}
    streams = _streams(circuit, own, files)
    if len(streams) < 2 or all(each.keys & circuit.probes_by_key.keys() for each in streams):
        return parts, []
    for key in (key for key in own if circuit.variables[key].kind in _SALTS):
        if len(sharing := [stream for stream in streams if key in stream.keys]) > 1:
            whole = joined(own[key])
            for stream in sharing:
                rows = np.isin(whole.batch, stream.batches) & (whole.value > 0)
                stream.salts[key] = whole.take(rows).current()
    parts, found = dict(parts), []
    for stream, other in _foreign(site, circuit, streams):
        for key in stream.keys:
            parts[key] = [part.take(~np.isin(part.batch, stream.batches)) for part in parts[key]]
        found.append(OtherWater(stream.source, stream.file, other.file, sorted(stream.keys)))
    return parts, found
