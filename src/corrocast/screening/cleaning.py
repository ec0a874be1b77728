"""A cleaned probe reads high until its film grows back."""

from math import log2

from corrocast.domain.readings import DAY_MS, HOUR_MS
from corrocast.screening.episodes import Period, Subset, ranked

_BLOCK = 6 * HOUR_MS  # The decay is followed by medians over this long, which noise hardly moves.
_LONGEST = 10 * DAY_MS  # A film is back by then, so a rate that is still high is real.
_UNMEASURED = 3 * DAY_MS  # This is a usual recovery, for when too few readings show the decay.
# These are shares of the level before. A smaller excess is no disturbance, or is lost in the noise.
_DISTURBED, _RECOVERED = 0.2, 0.05


def _recovery(series: Subset, start: int, end: int) -> int:
    """The excess decays exponentially, so its half-life tells when it is lost in the noise."""
    time, value, _ = series
    before = value[series.at(start - 3 * DAY_MS) : series.at(start)]
    first, stop = series.at(end), series.at(end + _LONGEST)
    if not len(before) or first == stop or end - start > _LONGEST:
        return _UNMEASURED
    if (level := ranked(before, 0.5)) <= 0:
        return _UNMEASURED
    peak, peaked = 0.0, end
    while first < stop:
        last = min(series.at(time[first] + _BLOCK), stop)
        excess, middle = (
            ranked(value[first:last], 0.5) / level - 1,
            int(time[first] + time[last - 1]) // 2,
        )
        if excess > peak:
            peak, peaked = excess, middle
        if peak < _DISTURBED:
            if middle - end >= _BLOCK:
                return 2 * _BLOCK
        elif excess <= peak / 2:
            half_life = (middle - peaked) / log2(peak / max(excess, peak / 16))
            return min(peaked - end + int(half_life * log2(peak / _RECOVERED)), _LONGEST)
        first = last
    return _LONGEST


def recovering(series: Subset, cleanings: list[Period]) -> list[Period]:
    return [(start, end + _recovery(series, start, end)) for start, end in cleanings]
