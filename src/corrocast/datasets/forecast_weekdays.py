"""A working week shows in a rate or a sensor as a profile by weekday, kept as far as it is sure."""

import numpy as np

from corrocast.config.spec import HORIZON_DAYS
from corrocast.datasets.cases import WEEK
from corrocast.datasets.lags import medians
from corrocast.domain.arrays import Floats, Ints
from corrocast.domain.history import WINDOW_DAYS

HALF_LIFE_DAYS = 120  # Schedules change, so older weeks count for less.
LEAST_WEEKS = 3  # With fewer, one upset would pass for a habit.
WILD = 2  # A day counts up to so many mean deviations from its weekday's median.
# The profile must vary this many times as much as chance would make it. Neighbouring days are
# alike, so chance does more than their count suggests.
CHANCE = 2.0


def weekday_profile(weeks: Floats, last_day: Ints) -> Floats:
    """Gives each weekday's departure from the week's mean.

    `weeks` has the shape (cases, days), and each row ends on its `last_day`.
    """
    middle = WEEK // 2
    measured = np.isfinite(weeks[:, middle - WEEK])
    weeks, day = weeks[measured, -WEEK:], last_day[measured] - middle
    departure, weekday = weeks[:, middle] - np.nanmean(weeks, axis=1), day % WEEK
    seen = np.bincount(weekday, minlength=WEEK) >= LEAST_WEEKS
    if seen.sum() < 2:
        return np.zeros(WEEK)
    departure, day = departure[seen[weekday]], day[seen[weekday]]
    among = day % WEEK == np.flatnonzero(seen)[:, None]
    typical = medians(np.where(among, departure, np.nan)) @ among
    most = WILD * np.abs(departure - typical).mean()
    departure = np.clip(departure, typical - most, typical + most)
    # The floor keeps a weekday's weights from vanishing after a gap of many years.
    weights = among * np.maximum(0.5 ** ((day.max() - day) / HALF_LIFE_DAYS), 1e-9)
    weights /= weights.sum(axis=1, keepdims=True)
    means = weights @ departure
    noise = (weights @ (departure - means @ among) ** 2).mean() / (1 - len(means) / len(day))
    by_chance = CHANCE * noise * (weights**2).sum(axis=1).mean()
    profile, spread = np.zeros(WEEK), means.var(ddof=1)
    if spread > by_chance:
        profile[seen] = (means - means.mean()) * (1 - by_chance / spread)
    return profile


def by_weekday(profile: Floats, last_day: Ints) -> tuple[Floats, Floats]:
    """Lays a profile over the windows that end on those days, and over the weeks after them."""
    days = last_day[:, None] + np.arange(1 - WINDOW_DAYS, HORIZON_DAYS + 1)
    laid = profile[days % WEEK]
    return laid[:, :WINDOW_DAYS], laid[:, WINDOW_DAYS:]
