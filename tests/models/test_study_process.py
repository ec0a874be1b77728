"""A study's Gaussian process resists bad rows, and still follows what the rows agree on."""

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from benchmarks.simulated_studies import study_spec
from corrocast.datasets.cases import Dataset, StudyCases
from corrocast.datasets.fences import Fences
from corrocast.models import gaussian_process
from corrocast.models.forms import study_process
from corrocast.models.forms.power_scale import PowerScale
from corrocast.models.forms.study_kernel import Evidence
from corrocast.models.forms.study_summary import Summary
from corrocast.training.cross_validation import fit_pipeline

SEEDS = pytest.mark.parametrize("seed", range(3))


def fitted(columns, logs, group=None):
    """Gives the exported model as a function from columns to ln(rate)."""

    def cases(given):
        return StudyCases({f"x{place}": column for place, column in enumerate(given)})

    kinds = [{"kind": "category"} if column.dtype == object else {} for column in columns]
    spec = study_spec(dict(zip(cases(columns).factors, kinds, strict=True)))
    group = np.arange(len(logs)) if group is None else group
    train = Dataset(cases(columns), np.exp(logs)[:, None], group)
    with threadpool_limits(1):
        pipeline = fit_pipeline(spec, gaussian_process.MODEL, train)
    return lambda asked: pipeline.predict(cases(asked))[:, 0]


def surface(x):
    return x[0] - 0.8 * x[1] + np.sin(2 * x[0]) * x[2]


def study(seed, law=surface, rows=80):
    random = np.random.default_rng(seed)
    x, unseen = random.uniform(1, 3, (2, 3, rows))
    return x, law(x) + random.normal(0, 0.05, rows), unseen


@SEEDS
def test_wild_labels_hardly_move_the_fit(seed):
    x, logs, unseen = study(seed)
    logs[:4] += np.log([1000, 40, 0.1, 10])
    assert np.abs(fitted(x, logs)(unseen) - surface(unseen)).mean() < 0.08


@SEEDS
def test_mistyped_inputs_hardly_move_the_fit(seed):
    x, logs, unseen = study(seed)
    x[0, 0] *= 100
    x[1, 1] *= 10
    x[2, 2] = 99_999_999
    assert np.abs(fitted(x, logs)(unseen) - surface(unseen)).mean() < 0.08


@SEEDS
def test_fast_coupons_that_agree_are_believed(seed):
    x, logs, _ = study(seed)
    x[:, :3] = 3.2
    logs[:3] = surface(x[:, :3]) + np.log(20) + [-0.05, 0, 0.05]
    assert fitted(x, logs)(x[:, :1]) == pytest.approx(logs[1], abs=0.3)


@SEEDS
def test_a_trend_goes_on_past_the_trained_range(seed):
    x, logs, _ = study(seed, lambda x: x[0] - x[1])
    assert fitted(x, logs)(np.array([[4.0], [2.0], [2.0]])) == pytest.approx(2, abs=0.25)


@SEEDS
def test_a_conditions_own_level_carries_over_to_another_duration(seed):
    random, condition = np.random.default_rng(seed), np.arange(25).repeat(3)
    x = np.vstack([random.uniform(1, 3, (2, 25))[:, condition], np.tile([1, 2, 4], 25)])
    own = random.normal(0, 0.5, 25)[condition]
    model = fitted(x, own - 0.2 * x[2] + random.normal(0, 0.03, 75), condition)
    x[2] = 3
    assert np.abs(model(x) - own + 0.6).mean() < 0.05


@SEEDS
def test_a_batchs_bias_is_not_taken_for_an_effect_of_the_inputs(seed):
    (x, logs, unseen), batch = study(seed), np.arange(80) % 8
    model = fitted(x, logs + np.linspace(-1, 1, 8)[batch], batch)
    assert np.abs(model(unseen) - surface(unseen)).mean() < 0.1


def test_categories_alone_can_interact():
    one, other = np.indices((4, 4, 3))[:2].reshape(2, -1)
    logs = 2.0 * (one == other) + np.random.default_rng(0).normal(0, 0.05, len(one))
    columns = [each.astype(str).astype(object) for each in (one, other)]
    assert np.abs(fitted(columns, logs)(columns) - 2 * (one == other)).max() < 0.15


@pytest.mark.parametrize("slope", [0, 1])
def test_rates_without_any_scatter_are_reproduced(slope):
    x = study(0, rows=150)[0].round(1)
    np.testing.assert_allclose(fitted(x, slope * x[0])(x), slope * x[0], atol=0.01)


def test_a_large_study_is_fitted_on_more_rows_than_it_is_tuned_on(monkeypatch):
    monkeypatch.setattr(study_process, "TUNING_ROWS", 30)
    x, logs, unseen = study(0, rows=300)
    assert np.abs(fitted(x, logs)(unseen) - surface(unseen)).mean() < 0.04


@SEEDS
def test_rows_beyond_the_centres_still_count_and_wild_ones_are_still_doubted(seed, monkeypatch):
    monkeypatch.setattr(study_process, "TUNING_ROWS", 60)
    monkeypatch.setattr(study_process, "MOST_ROWS", 60)
    x, logs, unseen = study(seed, rows=900)
    logs += np.random.default_rng(seed).normal(0, 0.3, 900)
    logs[::30] += np.log(1000)
    error = np.abs(fitted(x, logs)(unseen) - surface(unseen)).mean()
    monkeypatch.setattr(study_process, "SUMMARISED_ROWS", 61)
    assert error < 0.7 * np.abs(fitted(x, logs)(unseen) - surface(unseen)).mean()


def test_a_summary_with_every_row_as_a_centre_is_the_exact_process():
    random, batch = np.random.default_rng(0), np.arange(30) // 3
    x, y = random.normal(size=(30, 5)), random.normal(size=30)
    evidence = Evidence(x, y, batch, np.array([0, 0, 1, 1, 2]))
    evidence.doubt = random.random(30)
    kernel = evidence.kernel(np.zeros(len(evidence.bounds)))
    inverse, fit = (
        evidence.solve(kernel).inverse,
        Summary(kernel, x, x, batch).fit(y, evidence.doubt),
    )
    np.testing.assert_allclose([fit.heights, fit.pull], [inverse @ y] * 2, atol=0.01)
    np.testing.assert_allclose(fit.precision, inverse.diagonal(), rtol=0.01)


def test_the_evidence_follows_its_true_gradient():
    random = np.random.default_rng(0)
    x, y = random.normal(size=(30, 5)), random.normal(size=30)
    evidence = Evidence(x, y, np.arange(30) // 2, np.array([0, 0, 1, 1, 2]))
    evidence.doubt, evidence.trust = random.random((2, 30))
    settings = random.normal(0, 0.5, len(evidence.bounds))
    steps = 3e-3 * np.eye(len(settings))
    measured = [(evidence(settings + s)[0] - evidence(settings - s)[0]) / 6e-3 for s in steps]
    np.testing.assert_allclose(evidence(settings)[1], measured, rtol=1e-3, atol=0.02)


@pytest.mark.parametrize("power", [-0.6, 0, 0.6])
def test_a_power_scale_is_undone_exactly_and_rises_everywhere(power):
    y = np.random.default_rng(0).normal(-3, 2, 50)
    scale = PowerScale.of(y, power)
    np.testing.assert_allclose(scale.invert(scale.apply(y)), y, atol=1e-8)
    assert (np.diff(scale.invert(np.linspace(-50, 50, 999))) > 0).all()


@SEEDS
def test_fences_keep_the_order_and_leave_a_clean_column_straight(seed):
    random = np.random.default_rng(seed)
    columns = np.column_stack([random.random(60), random.standard_cauchy(60), np.arange(60) > 57])
    asked = np.linspace(-100, 100, 401)[:, None].repeat(3, axis=1)
    steps = np.diff(Fences.fit(columns).apply(asked), axis=0)
    assert (steps > 0).all()
    np.testing.assert_allclose(steps[:, 0], steps[0, 0])
    assert steps[:, 1].min() < steps[:, 1].max() / 3
