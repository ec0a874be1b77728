"""Turns a well's logs into surveys, at the places that could govern its life."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from itertools import combinations

import numpy as np

from corrocast.config.measures import measure, unit_of
from corrocast.config.places import ONE_PLACE_METRES
from corrocast.config.survey import Survey
from corrocast.config.well_keys import WellKeys
from corrocast.domain.arrays import Floats, Mask
from corrocast.domain.logs import DEPTH, MEAN, PEAK, READING, STRETCH_METRES, AlignedLog, Log
from corrocast.domain.units import convert
from corrocast.physics.wall import YEAR
from corrocast.sources.wells.alignment import MATCH_METRES, align
from corrocast.sources.wells.collars import with_collar_wear

ZONES = 10  # The conditions change little within each, so its worst places speak for it.
YEARS_AHEAD = (0, 3, 30)  # A zone's worst place now may not be the worst after so many years.
# A log whose usual bore or wall is under this share of the new one is of another pipe.
LEAST_SHARE = {"bore": 0.75, "wall": 0.25}
# A pup joint, a valve or the run below the tubing is shorter than this, and a section is longer.
SECTION_METRES = 100
# No pipe of the given size reads better than new by this share of its wall. The mill's tolerance
# is half of it in a wall, and all of it in a bore.
OTHER_SIZE = 0.25
THINNEST_MM = 0.01  # This is the least wall that a survey may have.


class _Pipe:
    """Holds a new pipe's readings, and those that no pipe of its size could give."""

    def __init__(self, keys: WellKeys, log: Log) -> None:
        wall = measure(str(keys.wall), "mm")
        self.leeway = OTHER_SIZE * wall
        if log.method == "wall":
            self.new, self.best, self.worst = -wall, -2 * wall + THINNEST_MM, -THINNEST_MM
            self.usual = self.best, -LEAST_SHARE["wall"] * wall
            return
        if not (keys.bore or keys.od):
            raise ValueError(f"{log.file}: a log of the bore needs bore or od")
        self.new = measure(keys.bore, "mm") if keys.bore else measure(str(keys.od), "mm") - 2 * wall
        outside = measure(keys.od, "mm") if keys.od else self.new + 2 * wall
        self.best, self.worst = 1.0, outside - THINNEST_MM
        self.usual = LEAST_SHARE["bore"] * self.new, self.worst


def _span(log: Log, top: float, bottom: float) -> str:
    ends = " to ".join(f"{convert(at, 'm', log.depth_unit):.0f}" for at in (top, bottom))
    return f"{ends} {log.depth_unit}"


def _within_pipe(log: Log, pipe: _Pipe) -> Log:
    """A caliper that runs out of the tubing opens to the casing, which is no loss of the tubing."""
    depths = log.stretches[:, DEPTH]
    inside = np.flatnonzero(log.stretches[:, READING] < pipe.worst)
    if log.method == "wall" or len(inside) == inside[-1] - inside[0] + 1 == len(depths):
        return log
    top, bottom = depths[inside[[0, -1]]] // STRETCH_METRES * STRETCH_METRES + (0, STRETCH_METRES)
    if (kept := log.between(top, bottom - 1e-6)).stretches.shape == log.stretches.shape:
        return log
    remark = (
        f"Only {_span(log, top, bottom)} counts. Beyond, the bore is wider than the pipe, so the "
        "tool had left it, its size changes, or it has parted."
    )
    if (len(depths) - len(kept.stretches)) * STRETCH_METRES > SECTION_METRES:
        return replace(kept, doubts=[*log.doubts, remark])
    return replace(kept, remarks=[*log.remarks, remark])


def _of_one_size(log: Log, pipe: _Pipe) -> Log:
    """Where a section reads far better than new, its general loss cannot be seen."""
    other = log.stretches[log.stretches[:, READING] < pipe.new - pipe.leeway]
    if len(other) * STRETCH_METRES <= min(SECTION_METRES, len(log.stretches) * STRETCH_METRES / 2):
        return log
    doubt = (
        f"Within {_span(log, *other[[0, -1], DEPTH])}, the {log.method} is about "
        f"{abs(np.median(other[:, READING])):.4g} mm, and the new pipe's is {abs(pipe.new):.4g} "
        "mm. Scale or another size of pipe hides the general loss there."
    )
    return replace(log, doubts=[*log.doubts, doubt])


def fitted(keys: WellKeys, logs: list[Log]) -> tuple[list[AlignedLog], list[str]]:
    """Gives the logs of this pipe, aligned and in order of date, and why any others are not."""
    own, misfits = [], []
    for log in sorted(logs, key=lambda log: (log.day, log.readings)):
        pipe, usual = _Pipe(keys, log), float(np.median(log.stretches[:, READING]))
        if pipe.usual[0] <= usual < pipe.usual[1]:
            own.append((_of_one_size(_within_pipe(log, pipe), pipe), pipe.new))
        else:
            misfits.append(
                f"{log.file} is set aside: its usual {log.method} is {abs(usual):.4g} mm, and the "
                f"new pipe's is {abs(pipe.new):.4g} mm."
            )
    aligned = [align(log, new, own[-1][0]) for log, new in own]
    return with_collar_wear(aligned, keys.installed), misfits


def _reach(logs: list[AlignedLog]) -> float:
    return MATCH_METRES if all(each.matched for each in logs) else ONE_PLACE_METRES / 2


def _worst_near(rows: Floats, near: Mask) -> Floats:
    """Gives the worst of the rows that are near each place, or NaN."""
    if not len(rows):
        return np.full((len(near), 4), np.nan)
    worst = np.where(near, rows[:, READING], -np.inf).argmax(axis=1)
    return np.where(np.any(near, axis=1, keepdims=True), rows[worst], np.nan)


def _pits_at(each: AlignedLog, depths: Floats, reach: float) -> Floats:
    pits = each.log.pits
    return _worst_near(pits, np.abs(each.own(depths)[:, None] - pits[:, DEPTH]) <= reach)


def _levels_at(each: AlignedLog, depths: Floats, reach: float) -> Floats:
    stretches = np.vstack([each.log.stretches, np.full(4, np.nan)])
    numbers = stretches[:, DEPTH] // STRETCH_METRES
    sides = []
    for side in (-reach, reach):
        wanted = (each.own(depths) + side) // STRETCH_METRES
        found = np.searchsorted(numbers[:-1], wanted)
        sides.append(stretches[np.where(numbers[found] == wanted, found, -1)])
    above, below = sides
    lower = np.isnan(above[:, READING]) | (below[:, READING] > above[:, READING])
    rows = np.where(lower[:, None], below, above)
    rows[:, PEAK] = np.fmax(above[:, PEAK], below[:, PEAK])
    return rows


def _pit_depths(logs: list[AlignedLog], reach: float) -> Floats:
    """Each pit keeps the depth at which the latest log to see it has its bottom."""
    known = np.empty(0)
    for each in reversed(logs):
        depths = each.aligned(each.log.pits[:, DEPTH])
        deepest = _pits_at(each, depths, reach)[:, READING] <= each.log.pits[:, READING]
        seen = (np.abs(depths[:, None] - known) <= reach).any(axis=1)
        known = np.concatenate([known, depths[deepest & ~seen]])
    return known


def _telling(logs: list[AlignedLog], depths: Floats, rows: Floats, pits: int) -> set[int]:
    """Chooses places from `rows`, which are by log and place. The first places are the pits."""
    general, loss = np.stack(
        [each.log.losses(own, each.new) for each, own in zip(logs, rows, strict=True)], axis=1
    )
    news = np.array([each.new for each in logs])[:, None]
    growth, days = np.zeros(len(depths)), [(each.log.day or date.min).toordinal() for each in logs]
    for earlier, later in combinations(range(len(logs)), 2):
        if apart := days[later] - days[earlier]:
            growth = np.fmax(growth, (loss[later] - loss[earlier]) / apart * YEAR)
    scores = [np.fmax.reduce(loss) + ahead * growth for ahead in YEARS_AHEAD]
    scores.append(np.fmax.reduce(rows[..., PEAK] - news))
    zones = np.minimum((depths - depths.min()) / (np.ptp(depths) or 1) * ZONES, ZONES - 1) // 1
    chosen = {pits + int(np.nanargmax(np.fmax.reduce(general)[pits:]))}
    for zone in np.unique(zones):
        chosen |= {int(np.nanargmax(np.where(zones == zone, each, np.nan))) for each in scores}
    return chosen


def _survey(keys: WellKeys, log: Log, depth: str, row: Floats, pit: bool) -> Survey:
    pipe = _Pipe(keys, log)
    reading, mean = np.clip(row[[READING, MEAN]], pipe.best, pipe.worst).tolist()
    sizes = {log.method: f"{abs(reading):.4f} mm", f"mean_{log.method}": f"{abs(mean):.4f} mm"}
    scatter = max(row[PEAK] - reading, 0)
    given = {"date": log.day, "depth": depth, "pit": pit, "scatter": scatter, "origin": log.file}
    return Survey.model_validate(given | sizes)


def logged_surveys(keys: WellKeys, logs: list[AlignedLog]) -> Iterator[Survey]:
    """Each log is read at the chosen places, and at the depths of the conditions."""
    described = list(dict.fromkeys(row.depth for row in keys.conditions if row.depth))
    written = [*described, *(row.depth for row in keys.surveys if row.depth)]
    unit = unit_of(written[0]) if written else logs[-1].log.depth_unit
    reach = _reach(logs)
    # Pits in logs that could not be aligned are the same within the usual disagreement on depth.
    pit_reach = reach if reach == MATCH_METRES else ONE_PLACE_METRES
    pits = _pit_depths(logs, pit_reach)
    found = np.concatenate([pits, *(each.aligned(each.log.stretches[:, DEPTH]) for each in logs)])
    depths = np.concatenate([found, [measure(text, "m") for text in described]])
    rows = np.array([_levels_at(each, depths, reach) for each in logs])
    pitted = np.zeros(rows.shape[:2], bool)
    for place, each in enumerate(logs):
        own = _pits_at(each, pits, pit_reach)
        pitted[place, : len(pits)] = seen = np.isfinite(own[:, READING])
        rows[place, : len(pits)][seen] = own[seen]
    chosen = _telling(logs, found, rows[:, : len(found)], len(pits))
    texts = {at: f"{round(convert(float(found[at]), 'm', unit), 3):.10g} {unit}" for at in chosen}
    texts |= dict(enumerate(described, len(found)))
    for at, text in sorted(texts.items()):
        for place, each in enumerate(logs):
            if np.isfinite(rows[place, at, READING]):
                yield _survey(keys, each.log, text, rows[place, at], bool(pitted[place, at]))
