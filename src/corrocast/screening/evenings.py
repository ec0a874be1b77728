"""Each past day's window, as a night that had readings only to that day's end would build it.

To screen every day from the first reading would be quadratic. A day is therefore screened from an
excerpt, which holds its last months and the beginnings of the episodes that still bear on it.
"""

from collections.abc import Iterator
from datetime import date, timedelta
from zoneinfo import ZoneInfo

import numpy as np

from corrocast.config.circuit import Circuit
from corrocast.domain.history import WINDOW_DAYS, History
from corrocast.domain.readings import DAY_MS, EVER, Flags, Readings
from corrocast.screening.averages import average
from corrocast.screening.clock import end_of, instant
from corrocast.screening.episodes import Episode, Period
from corrocast.screening.features import flags_of
from corrocast.screening.flatline import resting_levels
from corrocast.screening.rules import SensorRules, circuit_rules

# No rule looks further than these from a reading, except through an episode or a state that holds.
_LOOK_BACK, _LOOK_AHEAD = 75 * DAY_MS, 40 * DAY_MS


def _needed(episodes: list[Episode], end: int) -> list[Period]:
    """Gives the periods from which the rules find again the episodes that bear on a day."""
    recent, rests = end - _LOOK_AHEAD - _LOOK_BACK, resting_levels(episodes)
    spans = [(recent, end)]
    for episode in episodes:
        # Without its beginning, the end of a change of unit would pass for another change.
        lasting = episode.cause == "unit" or episode.level in rests
        if episode.start < end - _LOOK_AHEAD and (lasting or episode.end > recent):
            spans.append((episode.start - _LOOK_BACK, episode.start + _LOOK_AHEAD))
            if episode.end < end:
                spans.append((episode.end - _LOOK_AHEAD, min(episode.end + _LOOK_AHEAD, end)))
    return spans


def _excerpt(readings: Readings, spans: list[Period]) -> Readings:
    """Each span is led by the reading before it, which may be a state that still holds."""
    parts, taken = [], 0
    for first, stop in sorted(readings.time.searchsorted(spans).tolist()):
        parts.append(np.arange(max(first - 1, taken), stop))
        taken = max(taken, stop)
    return readings.take(np.concatenate(parts))


def _old_episodes(sensors: dict[str, SensorRules], start: int, end: int) -> set[tuple[str, int]]:
    """Gives those that reach into a window, and began too early for later readings to matter."""
    return {
        (key, episode.start)
        for key, sensor in sensors.items()
        for episode in sensor.episodes
        if episode.start < end - _LOOK_AHEAD and episode.end > start
    }


def evenings(
    circuit: Circuit,
    zone: ZoneInfo,
    readings: dict[str, Readings],
    days: list[date],
    now: int = EVER,
) -> Iterator[tuple[History, dict[str, Readings], dict[str, Flags]]]:
    """Gives each day's window, with the readings of its days and their flags as of then."""
    whole = circuit_rules(circuit, zone, readings, now)
    for day in days:
        first = day - timedelta(WINDOW_DAYS - 1)
        start, end = instant(first, zone), end_of(day, zone)
        spans = {key: _needed(sensor.episodes, end) for key, sensor in whole.items()}
        for_states = [span for some in spans.values() for span in some]
        excerpts = {
            key: _excerpt(sensor.readings, for_states if sensor.is_state else spans[key])
            for key, sensor in whole.items()
        }
        sensors = circuit_rules(circuit, zone, excerpts, now)
        if _old_episodes(sensors, start, end) != _old_episodes(whole, start, end):
            # The excerpt has misled a rule, which is rare enough to afford the whole past.
            so_far = {key: every.between(-EVER, end) for key, every in readings.items()}
            sensors = circuit_rules(circuit, zone, so_far, now)
        flags = flags_of(sensors)
        own = {key: slice(sensor.time.searchsorted(start), None) for key, sensor in sensors.items()}
        yield (
            average(sensors, flags, first, WINDOW_DAYS),
            {key: sensors[key].readings.take(part) for key, part in own.items()},
            {key: flags[key][part] for key, part in own.items()},
        )
