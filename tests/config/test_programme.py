"""What a circuit's coupons and borrowed sensor are held against."""

import pytest

from corrocast.config.programme import paired_sensors
from corrocast.config.site import Site
from corrocast.domain.alloys import find_alloy

SENSORS = {"ph": {"kind": "ph"}, "inlet": {"kind": "temperature", "unit": "degF"}}
PERIOD = {"start": "in", "end": "out"}
RATED = {"sources": ["rack"], "rate": {"column": "mpy", "unit": "mpy"}, "period": PERIOD}
WEIGHED = {"loss": {"column": "g", "unit": "g"}, "area": "22 cm2"}
STEEL = {"unit": "um/y", "metal": "carbon_steel", "limit": 76.2, "pitting": "imbalance"}
A = {"sources": ["log"], "loop": "open", "sensors": SENSORS, "probes": {"steel": STEEL}}


def site_of(materials=None, **circuits):
    sources = {"log": {"files": "log.csv", "time": "time"}, "rack": {"files": "rack.csv"}}
    return Site(
        name="Works", timezone="UTC", sources=sources, circuits=circuits, materials=materials or {}
    )


@pytest.mark.parametrize(
    ("names", "metal", "density"),
    [
        ("C1010;1018;mild steel;MS;G10100;AISI 1010;Mild Steel (C1010);A36", "carbon_steel", 7.86),
        ("CDA110;cda 110;C11000;UNS C12200;Copper;90/10;Cu-Ni 70/30;C706", "copper_alloy", 8.94),
        ("CDA 443;admiralty;C44300;Admiralty brass CDA443", "copper_alloy", 8.52),
        ("304;SS304;304 SS;S30400;Type 304L;304 steel;1.4301", "stainless_steel", 7.94),
        ("316L;316L stainless steel;UNS S31603", "stainless_steel", 7.98),
        ("aluminium;Aluminum;Al 1100;A96061;AA6061-T6", "aluminium", 2.70),
        ("galvanised;Galvanized steel;galv.", "galvanized_steel", 7.13),
    ],
)
def test_alloys_are_known_as_typed(names, metal, density):
    for name in names.split(";"):
        alloy = find_alloy(name)
        assert alloy and (alloy.metal, alloy.density) == (metal, density), name


@pytest.mark.parametrize(
    "name", ["", "Unobtainium", "copper 1010", "C", "9999", "steel copper", "C1100", "CDA 304"]
)
def test_an_unknown_or_contradictory_name_is_no_alloy(name):
    assert find_alloy(name) is None


def test_a_material_has_the_density_of_its_name_and_never_steels_by_default():
    declared = {name: {"chromium": 0} for name in ("copper", "L80", "Mystery")}
    materials = site_of(declared, a=A).materials
    assert [materials[name].density for name in declared] == [8.94, 7.86, None]


def test_each_metal_has_its_own_limit_in_the_coupons_unit():
    site = site_of(a=A | {"coupons": RATED | {"metal": {"column": "alloy"}}})
    limit = site.programmes["a"].limit
    assert [limit("carbon_steel"), limit("copper_alloy")] == pytest.approx([3, 0.35])
    assert limit("aluminium") is None
    own = RATED | {"metal": {"column": "alloy"}, "limit": {"aluminium": 1, "carbon_steel": 2}}
    limit = site_of(a=A | {"coupons": own}).programmes["a"].limit
    assert (limit("aluminium"), limit("carbon_steel")) == (1, 2)


def test_a_circuit_may_have_coupons_alone_and_its_limit_is_not_coppers():
    coupons = {"sources": ["rack"], "metal": {"column": "alloy"}, "period": PERIOD}
    site = site_of(b={"coupons": coupons | {"weight_loss": WEIGHED}, "limit": 3})
    programme = site.programmes["b"]
    assert (site.problems, programme.unit) == ({}, "mpy")
    assert (programme.limit("carbon_steel"), programme.limit("copper_alloy")) == (3, None)


def test_a_borrower_pairs_sensors_by_key_or_kind_and_takes_the_lenders_unit_and_limit():
    sensors = {"ph": {"kind": "ph"}, "basin": {"kind": "temperature", "unit": "degC"}}
    site = site_of(a=A, b={"sources": ["log"], "sensors": sensors, "like": "a.steel"})
    programme = site.programmes["b"]
    assert paired_sensors(site.circuits["a"].sensors, site.circuits["b"].sensors) == {
        "ph": "ph",
        "inlet": "basin",
    }
    assert (programme.unit, programme.limit("carbon_steel")) == ("um/y", 76.2)


def test_a_second_probe_leaves_the_first_ones_problems_as_they_were():
    first = A | {"probes": {}, "probe": {"unit": "mpy"}, "limit": 4}
    both = first | {"probes": {"steel": STEEL}, "coupons": RATED}
    both["exclude"] = [{"sensor": "steel_pitting", "from": "2026-01-01", "reason": "Loose"}]
    before, after = site_of(a=first).problems, site_of(a=both).problems
    assert after["a/sensor"].model_dump() == before["a/sensor"].model_dump()
    assert list(after["a.steel/forecast"].inputs) == ["ph", "inlet", "rate"]


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"like": "a"}, "did you mean|choose from"),
        ({"like": "a.steel", "probe": {"unit": "mpy"}}, "no probe of its own"),
        ({"like": "a.steel", "metal": "copper_alloy"}, "not of copper_alloy"),
        ({"like": "a.steel", "sensors": {"x": {}}}, "none of this circuit's sensors"),
        ({"coupons": RATED | {"metal": "mithril"}}, "unknown metal"),
        ({"coupons": RATED | {"limit": {"steel": 3}}}, "unknown metal"),
        ({"coupons": RATED | {"sources": ["rak"]}}, "did you mean 'rack'"),
        ({"coupons": RATED | {"metal": {"column": "m"}, "limit": 3}}, "each metal"),
        ({"coupons": {"sources": ["rack"], "period": PERIOD}}, "or weight_loss"),
    ],
)
def test_mistakes_are_named(keys, said):
    with pytest.raises(ValueError, match=said):
        site_of(a=A, b={"sources": ["log"], "sensors": SENSORS} | keys)
