"""The presets against the papers' tables, with the papers' numbers of columns."""

import numpy as np
import pytest

from corrocast.models.networks.build import build
from corrocast.models.networks.plan import AdamSchedule
from tests.support.networks import FAMILIES, briefly, error, sample_for, table, windows


def described(layer):
    config = layer.get_config()
    words = [type(layer).__name__]
    if layer.weights and "kernel_initializer" in config:
        start = config["kernel_initializer"]["class_name"]
        words += [config["activation"]] + [start] * (start != "GlorotUniform")
    if config.get("kernel_regularizer"):
        penalties = config["kernel_regularizer"]["config"]
        words += [f"{name}={value}" for name, value in penalties.items() if value]
    if "rate" in config:
        words.append(str(config["rate"]))
    return " ".join(words), layer.output.shape[1:]


PRIMARY, SECONDARY = AdamSchedule(epochs=500, patience=20), AdamSchedule(epochs=300, patience=4)
TABLES = {
    ("dense", "paper_primary", 7, "mape", 20, AdamSchedule(epochs=300)): [
        ("Dense relu RandomUniform", (7,)),
        ("Dropout 0.2", (7,)),
        ("Dense relu l1=0.02", (30,)),
        ("Dense relu", (7,)),
        ("Dense linear", (1,)),
    ],
    ("dense", "paper_secondary", 10, "mape", 8, AdamSchedule(epochs=300)): [
        ("Dense relu RandomUniform", (10,)),
        ("Dense relu", (20,)),
        ("Dense linear", (1,)),
    ],
    ("cnn", "paper_primary", 14, "mse", 8, PRIMARY): [
        ("Cropping1D", (3, 14)),
        ("Conv1D relu", (1, 1000)),
        ("Dense linear Zeros", (1, 98)),
        ("Reshape", (7, 14)),
    ],
    ("cnn", "paper_secondary", 17, "mse", 1, SECONDARY): [
        ("Cropping1D", (5, 17)),
        ("Dropout 0.2", (5, 17)),
        ("Conv1D relu", (1, 200)),
        ("Dense linear Zeros", (1, 119)),
        ("Reshape", (7, 17)),
    ],
    ("lstm", "paper_primary", 14, "mse", 8, PRIMARY): [
        ("LSTM tanh", (1000,)),
        ("Dense linear Zeros", (98,)),
        ("Reshape", (7, 14)),
    ],
    ("lstm", "paper_secondary", 17, "mse", 1, SECONDARY): [
        ("Dropout 0.2", (7, 17)),
        ("LSTM tanh", (100,)),
        ("Dense linear Zeros", (119,)),
        ("Reshape", (7, 17)),
    ],
    ("cnn_lstm", "paper", 8, "mse", 32, AdamSchedule(epochs=10_000, patience=50, halve_after=20)): [
        ("Reshape", (8, 1)),
        ("Conv1D relu l2=0.001", (8, 128)),
        ("BatchNormalization", (8, 128)),
        ("MaxPooling1D", (4, 128)),
        ("Dropout 0.3", (4, 128)),
        ("Conv1D relu l2=0.001", (4, 256)),
        ("BatchNormalization", (4, 256)),
        ("MaxPooling1D", (2, 256)),
        ("Dropout 0.3", (2, 256)),
        ("LSTM tanh l2=0.001", (2, 256)),
        ("Dropout 0.3", (2, 256)),
        ("LSTM tanh l2=0.001", (2, 128)),
        ("Dropout 0.3", (2, 128)),
        ("LSTM tanh l2=0.001", (64,)),
        ("Dropout 0.3", (64,)),
        ("Dense linear", (1,)),
    ],
}


@pytest.mark.parametrize("entry", TABLES, ids=lambda entry: "-".join(entry[:2]))
def test_layers_and_training_are_as_published(entry):
    name, preset, columns, loss, batch, schedule = entry
    plan = FAMILIES[name].plan(sample_for(name, 20, columns, preset=preset))
    assert [described(layer) for layer in build(plan.network, stock=True).layers] == TABLES[entry]
    assert (plan.network.loss, plan.network.batch, plan.schedule) == (loss, batch, schedule)


@pytest.mark.parametrize(("preset", "days"), [("paper_primary", 3), ("paper_secondary", 5)])
def test_a_cnn_keeps_the_newest_days(preset, days):
    data = windows(8, preset=preset)
    crop = build(FAMILIES["cnn"].plan(data).network).layers[0]
    np.testing.assert_array_equal(crop(data.x), data.x[:, -days:])


@pytest.mark.parametrize(
    ("name", "preset"),
    [("dense", "paper_secondary"), ("cnn", "paper_primary"), ("cnn", "paper_secondary")],
)
def test_a_published_network_learns(name, preset):
    fitted = FAMILIES[name].fit(sample_for(name, 150, preset=preset))
    unseen = sample_for(name, 100, seed=1)
    assert error(fitted, unseen) < 0.4 * np.nanstd(unseen.y)


def test_a_network_of_the_rate_itself_stops_at_the_lowest_measured():
    data = table(40, preset="paper_secondary")
    fitted = briefly("dense", data, epochs=1)
    far = np.concatenate([data.x * 1e30, data.x * -1e30])
    assert np.isfinite(fitted.predict(far)).all()
    assert fitted.predict(far).min() == pytest.approx(data.y.min())
