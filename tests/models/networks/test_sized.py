"""What every network promises, tried without a preset."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from corrocast.domain.errors import InvalidInput
from tests.support.networks import FAMILIES, briefly, error, sample_for, table, windows

every_family = pytest.mark.parametrize("name", FAMILIES)
forecasters = pytest.mark.parametrize("name", ["cnn", "lstm"])


def answers(name, data):
    return FAMILIES[name].fit(data).predict(data.x)


@every_family
def test_it_learns(name):
    unseen = sample_for(name, 200, seed=1)
    assert error(FAMILIES[name].fit(sample_for(name, 600)), unseen) < 0.2 * np.nanstd(unseen.y)


@every_family
@pytest.mark.parametrize(("rows", "columns"), [(8, 3), (1, 3), (8, 1)])
def test_the_smallest_samples_give_finite_answers(name, rows, columns):
    data = sample_for(name, rows, columns)
    fitted = FAMILIES[name].fit(data)
    for x in (data.x, data.x * np.float32(1e30), data.x[:0]):
        assert fitted.predict(x).shape == (len(x), data.y.shape[1])
        assert np.isfinite(fitted.predict(x)).all()


@pytest.mark.parametrize("name", ["dense", "cnn_lstm"])
def test_a_constant_rate_is_given_back(name):
    data = replace(table(12), y=np.full((12, 1), -4.0))
    np.testing.assert_allclose(answers(name, data), -4, atol=1e-4)


def test_a_probe_that_rests_at_its_floor_is_predicted_there():
    data = table(200)
    resting = replace(data, y=np.maximum(data.y, -3))
    predicted = answers("dense", resting)
    np.testing.assert_array_equal(predicted[data.x[:, 0] < -0.3], -3)
    assert np.abs(predicted - resting.y).mean() < 0.05


@every_family
def test_the_unit_of_the_rate_does_not_matter(name):
    data = sample_for(name, 40)
    column = data.rate_column and data.rate_column._replace(centre=data.rate_column.centre + 7)
    in_microns = replace(data, y=data.y + 7, rate_column=column)
    np.testing.assert_allclose(answers(name, in_microns) - 7, answers(name, data), atol=1e-3)


@forecasters
def test_a_forecast_follows_a_level_that_training_never_saw(name):
    data = windows(100)
    level = np.repeat(data.x[:, :1, -1], 7, axis=1)
    data.x[..., -1] = level
    steady = replace(data, y=1 + 0.5 * level + 0.1 * (data.y - 1))
    upset = data.x[:5].copy()
    upset[..., -1] = 10
    np.testing.assert_allclose(FAMILIES[name].fit(steady).predict(upset), 6, atol=0.5)


@forecasters
def test_a_horizon_that_was_never_measured_is_still_answered(name):
    data = windows(30)
    data.y[:, 4:] = np.nan
    data.y[:5] = np.nan
    assert np.isfinite(answers(name, data)).all()


def test_a_missing_input_is_refused():
    fitted = FAMILIES["lstm"].fit(windows(8))
    with pytest.raises(InvalidInput):
        fitted.predict(np.full((1, 7, 3), np.nan, np.float32))


@every_family
def test_fits_do_not_disturb_each_other(name):
    samples = [sample_for(name, 20 + seed, seed=seed) for seed in range(3)]
    first = FAMILIES[name].fit(samples[0])
    alone = [first.predict(samples[0].x), *(answers(name, data) for data in samples[1:])]
    with ThreadPoolExecutor(3) as pool:
        together = pool.map(lambda s: answers(name, s), samples)
    for mine, theirs in zip(alone, together, strict=True):
        np.testing.assert_array_equal(mine, theirs)
    np.testing.assert_array_equal(first.predict(samples[0].x), alone[0])


def test_steps_grow_more_slowly_than_rows():
    steps = [FAMILIES["cnn_lstm"].plan(table(10**power)).schedule.steps for power in (3, 4, 5, 6)]
    assert steps[0] < steps[1] < 4 * steps[0]
    assert steps[2] == steps[3]


FRESH = """
import sys
from concurrent.futures import ThreadPoolExecutor
import numpy as np
from tests.support.networks import FAMILIES, briefly, sample_for

def answers(name):
    if name == "published":
        fitted = briefly("dense", sample_for("dense", 30, preset="paper_primary"), 3)
    else:
        fitted = FAMILIES[name].fit(sample_for(name, 30))
    fitted.export()
    return fitted.predict(sample_for(name, 30).x)

assert "tensorflow" not in sys.modules and "keras" not in sys.modules
names = ["published", *reversed(FAMILIES)]
np.savez(sys.argv[1], **dict(zip(names, ThreadPoolExecutor(5).map(answers, names))))
"""


def test_a_fresh_process_is_silent_and_gives_the_same_answers(tmp_path):
    command = [sys.executable, "-c", FRESH, tmp_path / "answers.npz"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=Path(__file__).parents[3])
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    theirs = np.load(tmp_path / "answers.npz")
    for name in FAMILIES:
        np.testing.assert_array_equal(theirs[name], answers(name, sample_for(name, 30)))
    data = table(30, preset="paper_primary")
    np.testing.assert_array_equal(theirs["published"], briefly("dense", data, 3).predict(data.x))
