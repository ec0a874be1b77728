"""Chooses the tests that most reduce a study's uncertainty where it matters.

A Gaussian process gives the uncertainty of ln(rate). How far a test reduces it does not depend on
the test's result, so several can be chosen in a row.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from corrocast.config.spec import ProblemSpec
from corrocast.datasets.cases import Dataset, StudyCases
from corrocast.datasets.lab_preprocessors import Physical
from corrocast.datasets.preprocessor import rate_floor
from corrocast.domain.arrays import Floats
from corrocast.domain.specimens import Factors
from corrocast.models.forms.bayesian import JITTER, USUAL, Kernel, tuned_kernel
from corrocast.models.forms.radial import matern, squared_distances

MOST_ROWS = 3000  # A larger study is sampled, since the cost grows with the cube of its rows.
# Few rows can make a factor look idle, and no test would then ever try it. The kernel that is
# usual before any data therefore counts as this many rows.
USUAL_ROWS = 30
DISTINCT = 0.25  # Two tests differ by this many standard deviations in some factor, or are one.


def joined(*parts: Factors) -> Factors:
    return {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}


@dataclass(frozen=True)
class Choice:
    candidate: int
    variances: Floats  # These are the targets' variances of ln(rate) once the test has been run.


class Design:
    """`asked` holds every condition that may be a test or a target, so that all are encoded."""

    def __init__(self, spec: ProblemSpec, tested: Dataset, asked: Factors) -> None:
        assert isinstance(tested.cases, StudyCases)
        every = StudyCases(joined(tested.cases.factors, asked))
        rates = np.resize(tested.measured, (len(every), 1))  # The columns do not depend on these.
        encoder = Physical.fit(spec, Dataset(every, rates, np.arange(len(every))))
        update = {"offsets": {}, "floor": rate_floor(tested.measured)}
        self._encoder = encoder.model_copy(update=update)
        data = self._encoder.training_data(spec, tested).at_most(MOST_ROWS)
        self._level, self._spread = float(data.y.mean()), float(data.y.std()) or 1.0
        self._kernel = _hedged(tuned_kernel(data, curved=True), len(np.unique(data.group)))
        self._x = data.x.astype(float)
        covariance = self._prior(self._x, self._x)
        covariance += self._kernel.influence * (data.group[:, None] == data.group)
        covariance.flat[:: len(self._x) + 1] += self._kernel.noise + JITTER * covariance.trace()
        self._factor = cholesky(covariance, lower=True)
        self._pull = self._whitened((data.y - self._level) / self._spread)

    def _prior(self, one: Floats, other: Floats) -> Floats:
        kernel, stretch = self._kernel, np.sqrt(self._kernel.stretch)
        curve = matern(squared_distances(one * stretch, other * stretch))
        return np.asarray(1 + (one * kernel.slopes) @ other.T + kernel.curve * curve)

    def _whitened(self, columns: Floats) -> Floats:
        return np.asarray(solve_triangular(self._factor, columns, lower=True))

    def _posterior(self, conditions: Factors) -> tuple[Floats, Floats, Floats]:
        """Gives the columns, what the tests explain of each row, and the variance that is left."""
        x = self._encoder.encode(StudyCases(conditions))
        known = self._whitened(self._prior(self._x, x))
        prior = 1 + x**2 @ self._kernel.slopes + self._kernel.curve
        return x, known, np.maximum(prior - (known**2).sum(axis=0), 0)

    def predict(self, conditions: Factors) -> tuple[Floats, Floats]:
        """Gives the mean and the variance of ln(rate), without a coupon's own scatter."""
        _, known, variance = self._posterior(conditions)
        return self._level + self._spread * (self._pull.T @ known)[0], variance * self._spread**2

    def choose(self, candidates: Factors, targets: Factors, weights: Floats) -> Iterator[Choice]:
        """Gives distinct tests, each the best after those before it, until none is left."""
        (x, known, own), (aims, known_aims, left) = map(self._posterior, (candidates, targets))
        shared = self._prior(x, aims) - known.T @ known_aims
        scatter, free = self._kernel.influence + self._kernel.noise, np.ones(len(x), bool)
        while free.any():
            gains = shared**2 @ weights / (own + scatter)
            best = int(np.where(free, gains, -1).argmax())
            scale = np.sqrt(own[best] + scatter)
            learnt = (self._prior(x, x[[best]])[:, 0] - known.T @ known[:, best]) / scale
            learnt_aims = shared[best] / scale
            known, shared = np.vstack([known, learnt]), shared - np.outer(learnt, learnt_aims)
            own, left = np.maximum(own - learnt**2, 0), np.maximum(left - learnt_aims**2, 0)
            free &= np.abs(x - x[best]).max(axis=1) > DISTINCT
            yield Choice(best, left * self._spread**2)


def _hedged(kernel: Kernel, conditions: int) -> Kernel:
    doubt, columns = USUAL_ROWS / (USUAL_ROWS + conditions), len(kernel.slopes)
    usual = {"slopes": 0.5 / columns, "stretch": 1 / columns, "curve": np.exp(USUAL[0])}
    mixed = {key: (1 - doubt) * getattr(kernel, key) + doubt * usual[key] for key in usual}
    return replace(kernel, **mixed)
