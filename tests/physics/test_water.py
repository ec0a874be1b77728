"""The water indices against published worked examples."""

from pytest import approx

from corrocast.physics import water


def test_langelier_and_ryznar():
    saturation = water.saturation_ph(celsius=25, tds=400, calcium=240, alkalinity=180)
    assert saturation == approx(7.310, abs=5e-4)
    assert water.langelier(7.5, saturation) == approx(0.19, abs=5e-3)
    assert water.ryznar(7.5, saturation) == approx(7.12, abs=5e-3)


def test_puckorius_as_in_ufc_3_240_13fn():
    assert water.puckorius(alkalinity=100, ph_saturation=6.77) == approx(6.07, abs=5e-3)


def test_larson_skold():
    assert water.larson_skold(chloride=180, sulfate=120, alkalinity=250) == approx(1.516, abs=5e-4)
