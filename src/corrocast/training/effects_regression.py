"""A Bayesian regression of ln(rate) on terms, whose errors may drift from day to day.

Each term has many candidate forms, which differ in lag and in how they bend. Their evidence weighs
them, so that doubt about the form is part of an effect's uncertainty.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.linalg import cho_factor, cho_solve, cholesky_banded, solve_banded

from corrocast.domain.arrays import Floats, Ints
from corrocast.inference.effects import LAGS, OTHER_LAGS

# What no input explains is a drift with one of these memories, in days, and independent scatter
# with one of these shares of the drift's variance.
MEMORIES, SCATTERS = (1.5, 5.0, 15.0, 50.0), (0.003, 0.03, 0.2, 1.5, 10.0)
SEASON_DAYS = 60  # The level may also wander over such spans, as a probe ages or a supply changes.
# These priors are standard deviations, as shares of that of ln(rate) within a material.
LEVEL, SLOPE, THRESHOLD, SEASON = 10.0, 1.0, 0.7, 0.15
BENDS = (0.05, 0.15, 0.5)  # These are shares of the term's own slope, for a bend at every knot.
LEAST_SLOPE = 0.1  # A term with no slope in the middle may still bend.
PASSING = 0.2  # About this share of a slope may act with another lag.
OUTLIER = 2.5  # A miss of more standard deviations counts as no more than that.
FIRST_SLOPE, FIRST_LAG = 0.3, 2  # The first round starts from a fair slope, some hours late.
ROUNDS = 3  # Each round chooses the errors' form, and then that of every term.
LEAST_SPREAD = 1e-3  # No probe is more exact, and a perfect fit must not divide by zero.


@dataclass(frozen=True)
class Design:
    """Holds a term's basis at each of LAGS, as (rows, lags, columns). A study has one lag."""

    basis: Floats
    levels: float = 0  # A material or category has this prior for each level.

    def at(self, lag: int) -> Floats:
        """Adds the columns of the parts that act with other lags."""
        own = self.basis[:, lag]
        if self.basis.shape[1] == 1:
            return own
        return np.hstack([own, self.basis[:, [*map(LAGS.index, OTHER_LAGS)], 0] - own[:, :1]])

    def priors(self, slope: float) -> tuple[Floats, Floats]:
        """Gives each candidate's prior standard deviations, and the log of its prior odds."""
        lags, width = self.basis.shape[1:]
        if self.levels:
            return np.full((1, width), self.levels), np.zeros(1)
        slope = max(abs(slope), LEAST_SLOPE)
        smooth = [np.append(SLOPE, np.full(width - 1, bend * slope)) for bend in BENDS]
        sharp = [
            np.where(np.arange(width) == knot, THRESHOLD, smooth[0]) for knot in range(1, width)
        ]
        passing = np.full(len(OTHER_LAGS) * (lags > 1), PASSING * slope)
        odds = np.log([1 / len(forms) for forms in (smooth, sharp) for _ in forms])
        return np.array([np.append(form, passing) for form in smooth + sharp]), odds


@dataclass(frozen=True)
class Form:
    """A term's likeliest lag and prior, with its weights averaged over all candidates."""

    lag: int
    prior: Floats
    weights: Floats
    covariance: Floats


@dataclass(frozen=True)
class Errors:
    """Makes a series' errors independent, and of one size."""

    keep: Floats  # The drift keeps this share of itself from each row to the next.
    factor: Floats  # This is the banded Cholesky factor of what is left.

    @classmethod
    def of(cls, days: Ints, memory: float, scatter: float) -> "Errors":
        keep = np.append(0, np.exp(-np.diff(days) / memory))
        bands = [1 - keep**2 + scatter * (1 + keep**2), np.append(-scatter * keep[1:], 0)]
        return cls(keep, cholesky_banded(bands, lower=True))

    def whitened(self, columns: Floats) -> Floats:
        flat = columns.reshape(len(columns), -1)
        fresh = flat - self.keep[:, None] * np.roll(flat, 1, axis=0)
        return np.asarray(solve_banded((1, 0), self.factor, fresh)).reshape(columns.shape)


def likeliest_errors(days: Ints, x: Floats, y: Floats) -> tuple[Errors, float]:
    """Also gives the size of the whitened errors. The weights of `x` have a prior of unit size."""
    rows, found = len(y), []
    candidates = [Errors.of(days, *form) for form in product(MEMORIES, SCATTERS)]
    variances = np.geomspace(LEAST_SPREAD, 10, 130)[:, None] ** 2
    for errors in candidates:
        white = errors.whitened(np.column_stack([y, x]))
        gram = white.T @ white
        sizes, axes = np.linalg.eigh(gram[1:, 1:])
        spreads = sizes.clip(0) + variances
        misfit = gram[0, 0] - ((axes.T @ gram[1:, 0]) ** 2 / spreads).sum(axis=1)
        cost = misfit / variances[:, 0] + np.log(spreads / variances).sum(axis=1)
        cost += rows * np.log(variances[:, 0]) + 2 * np.log(errors.factor[0]).sum()
        found.append((cost.min(), float(np.sqrt(variances[cost.argmin(), 0]))))
    best = found.index(min(found))
    return candidates[best], found[best][1]


def ridge(x: Floats, y: Floats) -> Floats:
    """Gives the weights where they and the errors have unit size."""
    return np.asarray(cho_solve(cho_factor(x.T @ x + np.eye(x.shape[1])), x.T @ y))


def background(days: Ints, wanders: bool = True) -> Floats:
    """Gives the columns of the level and of its slow wandering."""
    level = np.full((len(days), 1), LEVEL)
    if not wanders:
        return level
    knots = np.unique(np.append(days // SEASON_DAYS, days // SEASON_DAYS + 1))
    return np.hstack([level, SEASON * (1 - np.abs(days[:, None] / SEASON_DAYS - knots)).clip(0)])


def _averaged(design: Design, slope: float, others: Floats, y: Floats) -> Form:
    """All arrays are whitened. The other terms' weights are integrated out."""
    lags = design.basis.shape[1]
    own = np.column_stack([y, *(design.at(lag) for lag in range(lags))])
    gram = own.T @ own - own.T @ others @ ridge(others, own)
    priors, odds = design.priors(slope)
    width = priors.shape[1]
    blocks = [slice(1 + lag * width, 1 + (lag + 1) * width) for lag in range(lags)]
    moment = np.array([gram[0, block] for block in blocks])[:, None, :, None]
    precision = np.array([gram[block, block] for block in blocks])[:, None]
    precision = precision + np.eye(width) / priors[:, None] ** 2
    covariance = np.linalg.inv(precision)
    mean = (covariance @ moment)[..., 0]
    evidence = ((mean * moment[..., 0]).sum(axis=-1) - np.linalg.slogdet(precision)[1]) / 2
    evidence += odds - np.log(priors).sum(axis=1)
    share = np.exp(evidence - evidence.max())
    share /= share.sum()
    weights = np.einsum("lc,lcw->w", share, mean)
    apart = mean - weights
    spread = covariance + apart[..., None] * apart[..., None, :]
    lag = int(share.sum(axis=1).argmax())
    prior = np.sqrt(share.sum(axis=0) @ priors**2)
    return Form(lag, prior, weights, np.einsum("lc,lcvw->vw", share, spread))


def regress(designs: list[Design], y: Floats, days: Ints, wanders: bool) -> list[Form]:
    """`y` is in the units of the priors."""
    fixed, forms, trust = background(days, wanders), [], np.ones(len(y))
    for design in designs:
        prior, lag = design.priors(FIRST_SLOPE)[0][0], min(FIRST_LAG, design.basis.shape[1] - 1)
        forms.append(Form(lag, prior, np.array([FIRST_SLOPE]), np.empty(0)))
    for _ in range(ROUNDS):
        parts = [d.at(form.lag) * form.prior for d, form in zip(designs, forms, strict=True)]
        errors, size = likeliest_errors(days, x := np.hstack([fixed, *parts]), y)
        white_x, white_y = errors.whitened(x) / size, errors.whitened(y) / size
        misses = white_y - white_x @ ridge(white_x * trust[:, None], white_y * trust)
        trust = np.sqrt(OUTLIER / np.maximum(np.abs(misses), OUTLIER))
        weight = (trust / size)[:, None]
        white = [errors.whitened(part) * weight for part in (*parts, fixed)]
        for place, design in enumerate(designs):
            own = Design(errors.whitened(design.basis) * weight[:, None], design.levels)
            others = np.hstack(white[:place] + white[place + 1 :])
            forms[place] = _averaged(own, forms[place].weights[0], others, white_y * trust)
            white[place] = own.at(forms[place].lag) * forms[place].prior
    return forms
