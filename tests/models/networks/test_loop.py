"""Our loop against stock Keras, and early stopping."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corrocast.models import cnn, dense
from corrocast.models.networks.build import build
from corrocast.models.networks.compiled_loop import CHUNK, loop_for
from corrocast.models.networks.fitting import held_out, train
from corrocast.models.networks.plan import AdamSchedule, Network, layer, weighted
from tests.support.networks import briefly, table, windows

EVERY_KIND = (
    layer("Reshape", target_shape=(5, 1)),
    weighted("Conv1D", l2=0.01, filters=4, kernel_size=3, padding="same", activation="tanh"),
    layer("BatchNormalization"),
    layer("MaxPooling1D", pool_size=2, padding="same"),
    layer("Dropout", rate=0.3),
    weighted("LSTM", l2=0.01, units=3),
    weighted("Dense", l1=0.02, units=1),
)


@pytest.mark.parametrize("loss", ["mse", "mape"])
def test_the_loop_takes_the_steps_that_keras_does(loss):
    steps, batch = CHUNK + 6, 4
    network = Network((5,), EVERY_KIND, loss, batch, xla=False)
    data = table(steps * batch, 5)
    x, y = data.x, np.exp(data.y + 3).astype(np.float32)
    stock = build(network, stock=True)
    stock.compile("adam", loss, jit_compile=False)
    stock.fit(x, y, batch_size=batch, shuffle=False, verbose=0)

    loop = loop_for(network)
    batches = x.reshape(steps, batch, 5), y.reshape(steps, batch, 1)
    weights = loop.advance(loop.start, 0, *batches, np.full(steps, 1e-3), 0.0).weights
    assert np.abs(weights.trained - loop.start.weights.trained).max() > 0.01
    for ours, theirs in zip(loop.arrays(weights), stock.layers, strict=True):
        for mine, expected in zip(ours, theirs.get_weights(), strict=True):
            np.testing.assert_allclose(mine, expected, atol=1e-4)
    expected = stock.evaluate(x, y, batch_size=len(x), verbose=0)
    assert loop.loss(weights, x, y) == pytest.approx(expected, rel=1e-3)


def test_folds_of_any_length_share_one_loop():
    assert dense.fit(table(9)).loop is dense.fit(table(500)).loop


def test_early_stopping_keeps_the_best_epoch():
    data = windows(60, preset="paper_secondary")
    stopped = cnn.fit(data)
    assert 4 < stopped.epochs < 300
    at_best = briefly("cnn", data, stopped.epochs - 4)
    before = briefly("cnn", data, stopped.epochs - 5)
    np.testing.assert_array_equal(stopped.predict(data.x), at_best.predict(data.x))
    assert not np.array_equal(stopped.predict(data.x), before.predict(data.x))


def test_a_lone_group_stops_on_its_own_loss():
    data = windows(7, preset="paper_secondary")
    assert len(set(data.group)) == 1
    assert np.isfinite(cnn.fit(data).predict(data.x)).all()


@pytest.mark.parametrize("patience", [None, 2])
def test_a_fit_that_diverges_says_so(patience):
    data = table(20)
    plan = replace(dense.plan(data), schedule=AdamSchedule(3, rate=np.nan, patience=patience))
    with pytest.raises(FloatingPointError):
        train(plan, data)


@given(st.lists(st.integers(-5, 60), min_size=1, max_size=200))
def test_whole_groups_are_held_out_and_some_are_left(labels):
    group = np.array(labels)
    held = held_out(group)
    assert not set(group[held]) & set(group[~held])
    assert not held.all()
    assert held.any() == (len(set(labels)) > 1)
    assert len(set(group[held])) <= 0.15 * len(set(labels)) + 1
