"""Units as plants, labs and oilfields spell them."""

import pytest

from corrocast.domain.units import conversion, convert, difference, quantity

SAME = {
    "1 mpy": "1 MPY|1 mils/yr|1 mil per year",
    "1.0 mpy": "0.0254 mmpy|0.0254 MM/Y|25.4 µm/a|0.001 ipy|0.0254 mm y-1",
    "1 mV": "1 MV|1 mv|0.001 V",
    "1 mg/L": "1 Mg/L|1 MG/L|1 mg/l|1 PPM|1000 ppb|1000 μg/L|1 mg·L⁻¹|1 ppm as CaCO3|1 mg/L CaCO3",
    "1 mS/cm": "1 MS/cm|1 MS/CM|1 ms/cm|1000 umho/cm|1000 µmhos/cm|1000 US/CM|1 dS/m|0.1 S/M",
    "42 gal/d": "1 bbl/d|1 BPD|1 bwpd|1 STB/D|0.001 Mbbl/d|1.75 GPH",
    "1 m3/h": "4.40287 GPM|1 M3/H|1 m³/hr|1 m^3/h|1 m3h|16.6667 LPM|0.277778 L/S|0.00634013 MGD",
    "1000000 ft3/day": "1 MMscfd|1 MMSCF/D|1000 Mscf/d|1000 mcfd|28316.8 Sm3/d",
    "1 atm": "14.69595 PSI|14.69595 psia|0 psig|0 barg|0 kPa(g)|1.01325 bar (a)|1.03323 kg/cm2",
    "10 barg": "11.01325 BAR|145.0377 PSIG|1 MPag|1.101325 mpa|10 bar g|10.19716 kgf/cm2g",
    "100 degC": "100 °C|100 ºC|100 ℃|100 Deg C|100 oC|100 DEG_C|212 DEGF|212 ° F|373.15 K",
    "100 mg/L as CaCO3": "40.048 mg/L as Ca|121.942 ppm as HCO3|5.6029 °dH|5.8418 gpg",
    "50.04 ppm as CaCO3": "1 meq/L|1 mval/l|50.04 mg CaCO3/L|20.04 mg Ca/L|35.45 mg/L Cl",
    "1000 uS/cm": "1 MS cm-1|1000 µS/cm @25C|1000 uS/cm at 25 °C",
    "1 L/h": "1000 ML/H",
    "1 MGD": "1 mgal/d|1 MGAL/DAY",
    "1 mol/L": "1 M|1000 mM|1000 MMOL/L|1000000 µM",
    "1 m/s": "1 M/S|3.28084 FT/S|3.28084 fps",
    "13 %": "13 wt%|13 wt.%|13 mol %",
    "1 in2": "1 sq in|6.4516 CM2|645.16 MM²",
}


@pytest.mark.parametrize(("plain", "others"), SAME.items())
def test_spellings_of_one_quantity(plain, others):
    number, unit = plain.split(" ", 1)
    found = {other: quantity(other, unit) for other in others.split("|")}
    assert found == pytest.approx(dict.fromkeys(found, float(number)), rel=2e-5)
    for other in found:
        written, spelled = other.split(" ", 1)
        assert convert(float(number), unit, spelled) == pytest.approx(float(written), 1e-4, 1e-4)


@pytest.mark.parametrize(
    ("unit", "into"),
    [
        *((unit, "mm/y") for unit in ("µA/cm²", "uA/cm2", "mA/cm2", "mdd", "g/m2/h", "%", "")),
        ("mg/L as Ca", "mg/L"),
        ("mg/L as P", "mg/L as CaCO3"),
        ("meq/L", "mg/L"),
        ("mg/L", "meq/L"),
        ("Mm3/d", "m3/h"),
        ("µM", "um"),
        ("ppt", "L"),
        ("psig", "mV"),
    ],
)
def test_what_would_be_a_guess_is_refused(unit, into):
    with pytest.raises(ValueError, match=r"unknown unit|cannot be converted"):
        conversion(unit, into)


def test_a_difference_gains_no_atmosphere():
    assert difference("5000 psig", "psi") == difference("5000 psi", "psig") == 5000
