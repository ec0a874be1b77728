"""Holds a study's champion against the coupons of each material and category that it was given.

A leaderboard ranks by the mean error, in which one level hardly counts. Draws of the rows, limits
on a tree's size and shrinkage can all lose a level, and the winner may be a model that did.
"""

import numpy as np

from corrocast.config.spec import ProblemSpec
from corrocast.datasets.cases import Labelled
from corrocast.datasets.level_effects import rows_by_level
from corrocast.datasets.preprocessor import log_rate
from corrocast.domain.arrays import Floats, Ints
from corrocast.records.card import Record

# A level is missed when its coupons differ from the fit by this factor and beyond their scatter.
MISSED_BY, STANDARD_ERRORS = 1.5, 4
ONE_SIDED = 0.75  # of its coupons at least; a median between two clusters may fall in either
MAD_TO_SD = 1.4826
FEWEST_COUPONS = 3  # that say something of a level's own spread
SPREAD_ALLOWED = 2  # times that of the coupons, since a few of them understate it


class LevelCheck(Record):
    """In ln(rate)."""

    shift: float = 0  # from the model's answers to the level's coupons, if it misses them
    # Bounds on the distance from the typical value to the expected one. The calibration pools all
    # levels, so one alloy's errors would otherwise move another's mean.
    least_lift: float = 0
    most_lift: float | None = None


LevelChecks = dict[str, dict[str, LevelCheck]]  # by key and level


def _shifts(misses: Floats, levels: dict[str, Ints]) -> dict[str, float]:
    middles = {level: float(np.median(misses[rows])) for level, rows in levels.items()}
    within = [misses[rows] - middles[level] for level, rows in levels.items() if len(rows) > 1]
    scatter = MAD_TO_SD * np.median(np.abs(np.concatenate(within) if within else misses))
    shifts = {}
    for level, middle in middles.items():
        own = misses[levels[level]]
        noise = STANDARD_ERRORS * scatter / len(own) ** 0.5
        if abs(middle) > max(np.log(MISSED_BY), noise) and np.mean(own * middle > 0) >= ONE_SIDED:
            shifts[level] = middle
    return shifts


def check_levels(spec: ProblemSpec, train: Labelled, fitted: Floats, floor: float) -> LevelChecks:
    """`fitted` is the champion's ln(rate) for the rows that it was trained on."""
    truth, fitted = log_rate(train.measured[:, 0], floor), np.maximum(fitted[:, 0], np.log(floor))
    texts = [key for key, factor in spec.inputs.items() if factor.nature.text]
    levels = {key: rows_by_level(train.cases.column(key)) for key in texts}
    shifts = {}
    for key in texts:
        shifts[key] = _shifts(truth - fitted, levels[key])
        for level, shift in shifts[key].items():
            fitted[levels[key][level]] += shift

    checks: LevelChecks = {key: {} for key in texts}
    for key in texts:
        material = spec.inputs[key].kind == "material"
        for level, rows in levels[key].items():
            mean = np.log(np.exp(truth[rows]).mean())
            short = max(float(mean - np.log(np.exp(fitted[rows]).mean())), 0)
            # What a model cannot explain is no more than the coupons' whole spread.
            most = short + SPREAD_ALLOWED * float(mean - truth[rows].mean())
            checks[key][level] = LevelCheck(
                shift=shifts[key].get(level, 0),
                least_lift=short if material else 0,
                most_lift=most if material or len(rows) >= FEWEST_COUPONS else None,
            )
    return checks
