"""The hazard benchmark, on a few seeds."""

from benchmarks.hazards import ALARMS, calm_nights, missed_hazards


def test_every_kind_of_hazard_is_an_alarm():
    assert list(missed_hazards(range(3), 28)) == []


def test_calm_plants_are_left_in_peace():
    levels = calm_nights(range(3), probe_faults=False)
    assert sum(levels[level] for level in ALARMS) <= 0.01 * levels.total()
    assert levels["ok"] >= 0.97 * levels.total()
