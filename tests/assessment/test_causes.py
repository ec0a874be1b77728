"""`why`, `what-if` and `window`, against simulated plants whose truth is known."""

from dataclasses import replace
from datetime import timedelta
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import causes
from benchmarks.cause_plants import simulate_tower
from corrocast.assessment.situation import Situation
from corrocast.assessment.what_if import what_if
from corrocast.assessment.why import leading_causes, why
from corrocast.assessment.window import window
from corrocast.domain.errors import InvalidInput
from corrocast.inference.champion import LoadedModel
from corrocast.training.effects_fit import fit_effects
from tests.support.training import (
    RATE,
    SENSOR,
    make_history,
    make_specimens,
    quick_predictor,
)

TOWER = simulate_tower(3, 400)
LIMIT = TOWER.spec.circuit.alarm_limit


@cache
def model():
    return causes.model_of(TOWER, unseen=0)


@cache
def start():
    return Situation.of_circuit(model(), TOWER.history, LIMIT)


def scaled(history, key, factor, days=slice(None)):
    daily, hourly, place = history.daily.copy(), history.hourly.copy(), history.keys.index(key)
    daily[days, place] *= factor
    hourly[days, :, place] *= np.reshape(factor, (-1, 1))
    return replace(history, daily=daily, hourly=hourly)


def loop(history):
    return LoadedModel(quick_predictor(SENSOR, history, models=["log_linear"]))


def test_the_answers_meet_their_targets_on_varied_plants():
    assert [f for f in causes.measure(range(10, 16)) if "missed" in f.verdict] == []


def test_inputs_that_move_together_are_one_cause_and_an_effect_is_none():
    effects = model().predictor.effects
    assert [t.input for t in effects.group("conductivity")] == [
        "conductivity",
        "chloride",
        "calcium",
    ]
    assert effects.terms["inlet"].lead == effects.terms["outlet"].lead != "conductivity"
    assert list(effects.left_out) == ["analyser"]


def test_a_true_cause_of_no_declared_kind_stays_a_cause():
    history = make_history(200)
    history = scaled(history, "rate", np.exp(0.3 * (history.column("turbidity") - 10)))
    found = what_if(Situation.of_circuit(loop(history), history, None), {}, {"turbidity": 0.5})
    assert found["ratio"] == pytest.approx(np.exp(0.15), rel=0.04)


@given(st.integers(10, 399))
def test_the_factors_multiply_up_to_the_change(place):
    found = why(model(), TOWER.history, TOWER.history.days[place], LIMIT)
    factors = [cause["factor"] for cause in found["causes"]]
    assert found["normal"] * np.prod(factors) * found["unexplained"] == pytest.approx(found["rate"])
    assert sorted(factors, key=lambda factor: -abs(np.log(factor))) == factors
    if found["measured"]:
        assert found["rate"] == pytest.approx(TOWER.history.column("rate")[place])


def test_a_rise_that_no_input_made_is_unexplained_however_long_it_lasts():
    history = scaled(TOWER.history, "rate", 4, slice(-45, None))
    found = why(model(), history, None, LIMIT)
    assert found["unexplained"] == pytest.approx(4, rel=0.25)
    assert found["normal_to"] < history.last_day - timedelta(44)
    assert "no measured input explains ×" in leading_causes(found)
    now = Situation.of_circuit(model(), history, LIMIT)
    assert what_if(now, {}, {"dose": "+5%"})["before"] > LIMIT
    assert window(now, ["dose"])["ranges"] == []


def test_a_probe_that_reads_low_does_not_widen_a_window():
    fouled = scaled(TOWER.history, "rate", 0.2, slice(-10, None))
    found = window(Situation.of_circuit(model(), fouled, LIMIT), ["dose"])
    unfouled = replace(start(), offset=0, caution=0)
    assert found["ranges"] == window(unfouled, ["dose"])["ranges"] != []
    assert "check the probe" in found["warnings"][0]


def test_the_virtual_sensor_stands_in_for_a_silent_probe():
    history = scaled(make_history(), "rate", np.nan, slice(-10, None))
    sensor = loop(make_history())
    estimate = sensor.predictor.estimate(history, [history.last_day]).rate[0]
    found = why(sensor, history, None, None)
    assert not found["measured"] and found["rate"] == pytest.approx(estimate)
    before = what_if(Situation.of_circuit(sensor, history, None), {}, {"ph": 0.1})["before"]
    assert before == pytest.approx(estimate, rel=0.05)


def test_the_starting_rate_is_what_the_probe_and_the_virtual_sensor_say():
    history = make_history(120)
    sensor = loop(history)
    before = what_if(Situation.of_circuit(sensor, history, None), {}, {"ph": 0.1})["before"]
    estimate = sensor.predictor.estimate(history, [history.last_day])
    assert estimate.low[0] < before < estimate.high[0]
    assert before == pytest.approx(history.column("rate")[-1], rel=0.05)


def test_cycles_move_the_whole_of_the_chemistry():
    found = what_if(start(), {"cycles": "4 to 5"}, {})
    true = np.exp(TOWER.forms["cycles"](5) - TOWER.forms["cycles"](4))
    assert found["ratio_low"] < true < found["ratio_high"]
    assert {move["input"]: move["after"] / move["before"] for move in found["changes"]} == (
        pytest.approx(dict.fromkeys(("conductivity", "chloride", "calcium"), 1.25), rel=0.04)
    )
    assert [move["follows"] for move in found["changes"]] == [None, *["conductivity"] * 2]


@pytest.mark.parametrize(
    ("changes", "options", "reason"),
    [
        ({"chloride": "+20%"}, {"alone": True}, "have always moved together"),
        ({"conductivity": "+20%"}, {"hold": ["chloride"]}, "have always moved together"),
        ({"calcium": "+20%"}, {}, "goes against what calcium_hardness implies"),
        ({"turbidity": "+20%"}, {}, "cannot show an effect of turbidity"),
        ({"dose": "-20%", "level": "+0.1"}, {}, "cannot show an effect of level"),
        ({"analyser": "+20%"}, {}, "follows the rate"),
    ],
)
def test_an_effect_that_cannot_be_shown_gets_no_number(changes, options, reason):
    found = what_if(start(), {}, changes, **options)
    assert [found[key] for key in ("after", "low", "high", "ratio", "ratio_low")] == [None] * 5
    assert reason in " ".join(found["warnings"])


def test_an_effect_against_its_kind_is_stated_nowhere():
    history = make_history(150)
    history = scaled(history, "rate", np.exp(2 * (history.column("ph") - 8)))
    sensor = loop(history)
    now = Situation.of_circuit(sensor, history, 5)
    assert what_if(now, {}, {"ph": 0.2})["ratio"] is None
    assert window(now, ["ph"])["ranges"] == []
    assert "goes against" in sensor.card.no_curves["ph"] and "ph" not in sensor.card.curves
    found = why(sensor, scaled(history, "ph", 1.1, slice(-1, None)), None, 5)
    assert "ph" not in [cause["input"] for cause in found["causes"]]
    assert "goes against" in " ".join(found["warnings"])


def test_outside_the_trained_range_is_said_first_and_widens_the_interval():
    near, far = (what_if(start(), {"dose": dose}, {}) for dose in (85, 15))
    assert far["warnings"][0].startswith("dose at 15 ppb is outside the trained range")
    assert (near["extrapolated"], far["extrapolated"]) == (False, True)
    assert far["high"] / far["after"] > 1.5 * near["high"] / near["after"]
    assert far["after"] > near["after"]


def test_more_chloride_raises_its_response_curve():
    card = model().card
    assert np.all(np.diff(card.curves["chloride"].rate) > 0)
    assert card.curves["chloride"].together_with == ["conductivity", "calcium"]
    assert {"calcium", "analyser", "level"} <= card.no_curves.keys()


@pytest.mark.parametrize("keys", [["dose"], ["cycles"], ["ph", "dose"]])
def test_a_window_agrees_with_what_if_and_stays_where_there_is_evidence(keys):
    found = window(start(), keys)
    (box,) = found["ranges"]
    for corner in np.array(np.meshgrid(*box.values())).reshape(len(keys), -1).T:
        there = start().at(dict(zip(keys, corner, strict=True)))
        same = what_if(there, {}, {"outlet": 0})
        assert same["high"] < LIMIT and not same["extrapolated"]
    assert not found["held"].keys() & set(keys)


def test_two_upsets_that_never_met_are_no_evidence_for_their_corner():
    found = window(start(), ["ph", "dose"], 1000)
    assert found["high"][0][0] is None
    assert found["ranges"][0]["ph"][0] > found["axes"]["ph"][0]


def test_no_window_is_drawn_without_an_effect_or_in_unknown_conditions():
    assert window(start(), ["turbidity"])["axes"] == {}
    found = window(start().at({"outlet": 70}), ["dose"])
    assert found["ranges"] == [] and "outside the trained range" in found["warnings"][0]
    with pytest.raises(InvalidInput, match="move together"):
        window(start(), ["chloride", "conductivity"])


@pytest.mark.parametrize(
    ("values", "changes", "before_to_after"),
    [
        ({"outlet": "86 °F"}, {}, lambda _: 30),
        ({"OUTLET": "86F"}, {}, lambda _: 30),
        ({"outlet": "77 to 86 degF"}, {}, lambda before: before + 5),
        ({"conductivity": "2,500"}, {}, lambda _: 2500),
        ({"conductivity": "2.5 mS/cm"}, {}, lambda _: 2500),
        ({"ph": "8,2"}, {}, lambda _: 8.2),
        ({"dose": "0.08 ppm"}, {}, lambda _: 80),
        ({"orp": "-50 mV"}, {}, lambda _: -50),
        ({}, {"outlet": "+9 degF"}, lambda before: before + 5),
        ({}, {"outlet": 3}, lambda before: before + 3),
        ({}, {"dose": "\N{MINUS SIGN}20 %"}, lambda before: before * 0.8),
        ({}, {"dose": "x1.5"}, lambda before: before * 1.5),
    ],
)
def test_amounts_are_read_as_people_type_them(values, changes, before_to_after):
    move = what_if(start(), values, changes)["changes"][0]
    assert move["after"] == pytest.approx(before_to_after(move["before"]))


@pytest.mark.parametrize(
    ("values", "changes", "message"),
    [
        ({}, {}, "at least one"),
        ({"pj": 8}, {}, "did you mean 'ph'"),
        ({"ph": 15}, {}, "impossible"),
        ({"ph": "nan"}, {}, "no amount"),
        ({"dose": "-20%"}, {}, "is a change"),
        ({"outlet": "+3"}, {}, "is a change"),
        ({"outlet": "3 bar"}, {}, "cannot be converted"),
        ({}, {"outlet": "+10%"}, "no true zero"),
        ({}, {"dose": "-120%"}, "impossible"),
        ({"cycles": 5}, {"conductivity": "+5%"}, "twice"),
        ({"lsi": 1}, {}, "worked out from"),
    ],
)
def test_a_mistaken_question_is_refused_in_words(values, changes, message):
    with pytest.raises(InvalidInput, match=message):
        what_if(start(), values, changes)


@given(st.sampled_from(list(TOWER.spec.inputs)), st.floats(-1e13, 1e13), st.booleans())
def test_any_amount_gives_ordered_finite_figures_or_a_message(key, number, as_change):
    try:
        found = what_if(start(), *({key: number}, {})[:: -1 if as_change else 1])
    except InvalidInput as error:
        assert key in str(error)
        return
    if found["after"] is not None:
        assert 0 < found["low"] < found["after"] < found["high"] < np.inf
        assert found["after"] == pytest.approx(found["before"] * found["ratio"])


def test_a_study_answers_as_predict_does():
    study = LoadedModel(quick_predictor(RATE, make_specimens()))
    now = Situation.of_study(study).at({"material": "p110-9cr"})
    found = what_if(now, {"pco2": "10 to 30"}, {})
    assert found["ratio_low"] < 3**0.4 < found["ratio_high"] < 1.25 * found["ratio_low"]
    row = found["held"] | {"pco2": 30}
    factors = {
        key: np.array([v], object if isinstance(v, str) else float) for key, v in row.items()
    }
    assert found["after"] == pytest.approx(study.predictor.rate(factors).rate[0])
    assert what_if(now, {"material": "P110"}, {})["ratio"] == pytest.approx(2.4 / 0.07, rel=0.1)
    other = ({"field", "synthetic"} - {now.values["brine"]}).pop()
    assert what_if(now, {"brine": other}, {})["ratio"] is None
    assert what_if(now, {"material": "5Cr"}, {})["ratio"] is None
    assert not found["extrapolated"]
    assert what_if(now.at({"material": "5Cr"}), {"pco2": "10 to 30"}, {})["extrapolated"]
    with pytest.raises(InvalidInput, match="not a declared material"):
        what_if(now, {"material": "gold"}, {})


@pytest.mark.parametrize("seed", range(8))
def test_a_rate_that_wanders_by_itself_shows_no_effects(seed):
    effects = fit_effects(SENSOR, history := make_history(150, seed, related=False))
    for key in SENSOR.inputs:
        assert isinstance(effects.response(SENSOR, key, np.sort(history.column(key))), str)
