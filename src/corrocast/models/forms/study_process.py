"""A study's Gaussian process doubts the rows that the others contradict, and learns its scale."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from corrocast.domain.arrays import Floats, Ints
from corrocast.models.estimator import Fitted, Inputs, TrainingData
from corrocast.models.forms.affine import Affine
from corrocast.models.forms.power_scale import PowerScale
from corrocast.models.forms.radial import draw_matern, draw_squares
from corrocast.models.forms.study_kernel import Evidence, StudyKernel
from corrocast.models.forms.study_summary import Summary
from corrocast.models.graph import INPUT, Graph

TUNING_ROWS, MOST_ROWS = 400, 1000  # A step of tuning, and a fit, cost the cube of their rows.
SUMMARISED_ROWS = 5000  # Past `MOST_ROWS`, so many rows still set the heights of those centres.
TUNING_STEPS = (10, 15)  # The rows are judged before, between and after these runs.
JUDGINGS = 2  # A wild row makes its neighbours look wild, until it has been doubted itself.
WILD = 6.0  # A row is doubted once its squared miss is so many times the usual one.
MEDIAN_SQUARE = 0.455  # This is the median of a squared standard normal.
LEAST_UNREST = 0.3  # Exact repeats miss by nothing, which must not make every other row wild.
MOST_STRAYS = 0.2  # In this share of a series' rows, filled gaps may vary along with the duration.
LEVELS_APART = 1.5  # Every level is as far from the others, however rare it is.


@dataclass(frozen=True)
class StudyProcess:
    kernel: StudyKernel
    gain: Floats  # This scales the columns.
    centres: Floats  # These are the trained rows, scaled.
    heights: Floats  # The shape is (centres, 1).
    scale: PowerScale

    @property
    def _trend(self) -> Affine:
        slopes = (self.gain * self.kernel.slopes)[:, None] * (self.centres.T @ self.heights)
        return Affine(slopes, self.heights.sum(axis=0))

    def predict(self, x: Inputs) -> Floats:
        bent, smooth, rough, _ = self.kernel.terms(x.astype(float) * self.gain, self.centres)
        return self.scale.invert((bent + smooth + rough) @ self.heights + self._trend.predict(x))

    def export(self) -> bytes:
        kernel, graph, numbers = self.kernel, Graph([len(self.gain)]), self.kernel.numbers
        add, given = graph.add, graph.doubled(INPUT)
        x = add("Mul", given, self.gain)
        # Separations are many, so they alone are worked out in single precision.
        own = add("Gather", INPUT, np.arange(numbers)[:, None], axis=1)
        apart = add("Abs", add("Sub", own, self.centres.T[:numbers].astype(np.float32)))
        sums = graph.doubled(add("MatMul", kernel.weights, add("Softsign", apart)))
        far, lost = (add("Gather", sums, place, axis=1) for place in range(2))
        if numbers < len(self.gain):
            grain = kernel.level_grain
            far = add("Add", far, draw_squares(graph, x, grain, self.centres * grain))
        stretch = np.sqrt(kernel.stretch)
        smooth = draw_matern(graph, draw_squares(graph, x, stretch, self.centres * stretch))
        total = self._trend.draw(graph, given)
        for term, variance in (
            (add("Sub", kernel.bends[:numbers].sum(), lost), 1),
            (smooth, kernel.smooth),
            (add("Exp", add("Neg", far)), kernel.rough),
        ):
            total = add("Add", total, add("MatMul", term, variance * self.heights))
        return graph.finish(self.scale.draw(graph, total), 1)


def _doubt(pull: Floats, precision: Floats, doubt: Floats, noise: float) -> Floats:
    """Gives the variance to add to each row's noise to make its leave-one-out miss believable."""
    expected = np.maximum(1 / precision - doubt, noise)
    squares = (pull / precision) ** 2 / expected
    squares /= max(float(np.median(squares)) / MEDIAN_SQUARE, LEAST_UNREST)
    return np.asarray(expected * np.maximum(squares / WILD - 1, 0))


def _judge(evidence: Evidence, settings: Floats) -> None:
    kernel, y = evidence.kernel(settings), evidence.scale(settings).apply(evidence.y)
    noise = kernel.noise + kernel.influence
    for _ in range(JUDGINGS):
        inverse = evidence.solve(kernel).inverse
        evidence.doubt = _doubt(inverse @ y, inverse.diagonal(), evidence.doubt, noise)
    evidence.trust = noise / (noise + evidence.doubt)


def _batches(data: TrainingData) -> Ints:
    """Numbers the rows that share an unmeasured influence, which predictions leave out.

    Where a group is one condition at several durations, its own level is worth predicting at the
    next duration, so only exact repeats share one.
    """
    _, first, group = np.unique(data.group, return_index=True, return_inverse=True)
    varied = (data.x != data.x[first[group]]).sum(axis=1)
    if np.mean(varied > 1) > MOST_STRAYS:
        return data.group
    return np.unique(np.column_stack([data.x, group]), axis=0, return_inverse=True)[1].ravel()


def _summarised(data: TrainingData, kernel: StudyKernel, gain: Floats, power: float) -> Fitted:
    centres = np.unique(data.at_most(MOST_ROWS).x, axis=0) * gain
    scale = PowerScale.of(data.y[:, 0], power)
    summary = Summary(kernel, centres, data.x * gain, _batches(data))
    y, doubt = scale.apply(data.y[:, 0]), np.zeros(len(data.x))
    first = summary.fit(y, doubt)
    doubt = _doubt(first.pull, first.precision, doubt, kernel.noise + kernel.influence)
    return StudyProcess(kernel, gain, centres, summary.fit(y, doubt).heights[:, None], scale)


def regress_study(data: TrainingData) -> Fitted:
    widths = np.ptp(data.x, axis=0).astype(float)
    gain = np.where(data.family == 0, 1, LEVELS_APART / np.where(widths > 0, widths, 1))

    def evidence_of(rows: TrainingData) -> Evidence:
        return Evidence(rows.x.astype(float) * gain, rows.y[:, 0], _batches(rows), rows.family)

    evidence = evidence_of(data.at_most(TUNING_ROWS))
    settings = np.zeros(len(evidence.bounds))
    for steps in TUNING_STEPS:
        _judge(evidence, settings)
        options = {"maxfun": steps, "ftol": 1e-4}
        settings = minimize(
            evidence, settings, jac=True, method="L-BFGS-B", bounds=evidence.bounds, options=options
        ).x
    if len(data.x) > MOST_ROWS:
        kernel, power = evidence.kernel(settings), evidence.scale(settings).power
        return _summarised(data.at_most(SUMMARISED_ROWS), kernel, gain, power)
    if len(data.x) > TUNING_ROWS:
        evidence = evidence_of(data)
    _judge(evidence, settings)
    kernel, scale = evidence.kernel(settings), evidence.scale(settings)
    heights = evidence.solve(kernel).inverse @ scale.apply(evidence.y)
    return StudyProcess(kernel, gain, evidence.x, heights[:, None], scale)
