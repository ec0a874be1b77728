"""What a night takes from a virtual sensor that follows its probe."""

import numpy as np
import pytest

from corrocast.inference.adaptation import Adaptation, save_adaptation
from corrocast.inference.champion import load_champion
from corrocast.monitoring import issued, nightly_checks
from corrocast.storage.feature_files import save_history
from corrocast.storage.layout import Layout
from corrocast.storage.versions import champions
from tests.support.monitoring import Plant, ago, changed
from tests.support.service import new_site, train
from tests.support.training import LAST_DAY, SENSOR, SITE, make_history, quick_predictor

CALM = make_history(130)


@pytest.mark.parametrize("factor", [0.75, 1.3])
def test_a_verdict_keeps_a_dead_probes_last_rise_but_not_its_fall(tmp_path, factor):
    moved = changed(CALM, "rate", ago(CALM, 15), lambda rate: rate * factor)
    dead = changed(moved, "rate", ago(CALM, 2), lambda rate: rate * np.nan)
    sensor, layout = quick_predictor(SENSOR, dead, models=["linear"]), Layout(tmp_path)
    save_history(layout, "loop", dead)
    outlooks = nightly_checks.outlooks(SITE, layout, "loop", LAST_DAY, {SENSOR.name: sensor})
    judged, served = outlooks["loop"].estimates, sensor.estimate(dead)
    assert abs(np.log(served.drift[-1])) > 0.1
    assert judged.high == pytest.approx(served.high)
    assert judged.rate == pytest.approx(np.maximum(served.rate, served.without_drift().rate))


def test_days_that_a_champion_trained_on_never_count_as_issued(tmp_path):
    plant = Plant(tmp_path)
    plant.night(CALM, ago(CALM, 20))
    # The night's monitoring failed, and its training went on.
    sensor = quick_predictor(SENSOR, CALM.between(CALM.first_day, ago(CALM, 3)))
    sensor.card = sensor.card.model_copy(update={"version": "2"})
    plant.champions[SENSOR.name] = sensor
    plant.night(CALM, LAST_DAY, retrain=False)
    scores = issued.scored(plant.layout, sensor.card, CALM)
    assert scores.days[~scores.backtest].tolist() == [day.toordinal() for day in CALM.days[-3:]]


def test_a_model_that_stands_in_for_a_damaged_one_still_follows_the_record(tmp_path):
    train(layout := new_site(tmp_path), SENSOR.name)
    serving = load_champion(layout, SENSOR.name)
    (champions(layout)[SENSOR.name].folder / "card.json").write_text("{")
    save_adaptation(layout, SENSOR.name, Adaptation(days=[1], versions=[1], factors=[2]))
    assert load_champion(layout, SENSOR.name, serving).predictor.adaptation.factors == [2]
