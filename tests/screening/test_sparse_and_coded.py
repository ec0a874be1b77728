"""Rows read once a day, unlisted codes for no value, and weather that looks like a unit."""

from datetime import date, datetime, timedelta

import numpy as np
import pytest

from corrocast.domain.readings import Flag
from corrocast.screening.findings import findings
from corrocast.screening.rules import circuit_rules
from tests.support.sources import Plant, csv

START = datetime(2024, 3, 1)


def screened(folder, read, hours=1, key="x", **sensor):
    plant = Plant(folder, sensors={"x": sensor})
    rows = [(START + timedelta(hours=hours * n), value) for n, value in enumerate(read)]
    circuit = plant.site.circuits["loop"]
    sensors = circuit_rules(circuit, plant.site.zone, plant.read(csv(*rows, header=f"time,{key}")))
    flags = {name: rules.flags() for name, rules in sensors.items()}
    return flags[key], findings(circuit, sensors, flags)


@pytest.mark.parametrize("every", [1, 7])
def test_a_row_belongs_to_its_day_whatever_its_hour(tmp_path, every):
    rng = np.random.default_rng(every)
    read = np.column_stack((rng.normal([8, 3], 0.1, (40, 2)), np.arange(40) % 9 > 0))
    histories = []
    for n, hours in enumerate(([0] * 40, [17] * 40, rng.integers(9, 14, 40).tolist())):
        sensors = {"ph": {}, "on": {"kind": "running"}}
        plant = Plant(tmp_path / str(n), "America/Chicago", sensors)
        rows = [(START + timedelta(every * d, hours=hours[d]), *read[d]) for d in range(40)]
        plant.ingest(a=csv(*rows, header="time,ph,rate,on"))
        histories.append(plant.history())
    first, *others = histories
    assert first.column("ph")[every : 2 * every] == pytest.approx([read[1, 0]] * every)
    for other in others:
        assert other.first_day == date(2024, 3, 1)
        np.testing.assert_allclose(other.hourly, first.hourly)
        np.testing.assert_allclose(other.daily, first.daily)


@pytest.mark.parametrize(
    ("low", "high", "code", "run"),
    [(3, 4, -200, 6), (2, 1400, -200, 30), (-5, 15, -99, 2), (7, 8, -1, 3), (20, 30, 999.9, 1)],
)
def test_an_unlisted_code_is_set_aside_with_a_hint(tmp_path, low, high, code, run):
    read = np.random.default_rng(1).uniform(low, high, 80).round(2)
    read[20 : 20 + run] = read[-run:] = code
    flags, found = screened(tmp_path, read)
    assert ((flags == Flag.STATUS) == (read == code)).all()
    assert any(f"missing = [{code}]" in finding.detail for finding in found)


@pytest.mark.parametrize(
    ("read", "keys"),
    [
        ([300, 310, 305, 290, -180, -200, -200, -200, -190, 280, 300], {}),
        ([3, 5, 2, 0, 4, 1, -6, -6, -6, 2, 3], {}),
        ([0, 0, -1, -1, 0, 0, 0, -1, -1], {}),
        ([70, 60, 85, 75, 99, 99, 99, 65], {}),
        ([3, 4, 3.5, 3.2, 999, 999, 3.3], {"saturates_at": 999}),
        ([3, 4, 3.5, 3.2, 999, 999, 3.3], {"key": "rate"}),
    ],
)
def test_an_upset_a_frost_and_the_top_of_a_scale_are_no_codes(tmp_path, read, keys):
    assert Flag.STATUS not in screened(tmp_path, read, **keys)[0]


@pytest.mark.parametrize("unit", ["degC", "degF"])
def test_no_cold_spell_is_a_change_of_unit(tmp_path, unit):
    for seed in range(25):
        rng = np.random.default_rng(seed)
        air = rng.normal(rng.uniform(-6, 4), rng.uniform(2.5, 5), 45)
        air[33:38] = air[32] - rng.uniform(12, 17) + rng.normal(0, 1.5, 5)
        read = air if unit == "degC" else air * 1.8 + 32
        flags, _ = screened(tmp_path, read.round(1), 24, kind="temperature", unit=unit)
        assert Flag.UNIT_CHANGE not in flags, seed


@pytest.mark.parametrize(
    ("level", "unit", "scale", "offset"), [(2, "degC", 1.8, 32), (2, "barg", 14.504, 0)]
)
def test_a_true_change_of_unit_is_still_held_out(tmp_path, level, unit, scale, offset):
    read = np.random.default_rng(2).normal(level, 0.05, 200)
    read[120:] = read[120:] * scale + offset
    flags, _ = screened(tmp_path, read.round(3), unit=unit)
    assert (flags[120:] == Flag.UNIT_CHANGE).all()
