import json
from dataclasses import replace

import numpy as np
import pytest

from corrocast.inference.predictor import Predictor
from corrocast.records.card import Holdout, ModelCard
from tests.support.training import (
    FORECAST,
    RATE,
    SENSOR,
    make_history,
    make_specimens,
    quick_train,
)


def test_the_folds_errors_are_those_of_their_own_days():
    outcome = quick_train(SENSOR, make_history(90))
    best = outcome.leaderboard[0]
    held = Holdout.model_validate_json(outcome.files["holdout.json"])
    misses = np.abs(np.log(np.divide(held.predicted, held.measured)))
    # Of 90 days, the scored folds begin on days 33, 41, 51, 63 and 78.
    by_fold = [part.mean() for part in np.split(misses, [8, 18, 30, 45])]
    assert best.folds == pytest.approx(by_fold)
    assert best.fold_spread == pytest.approx(np.std(by_fold, ddof=1))


def test_the_training_error_is_the_served_models_on_its_own_rows_and_shows_overfitting():
    rows = make_specimens()
    outcome = quick_train(RATE, rows, models=["log_linear", "extra_trees", "blend"])
    entries = {entry.model: entry for entry in outcome.leaderboard}
    fitted = Predictor(outcome.card, outcome.files).rate(rows.factors).rate
    served = entries[outcome.card.model]
    assert served.training_error == pytest.approx(np.abs(np.log(fitted / rows.rate)).mean())
    assert entries["extra_trees"].training_error < entries["extra_trees"].score.error
    assert all(entry.training_error > 0 for entry in entries.values())


def test_a_card_without_the_diagnostics_still_loads():
    stored = quick_train(FORECAST, make_history()).card.model_dump(mode="json")
    del stored["loss_curves"]
    for entry in stored["leaderboard"]:
        assert len(entry.pop("folds")) == 5 and entry.pop("training_error") > 0
    best = ModelCard.model_validate_json(json.dumps(stored)).leaderboard[0]
    assert (best.fold_spread, best.training_error) == (None, None)


def test_a_networks_loss_curve_is_on_the_card_and_not_among_its_settings():
    card = quick_train(SENSOR, make_history(60), models=["dense"]).card
    curve = card.loss_curves["dense"]
    assert (card.model, curve.steps[0], curve.steps[-1]) == ("dense", 0, 300)
    assert curve.training[-1] < curve.training[0] / 5 and not curve.held_out
    assert set(card.settings["dense"]) == {"weights", "steps"}


@pytest.mark.parametrize(("name", "preset"), [("dense", None), ("cnn", "paper_secondary")])
def test_noting_the_loss_changes_no_weight(name, preset):
    from tests.support.networks import briefly, sample_for

    plain = sample_for(name, 40, preset=preset)
    noted = replace(plain, final=True, notes={})
    epochs = 3 if preset else 1
    assert briefly(name, noted, epochs).export() == briefly(name, plain, epochs).export()
    assert "loss_curve" not in plain.notes
    curve = noted.notes["loss_curve"]
    assert len(curve["held_out"]) == (len(curve["steps"]) if preset else 0)
