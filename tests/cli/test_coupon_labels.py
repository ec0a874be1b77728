"""How the commands label a circuit that has only coupons."""

import pytest

from corrocast.config.placeholders import NO_UNIT
from corrocast.storage.runs import begin_run, finish_run
from tests.support.commands import corrocast
from tests.support.coupons import Tower, steel
from tests.support.screening import day


def test_check_labels_the_simulated_coupons_of_a_circuit_without_a_probe(tmp_path):
    tower = Tower(tmp_path)
    tower.edit('"inbox/rack/*.csv"', '"inbox/rack/*.csv"\nsimulated = true')
    tower.weigh(steel(0, 90, 2))
    assert "b (simulated): no probe" in corrocast("check", "--site", tmp_path).stdout


def test_check_shows_no_stand_in_for_the_unit_of_a_coupon_s_rate(tmp_path):
    tower = Tower(tmp_path)
    tower.weigh(steel(0, 90, 2))
    tower.edit('unit = "mpy"', f'unit = "{NO_UNIT}"')
    shown = corrocast("check", "--site", tmp_path, status=2).stdout
    assert "coupons (mpy)" in shown and "mm/y" not in shown


@pytest.mark.parametrize("simulated", [False, True])
def test_a_verdict_without_a_model_says_whether_its_data_is_simulated(tmp_path, simulated):
    tower = Tower(tmp_path)
    tower.edit('"inbox/rack/*.csv"', f'"inbox/rack/*.csv"\nsimulated = {str(simulated).lower()}')
    found = {"b": {"verdict": "ok", "reason": "It lost little.", "action": ""}}
    finish_run(tower.layout, begin_run(tower.layout, day(90), "night"), {"assets": found})
    assert ("simulated data" in corrocast("status", "--site", tmp_path).stdout) == simulated
