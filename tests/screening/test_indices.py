"""The indices follow from a circuit's sensors, in its tables and inside its models."""

import json
from datetime import date

import numpy as np
import pytest
from pytest import approx

from corrocast.config.spec import ProblemSpec
from corrocast.domain.history import History
from corrocast.inference.pipeline import Pipeline
from corrocast.inference.screened import Screened
from corrocast.screening.features import build_history
from corrocast.screening.indices import Indices, lacking
from tests.support.screening import UTC, at_hours, circuit_of, hourly, lively
from tests.support.training import SENSOR, make_history, quick_predictor, quick_train

SENSORS = {
    "ph": {"kind": "ph"},
    "cold": {"kind": "temperature", "unit": "degC"},
    "warm": {"kind": "temperature", "unit": "degF"},
    "cond": {"kind": "conductivity", "unit": "mS/cm"},
    "calcium": {"kind": "calcium_hardness", "unit": "ppm"},
    "alkalinity": {"kind": "alkalinity", "unit": "mg/L"},
    "chloride": {"kind": "chloride", "unit": "g/L"},
    "sulfate": {"kind": "sulfate", "unit": "ppm"},
    "makeup": {"kind": "makeup_conductivity", "unit": "uS/cm"},
}
VALUES = [7.5, 15, 77, 0.4 / 0.67, 240, 180, 0.18 * 0.72, 120 * 0.72, 100 / 0.67]
WATER = dict(zip(SENSORS, VALUES, strict=True))


def day_of(sensors=SENSORS, **changed):
    readings = {key: hourly([value] * 24) for key, value in (WATER | changed).items()}
    history = build_history(circuit_of(sensors), UTC, readings)
    return dict(zip(history.keys, history.daily[0], strict=True))


def test_units_are_converted_and_the_warmest_temperature_counts():
    found = day_of()
    expected = {"lsi": 0.19, "rsi": 7.12, "psi": 6.776, "larson_skold": 1.516, "cycles": 4}
    assert list(found)[-5:] == list(expected)
    assert {name: found[name] for name in expected} == approx(expected, abs=2e-3)
    assert day_of(cold=25, warm=50)["lsi"] == approx(found["lsi"])


def test_ions_that_are_given_as_another_substance_are_converted():
    units = {"chloride": "ppm as CaCO3", "sulfate": "ppm as CaCO3", "alkalinity": "meq/L"}
    sensors = SENSORS | {kind: {"kind": kind, "unit": unit} for kind, unit in units.items()}
    found = day_of(sensors, chloride=200.16, sulfate=100.08, alkalinity=2)
    assert found["larson_skold"] == approx((4 + 2) / 2)


def test_measured_solids_come_before_conductivity():
    sensors = SENSORS | {"tds": {"kind": "tds", "unit": "g/L"}}
    assert day_of(sensors, tds=4)["lsi"] == approx(0.09, abs=2e-3)
    assert day_of(sensors, tds=np.nan)["lsi"] == approx(0.19, abs=2e-3)


@pytest.mark.parametrize("alkalinity", [0, np.nan, -5])
def test_an_input_without_a_usable_value_gives_no_index(alkalinity):
    found = day_of(alkalinity=alkalinity)
    assert np.isnan([found[name] for name in ("lsi", "rsi", "psi", "larson_skold")]).all()
    assert found["cycles"] == approx(4)


def test_a_unit_is_never_guessed_and_the_lack_is_named():
    sensors = SENSORS | {"calcium": {"kind": "calcium_hardness"}, "sulfate": {}}
    assert list(day_of(sensors))[-2:] == ["rate", "cycles"]
    wants = lacking(circuit_of(sensors).variables)
    assert wants["lsi"] == ["a unit for calcium"]
    assert wants["larson_skold"] == ["a sensor of kind sulfate"]


def test_a_sensor_with_an_index_s_name_stays_the_user_s():
    found = day_of(SENSORS | {"LSI": {}, "cycles": {}}, LSI=9, cycles=7)
    assert (found["LSI"], found["cycles"], "lsi" in found) == (9, 7, False)
    assert found["rsi"] == approx(7.12, abs=2e-3)


def trained(circuit, daily):
    spec = ProblemSpec(subject="loop", kind="sensor", declared=circuit)
    units = {key: variable.unit for key, variable in circuit.variables.items()}
    history = History(date(2023, 1, 1), units, daily, daily[:, None].repeat(24, axis=1))
    return quick_predictor(spec, history, models=("linear", "log_linear"))


@pytest.fixture(scope="module")
def following_cycles():
    """The rate follows a ratio of two sensors, which each vary widely."""
    circuit = circuit_of({key: SENSORS[key] for key in ("cond", "makeup")}).with_probe("rate")
    random = np.random.default_rng(0)
    makeup, cycles = random.uniform(200, 900, 90), random.uniform(2, 7, 90)
    daily = np.column_stack((makeup * cycles / 1000, makeup, np.exp(0.3 * cycles)))
    return circuit, trained(circuit, daily)


def test_a_model_uses_an_index_and_derives_it_from_a_question_s_readings(following_cycles):
    circuit, predictor = following_cycles
    assert list(predictor.card.spec.inputs) == ["cond", "makeup"]
    for makeup, cycles in ((300, 6), (800, 2.5)):
        readings = {
            "cond": hourly(lively(72, makeup * cycles / 1000, 0.001)),
            "makeup": at_hours([0], makeup),
        }
        made = predictor.estimate(Screened("sensor", circuit, UTC, readings).history)
        assert made.rate == approx([np.exp(0.3 * cycles)] * 3, rel=0.02)
        assert made.warnings == [[]] * 3


def test_a_model_stored_without_indices_is_given_none():
    outcome = quick_train(SENSOR, make_history(), models=("log_linear",))
    stored = json.loads(outcome.files["log_linear.json"])
    del stored["state"]["indices"]
    files = outcome.files | {"log_linear.json": json.dumps(stored).encode()}
    assert Pipeline.unpack("log_linear", files).preprocessor.indices == Indices()


@pytest.mark.parametrize(("driver", "extrapolated"), [("ph", False), ("chloride", True)])
def test_a_question_without_the_lab_is_rated_only_if_the_lab_matters_little(driver, extrapolated):
    keys = ["ph", "alkalinity", "chloride", "sulfate"]
    circuit = circuit_of({key: SENSORS[key] for key in keys}).with_probe("rate")
    values = np.random.default_rng(0).uniform(7, 9, (60, len(keys)))
    daily = np.column_stack((values, np.exp(values[:, keys.index(driver)] - 8)))
    asked = Screened("sensor", circuit, UTC, {"ph": hourly(lively(24, 8, 0.001))})
    made = trained(circuit, daily).estimate(asked.history)
    assert made.extrapolated.tolist() == [extrapolated]
    assert any("chloride is missing" in text for text in made.warnings[0])
