"""The two things that can explain a high reading: a stop, and a cleaning that the probe gets over.

A record or a tag only says that one of them may have happened. The readings must bear it out.
Arrays have a place for each hour.
"""

import numpy as np

from corrocast.domain.arrays import Floats, Ints, Mask

STILL_SHARE = 0.1  # A meter on a stopped pump shows less than this share of its usual flow.
GRACE_HOURS = 24  # A decay cannot be seen any sooner.
# Nothing unproven explains a reading of about twice the limit for two days. Both figures are set
# short of that, to leave room for noise and for a change within an hour.
PATIENCE_HOURS, PATIENCE_LIMITS = 46, 1.6
_FRESH_METAL_LIMITS = 6  # Bare metal reads ten or fifteen times the usual rate, and no more.
_SLOWEST_HALF_LIFE_HOURS = 60  # A film that grows back halves the excess in a day or two.
_EARLY_HOURS = 6  # A cleaning may be recorded this long after it was done.
_BREAK_HOURS = 12  # This long under the limit ends a run of high readings.
_BEFORE_HOURS = 72  # These show the level to which a cleaned probe should come back.


def flow_states(flows: Floats) -> tuple[Mask, Mask]:
    """Gives the hours in which the meters (columns) show a standstill, and those with a flow."""
    flows = flows[:, np.isfinite(flows).any(axis=0)]
    usual = np.array([np.nanquantile(meter, 0.9) for meter in flows.T])
    flowing = np.asarray((flows > STILL_SHARE * usual).any(axis=1))
    still = np.isfinite(flows).any(axis=1) & ~flowing
    # A pump stops and starts within an hour, so the hours on each side have some flow.
    still = np.convolve(still, np.ones(3))[1:-1] > 0
    return still, flowing & ~still


def _onsets(rate: Floats, limit: float) -> tuple[Ints, Ints]:
    """Gives the hours over the limit, and for each the hour in which its run began."""
    over = np.flatnonzero(rate > limit)
    begins = np.diff(over, prepend=-np.inf) > _BREAK_HOURS
    return over, np.maximum.accumulate(np.where(begins, over, 0))


def _recovers(rate: Floats, onset: int, end: int, limit: float) -> bool:
    since = rate[onset:end]
    since = since[np.isfinite(since)]
    if end - onset <= GRACE_HOURS or len(since) < 2:
        return bool(since.mean() <= _FRESH_METAL_LIMITS * limit)
    if end - onset >= PATIENCE_HOURS and since[-_BREAK_HOURS:].mean() > PATIENCE_LIMITS * limit:
        return False
    before = rate[max(onset - _BEFORE_HOURS, 0) : onset]
    level = np.nanmedian(before) if np.isfinite(before).any() else 0
    early, late = (half.mean() - level for half in np.array_split(since, 2))
    return bool(late <= early * 0.5 ** ((end - onset) / 2 / _SLOWEST_HALF_LIFE_HOURS))


def _explained_days(rate: Floats, claimed: Mask, limit: float) -> list[tuple[slice, int]]:
    """Gives each day with claimed hours over the limit, and when the run of those began.

    A run that was under way well before the claim is left out, since the claim came too late.
    """
    over, onsets = _onsets(rate, limit)
    by_day = dict(zip(over[claimed[over]] // 24, onsets[claimed[over]], strict=True))
    return [
        (slice(24 * day, 24 * day + 24), onset)
        for day, onset in by_day.items()
        if claimed[onset : onset + _EARLY_HOURS + 1].any()
    ]


def by_cleaning(rate: Floats, cleaning: Mask, limit: float) -> Mask:
    """Each day is judged by what had been read when it ended."""
    explained = np.zeros(len(rate), bool)
    for day, onset in _explained_days(rate, cleaning, limit):
        explained[day] = _recovers(rate, onset, day.stop, limit)
    return explained & cleaning


def by_unproven_stop(rate: Floats, stopped: Mask, limit: float) -> Mask:
    """A stop that no meter confirms explains a high reading only for a short while."""
    explained = np.zeros(len(rate), bool)
    for day, onset in _explained_days(rate, stopped, limit):
        explained[day] = day.stop - onset < PATIENCE_HOURS
    return explained & stopped
