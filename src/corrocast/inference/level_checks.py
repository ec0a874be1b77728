"""Holds a study's champion against the coupons of each material and category that it was given.

A leaderboard ranks by the mean error, in which one level hardly counts. Draws of the rows, limits
on a tree's size and shrinkage can all lose a level, and the winner may be a model that did.
"""

import numpy as np

from corrocast.config.spec import ProblemSpec
from corrocast.datasets.cases import Dataset, StudyCases
from corrocast.datasets.level_effects import rows_by_level
from corrocast.datasets.preprocessor import log_rate
from corrocast.domain.arrays import Floats, Ints
from corrocast.records.card import Record

# A level is missed when its coupons differ from the fit by this factor and beyond their scatter.
MISSED_BY, STANDARD_ERRORS = 1.5, 4
ONE_SIDED = 0.75  # This share must agree, since a median between two clusters may fall in either.
MAD_TO_SD = 1.4826
FEWEST_COUPONS = 3  # Fewer say nothing of a level's own spread.
SPREAD_ALLOWED = 2  # A few coupons may understate their spread by this factor.


class LevelCheck(Record):
    """All three figures are in ln(rate)."""

    shift: float = 0  # This moves the model's answers to the level's coupons, if it misses them.
    # These bound the distance from the typical value to the expected one. The calibration pools all
    # levels, so one alloy's errors would otherwise move another's mean.
    least_lift: float = 0
    most_lift: float | None = None


LevelChecks = dict[str, dict[str, LevelCheck]]  # They are kept by key and level.
UNCHECKED = LevelCheck.model_construct()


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


def check_levels(spec: ProblemSpec, train: Dataset, fitted: Floats, floor: float) -> LevelChecks:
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


def apply_level_checks(
    checks: LevelChecks, cases: StudyCases, predicted: Floats, lift: Floats
) -> tuple[Floats, Floats]:
    """Shifts each row's ln(rate) and bounds its lift, by its material and categories."""
    shift, least = np.zeros((2, len(cases), 1))
    for key, levels in checks.items():
        own = [levels.get(level, UNCHECKED) for level in cases.factors[key].tolist()]
        rows = np.array([(c.shift, c.least_lift, c.most_lift) for c in own], float).reshape(-1, 3)
        shift, least = shift + rows[:, :1], np.maximum(least, rows[:, 1:2])
        lift = np.fmin(lift, rows[:, 2:])
    return predicted + shift, np.maximum(lift, least)
