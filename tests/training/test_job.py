import numpy as np
import pytest

from corrocast.training.job import as_table, data_key, fingerprint
from tests.support.training import SENSOR, make_history, quick_train

VALUES = [np.arange(5.0)]


def edited(**keys):
    return SENSOR.model_copy(
        update={"declared": SENSOR.circuit.with_probe("rate").model_copy(update=keys)}
    )


@pytest.mark.parametrize("keys", [{"limit": 9.0}, {"bands": {"fine": 99.0}}, {"loop": "closed"}])
def test_an_edit_that_changes_no_fit_makes_a_new_card_from_the_kept_ones(keys):
    table = as_table(SENSOR, make_history(40))
    assert data_key(edited(**keys), VALUES) == data_key(SENSOR, VALUES)
    assert fingerprint(edited(**keys), table) != fingerprint(SENSOR, table)


def test_an_edit_that_a_model_reads_discards_the_kept_fits():
    sensors = SENSOR.circuit.sensors
    for keys in ({"preset": "paper_primary"}, {"sensors": sensors | {"ph": sensors["turbidity"]}}):
        assert data_key(edited(**keys), VALUES) != data_key(SENSOR, VALUES)


def test_new_bands_reach_the_card_and_leave_the_kept_folds_as_they_are():
    first = quick_train(SENSOR, history := make_history(60))
    spec = edited(bands={"fine": 99.0})
    second = quick_train(spec, history, champion=first.card, memory=first.memory)
    assert second.promote and second.card.spec.rating.tops == {"fine": 99.0}
    assert second.memory == first.memory
