import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from corrocast.datasets.lags import fading_means, fading_medians, forward_filled, medians
from corrocast.datasets.scaler import Scaler

NAN = np.nan
CELLS = st.floats(-1e6, 1e6) | st.just(NAN) | st.just(0.0)


def test_gaps_are_filled_from_the_past_only():
    filled = forward_filled(np.array([NAN, 1, NAN, 3, NAN])[None, :, None])
    np.testing.assert_array_equal(filled.ravel(), [NAN, 1, 1, 3, 3])


def test_fading_means_share_their_weight_among_the_values_present():
    means = fading_means(np.array([4, NAN, 9])[None, :, None], (1.0,), ends=3)
    np.testing.assert_allclose(means.ravel(), [4, 4, (4 / 4 + 9) / 1.25])


def test_a_fading_median_ignores_a_spike_until_it_is_the_norm():
    rates = np.array([[1.0] * 27 + [50], [1.0] * 22 + [50] * 5 + [NAN]])
    np.testing.assert_array_equal(fading_medians(rates, (2.0, 12.0)), [[1, 1], [50, 1]])


@given(arrays(float, (3, 6), elements=CELLS))
def test_medians_are_numpys(values):
    values[:, 0] = 1
    np.testing.assert_allclose(medians(values), np.nanmedian(values, axis=1))


@given(
    arrays(float, (12, 4), elements=CELLS), arrays(float, (5, 4), elements=CELLS), arrays(bool, 4)
)
def test_any_table_scales_to_finite_rows_that_do_not_depend_on_each_other(train, asked, logged):
    scaler = Scaler.fit(train, logged)
    scaled = Scaler.model_validate_json(scaler.model_dump_json()).apply(asked)
    assert np.abs(scaled).max() < 100
    np.testing.assert_allclose(scaler.apply(asked[2:3]), scaled[2:3], atol=1e-9)


def test_a_gap_is_filled_from_the_columns_that_move_with_it():
    inlet = np.linspace(10, 30, 50)
    scaler = Scaler.fit(np.column_stack([inlet, inlet + 8]), np.zeros(2, bool))
    [[known, filled]] = scaler.apply(np.array([[28, NAN]]))
    assert 0.85 * known < filled < known


def test_a_column_with_a_few_values_is_ignored():
    table = np.column_stack([np.arange(50.0), [NAN] * 47 + [1, 2, 3]])
    assert Scaler.fit(table, np.zeros(2, bool), least=14).apply(table)[:, 1].tolist() == [0] * 50
