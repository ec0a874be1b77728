"""Prepares a circuit's days, or a study's rows, for the effects model."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corrocast.config.spec import ProblemSpec
from corrocast.datasets.cases import spread_out
from corrocast.datasets.preprocessor import log_rate, rate_floor
from corrocast.datasets.problem import MOST_DAYS
from corrocast.domain.arrays import Floats, Ints
from corrocast.domain.history import RATE, WINDOW_DAYS, History
from corrocast.domain.specimens import Specimens
from corrocast.inference.effects import (
    STEPS_A_DAY,
    by_day,
    lagged,
)
from corrocast.inference.input_steps import steps_of
from corrocast.training.input_groups import (
    Column,
)

MOST_ROWS = 2000  # This bounds the time of a study's fit.
GROUPS_APART = 1000  # No drift lasts so many days, so a study's groups share no errors.
SAMPLED_SHARE = 0.5  # An input that gets a new value on fewer of its days comes from a lab.
RESTING_SHARE = 0.2  # One that is so often at its lowest is switched off at times instead.


@dataclass(frozen=True)
class Observations:
    """A circuit has a row for each day, and a study one for each distinct condition."""

    columns: list[Column]
    # Each input has a value here for every step of a circuit, or for every row of a study.
    filled: dict[str, NDArray[Any]]
    log_rates: Floats  # The terms add up to the mean of a day's logs. It is NaN in gaps.
    log_means: Floats  # The product reports the mean of a day's rates.
    in_time: bool
    # Rows share their errors by how near these are. They are a circuit's days, or a study's groups.
    moments: Ints

    @property
    def labelled(self) -> Ints:
        return np.flatnonzero(np.isfinite(self.log_rates))

    def design(self, basis: Floats, lags: tuple[float, ...]) -> Floats:
        if not self.in_time:
            return basis[:, None]
        return np.stack([by_day(lagged(basis, days))[self.labelled] for days in lags], axis=1)


def _bridged(values: Floats) -> Floats:
    """Training knows the value after a gap, so it draws a line to it."""
    known = np.flatnonzero(np.isfinite(values))
    return np.interp(np.arange(len(values)), known, values[known]) if len(known) else values


def _of_circuit(spec: ProblemSpec, history: History) -> Observations:
    labelled = np.flatnonzero(np.isfinite(history.column(RATE)))[-MOST_DAYS:]
    days = history.days
    history = history.between(days[max(labelled[0] - WINDOW_DAYS, 0)], days[labelled[-1]])
    columns, filled = [], {}
    for key, variable in spec.inputs.items():
        steps, daily = steps_of(history, key), history.column(key)
        closing = steps[STEPS_A_DAY - 1 :: STEPS_A_DAY]
        known = np.flatnonzero(np.isfinite(closing))
        new = known[~np.isclose(closing[known], np.append(np.nan, closing[known][:-1]), 1e-9, 0)]
        sampled = len(new) > 1 and len(new) < SAMPLED_SHARE * int(np.ptp(known))
        if sampled and len(new) < len(known):
            resting = np.mean(closing[known] == closing[known].min()) > RESTING_SHARE
            sampled = not (resting or variable.nature.state)
        if sampled:
            daily, steps = np.full(len(daily), np.nan), np.full(len(steps), np.nan)
            daily[new] = steps[new * STEPS_A_DAY + STEPS_A_DAY // 2] = closing[new]
        columns.append(Column(key, variable, daily, sampled))
        filled[key] = _bridged(steps)
    rates = history.column(RATE)
    floor = rate_floor(rates)
    watched = history.select(spec.input_units).has_values & np.isfinite(rates)
    logs = np.where(watched, by_day(log_rate(steps_of(history, RATE), floor)), np.nan)
    return Observations(columns, filled, logs, log_rate(rates, floor), True, np.arange(len(logs)))


def _of_study(spec: ProblemSpec, specimens: Specimens) -> Observations:
    """Replicates share their errors, so each condition counts once."""
    usable = np.flatnonzero(np.isfinite(specimens.rate) & (specimens.rate >= 0))
    factors = {key: specimens.factors[key][usable] for key in spec.inputs}
    conditions = [str(cells) for cells in zip(*factors.values(), strict=True)]
    _, first, place = np.unique(conditions, return_index=True, return_inverse=True)
    logs = log_rate(specimens.rate[usable], rate_floor(specimens.rate[usable]))
    groups = np.unique(specimens.group[usable][first].astype(str), return_inverse=True)[1]
    kept = np.argsort(groups, kind="stable")[spread_out(len(first), MOST_ROWS)]
    logs = (np.bincount(place, logs) / np.bincount(place))[kept]
    filled, columns = {key: cells[first[kept]] for key, cells in factors.items()}, []
    for key, variable in spec.inputs.items():
        if not variable.nature.text:
            columns.append(Column(key, variable, values := filled[key].astype(float)))
            if (known := np.isfinite(values)).any():
                filled[key] = np.where(known, values, np.median(values[known]))
    return Observations(columns, filled, logs, logs, False, GROUPS_APART * groups[kept])


def observations(spec: ProblemSpec, source: History | Specimens) -> Observations:
    return _of_study(spec, source) if isinstance(source, Specimens) else _of_circuit(spec, source)
