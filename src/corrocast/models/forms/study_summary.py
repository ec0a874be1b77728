"""A large study's rows are summarised through a draw of them, which are the centres.

This is the fully independent training conditional. What the centres cannot say of a row counts as
that row's noise. The cost grows in step with the rows, and an answer costs no more for them.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular
from scipy.sparse import csr_array

from corrocast.domain.arrays import Floats, Ints
from corrocast.models.forms.study_kernel import JITTER, StudyKernel

ROWS_AT_ONCE = 100  # The separations of so many rows from the centres stay in the cache.


class Fit(NamedTuple):
    heights: Floats  # Each centre has one.
    pull: Floats  # This is the inverse of the rows' covariance, times their values.
    scaled: Floats  # This is the inverse of their noise's covariance, times their columns.
    factor: Floats  # This is the Cholesky factor of the columns' posterior precision.
    own: Floats  # This is the diagonal of the inverse of their noise's covariance.

    @property
    def precision(self) -> Floats:
        """Gives the diagonal of the inverse of the rows' covariance."""
        told = solve_triangular(self.factor, self.scaled.T, lower=True, check_finite=False)
        return np.asarray(self.own - np.einsum("ij,ij->j", told, told))


class Summary:
    def __init__(self, kernel: StudyKernel, centres: Floats, x: Floats, batch: Ints) -> None:
        def with_centres(rows: Floats) -> Floats:
            parts = np.split(rows, range(ROWS_AT_ONCE, len(rows), ROWS_AT_ONCE))
            curved = np.vstack([sum(kernel.terms(part, centres)[:3]) for part in parts])
            return np.asarray(curved + (rows * kernel.slopes) @ centres.T + 1)

        among = with_centres(centres)
        jitter = JITTER * among.diagonal().mean()
        self._basis = cholesky(among + jitter * np.eye(len(centres)), lower=True)
        # A ridge regression on these columns gives the posterior mean.
        self._columns = solve_triangular(self._basis, with_centres(x).T, lower=True).T
        whole = 1 + x**2 @ kernel.slopes + kernel.bends[: kernel.numbers].sum()
        whole += kernel.smooth + kernel.rough
        left = np.maximum(whole - (self._columns**2).sum(axis=1), 0)
        self._noise, self._influence = kernel.noise + left + jitter, kernel.influence
        self._batch = np.unique(batch, return_inverse=True)[1]

    def fit(self, y: Floats, doubt: Floats) -> Fit:
        batch, weight = self._batch, 1 / (self._noise + doubt)
        # A batch's shared influence is taken out by the Sherman-Morrison formula.
        sums = csr_array((weight, (batch, np.arange(len(batch)))))
        shared = 1 / (1 / self._influence + np.bincount(batch, weight))

        def unmixed(values: Floats) -> Floats:
            return np.asarray(weight * (values.T - (shared * (sums @ values).T)[..., batch])).T

        scaled = unmixed(self._columns)
        gram = self._columns.T @ scaled
        factor = cholesky(gram + np.eye(len(gram)), lower=True, check_finite=False)
        slopes = cho_solve((factor, True), y @ scaled)
        heights = solve_triangular(self._basis.T, slopes)
        pull = unmixed(y - self._columns @ slopes)
        return Fit(heights, pull, scaled, factor, weight - weight**2 * shared[batch])
