"""The benchmark's figures, on a few seeds."""

import pytest

from benchmarks.screening import planted_faults, real_sites, river, unit_steps


@pytest.mark.parametrize("minutes", [20, 60])
def test_planted_faults_are_flagged_and_good_readings_stay(minutes):
    figures = planted_faults(range(2), minutes)
    assert [figure.verdict for figure in figures] == ["met"] * 3, figures


def test_changes_of_unit_are_found_among_the_other_faults():
    assert unit_steps(range(5)).value >= 95


def test_real_sites_lose_little_and_hold_nothing_for_its_unit(shared):
    figures = real_sites(shared)
    assert [figure.verdict for figure in figures] == ["met"] * 2, figures


def test_the_river_loses_its_dead_sensors_and_little_that_its_observatory_kept(shared):
    removed, kept = river(shared)
    assert "temp 177/177" in removed.detail
    assert kept.value < 0.25
