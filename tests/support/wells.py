"""Sites and questions for the tests of wells."""

from datetime import date

from corrocast.config.site import Site
from corrocast.integrity.remaining_life import assess
from corrocast.records.life import LifeQuestion

TODAY = date(2024, 1, 1)
TUBING = {"od": "4.5 in", "wall": "0.271 in", "grade": "L80", "pressure": "5000 psi"}
PLATE = {"wall": "10 mm", "required_wall": "6 mm"}
FACTORS = {
    "material": {"kind": "material"},
    "temperature": {"kind": "temperature", "unit": "degC"},
    "pco2": {"kind": "co2_pressure", "unit": "MPa"},
}


def site_with(factors=FACTORS, simulated=False, **wells):
    probe = {"unit": "mpy", "saturates_at": 100}
    return Site.model_validate(
        {
            "name": "Works",
            "timezone": "UTC",
            "sources": {"files": {"files": "inbox/*.csv", "time": "time", "simulated": simulated}},
            "circuits": {"loop": {"sources": ["files"], "probe": probe, "sensors": {"ph": {}}}},
            "studies": {
                "lab": {"sources": ["files"], "rate": {"unit": "mm/y"}, "factors": factors}
            },
            "materials": {"22Cr": {"chromium": 22}},
            "wells": wells,
        }
    )


def ask(site=None, predictor=None, history=None, today=TODAY, as_read=None, **keys):
    question = LifeQuestion.model_validate(keys)
    return assess(question, site, lambda _: predictor, lambda _: history, today, lambda _: as_read)


def surveys(method="wall", **by_year):
    """From keywords such as y2010=10.0, in millimetres."""
    return [{"date": f"{key[1:]}-01-01", method: f"{mm} mm"} for key, mm in by_year.items()]


def says(sentences, words):
    return any(words in sentence for sentence in sentences)
