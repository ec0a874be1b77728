"""The effects model is fitted with every champion, so no data may break it."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corrocast.inference.effects import STEPS_A_DAY, Effects, lagged
from corrocast.training.effects_fit import fit_effects
from tests.support.training import RATE, SENSOR, make_history, make_specimens

SPOILERS = {
    "sound": lambda v, _: v,
    "constant": lambda v, _: v * 0 + 7,
    "zero": lambda v, _: v * 0,
    "empty": lambda v, _: v * np.nan,
    "negative": lambda v, _: -v,
    "one blip": lambda v, at: np.where(at == 5, 1.0, v * 0),
    "on and off": lambda v, at: (at % 9 < 5) + v * 0,
    "weekly": lambda v, at: np.where(at % 7 == 0, v, np.nan),
    "late": lambda v, at: np.where(at > 30, v, np.nan),
    "early": lambda v, at: np.where(at < 10, v, np.nan),
    "twice": lambda v, at: np.where(at % 30 == 0, v, np.nan),
    "wild": lambda v, at: np.where(at == 5, 1e30, v),
}
SPOILER = st.sampled_from(list(SPOILERS))
RATE_SPOILER = st.sampled_from(["sound", "constant", "zero", "one blip", "on and off", "wild"])


def assert_sound(effects, spec):
    stored = Effects.model_validate_json(effects.model_dump_json())  # NaN would become null.
    assert stored.terms.keys() | stored.left_out.keys() == spec.inputs.keys()
    assert stored.spread >= 0


@given(st.tuples(SPOILER, SPOILER, SPOILER, RATE_SPOILER))
def test_any_circuit_has_sound_effects(spoilers):
    history, at = make_history(40), np.arange(40)[:, None]
    columns = [SPOILERS[name](history.hourly[..., n], at) for n, name in enumerate(spoilers)]
    hourly = np.stack(columns, axis=-1)
    history = replace(history, hourly=hourly, daily=hourly.mean(axis=1))
    if history.select(SENSOR.input_units).has_values.any():
        assert_sound(fit_effects(SENSOR, history), SENSOR)


@given(SPOILER, SPOILER, RATE_SPOILER, st.integers(10, 40), st.sampled_from([None, "one"]))
def test_any_study_has_sound_effects(first, second, of_rate, rows, brine):
    made, at = make_specimens(rows), np.arange(rows)
    factors = made.factors | {"brine": np.full(rows, brine, object)}
    for key, name in (("temperature", first), ("pco2", second)):
        factors[key] = SPOILERS[name](factors[key], at)
    specimens = replace(made, factors=factors, rate=SPOILERS[of_rate](made.rate, at))
    assert_sound(fit_effects(RATE, specimens), RATE)


def test_a_lag_passes_on_the_whole_of_a_step_with_its_time_constant():
    step = np.append(0, np.ones(30 * STEPS_A_DAY))[:, None]
    felt = lagged(step, 1.5)[1:, 0]
    middles = (np.arange(len(felt)) + 0.5) / STEPS_A_DAY
    assert felt == pytest.approx(1 - np.exp(-middles / 1.5), abs=1e-3)
