"""A virtual sensor that a circuit without a probe borrows."""

import numpy as np
import pandas as pd
import pytest

from corrocast import open_site
from corrocast.api.answering import Answerer
from corrocast.domain.errors import NoModel, UnknownProblem
from corrocast.domain.history import History
from corrocast.inference.borrowed import load_borrowed
from corrocast.services.registry import promote
from corrocast.storage.feature_files import load_history
from tests.support.coupons import DAYS, Tower, steel
from tests.support.screening import day
from tests.support.training import quick_train, wander

BORROWER = """like = "a"
sources = ["plant"]
sensors = { ph = { kind = "ph" }, basin = { kind = "temperature", unit = "degF" } }
"""
LENDER = """
[circuits.a]
sources = ["plant"]
probe = { unit = "um/y" }
sensors = { ph = { kind = "ph" }, inlet = { kind = "temperature", unit = "degC" } }
"""


def water(seed, days):
    """Gives pH, degrees Celsius and the lender's rate in mpy, by day and hour."""
    random = np.random.default_rng(seed)
    ph, inlet, rest = (wander(random, 24 * days, 0.99).reshape(-1, 24) for _ in range(3))
    return 8 + 0.2 * ph, 25 + 3 * inlet, np.exp(-0.2 * ph + 0.15 * inlet + 0.03 * rest)


@pytest.fixture(scope="module")
def champion(tmp_path_factory):
    spec = Tower(tmp_path_factory.mktemp("lender"), BORROWER, rest=LENDER).site.problem("a/sensor")
    hourly = np.dstack(water(1, 200)) * (1, 1, 25.4)
    units = {"ph": None, "inlet": "degC", "rate": "um/y"}
    return quick_train(spec, History(day(0), units, hourly.mean(axis=1), hourly), day(199))


class Borrower(Tower):
    """It corrodes 1.6 times as fast as its lender would in the same water."""

    def __init__(self, root, champion=None):
        super().__init__(root, BORROWER, rest=LENDER)
        ph, inlet, rate = water(2, DAYS)
        self.values, self.true = {"ph": ph, "basin": 32 + 1.8 * inlet}, 1.6 * rate.mean(axis=1)
        if champion:
            promote(self.layout, champion.card, champion.files, champion.reason)
        self.store()
        self.weigh(*(steel(a, a + 90, self.true[a : a + 90].mean()) for a in range(0, 360, 90)))

    def estimates(self, night):
        model = load_borrowed(self.site, self.layout, "b", day(night))
        return model, model.predictor.estimate(load_history(self.layout, "b"))


def test_coupons_set_the_level_and_narrow_the_interval(tmp_path, champion):
    tower = Borrower(tmp_path, champion)
    (bare, none), (_, one), (model, four) = map(tower.estimates, (50, 100, 399))
    widths = [np.median(made.high / made.rate) for made in (none, one, four)]
    assert widths[0] > 3 > widths[1] > widths[2] > 1.2
    assert np.median(np.abs(np.log(four.rate / tower.true))) < 0.06
    assert none.extrapolated.all() and not bare.card.skill and model.card.skill
    assert model.warnings[0].startswith("borrowed from a, and scaled ×1.")


def test_borrowing_raises_an_alarm_but_never_gives_the_all_clear(tmp_path, champion):
    tower = Borrower(tmp_path, champion)
    tower.edit("limit = 3", "limit = 30")
    early = tower.verdict(50)
    assert early.level == "unknown" and "borrowed from a" in early.reason
    tower.edit("limit = 30", "limit = 3")
    tower.values["ph"][370:380] = 7.4 + tower.values["ph"][370:380] % 0.02
    tower.values["basin"][370:380] = 85 + tower.values["basin"][370:380] % 0.5
    assert tower.levels(368, 378, 395) == ["ok", "suspect", "ok"]
    assert "borrowed from a" in tower.verdict(378).reason


def test_a_lender_without_a_champion_is_named(tmp_path):
    tower = Borrower(tmp_path)
    assert "no sensor to borrow yet" in tower.verdict(365).reason
    with pytest.raises(NoModel, match="a/sensor"):
        Answerer(tower.layout, bundled=False).estimate("b")


def test_requests_are_in_the_borrowers_keys_and_units_and_are_labelled(tmp_path, champion):
    tower = Borrower(tmp_path, champion)
    times = pd.date_range(day(365), periods=24, freq="h")
    frame = pd.DataFrame({"time": times, "ph": 8 + np.sin(range(24)) / 50, "basin": 77.0})
    table = open_site(tower.root).predict("b/sensor", frame)
    answerer = Answerer(tower.layout)
    rows = frame.assign(time=times.map(pd.Timestamp.isoformat)).to_dict("records")
    answer = answerer.estimate("b", readings=rows)
    assert answer["predictions"][0]["rate"] == pytest.approx(table["rate"][0])
    assert (table["rate"][0], answer["unit"]) == (pytest.approx(1.6, rel=0.1), "mpy")
    assert "borrowed" in answer["model"] and "borrowed" in table["warnings"][0][-1]
    listed = answerer.problems()["b/sensor"]
    assert listed["inputs"]["basin"]["trained"]["low"] > 50
    assert answerer.estimate(**listed["example"])["predictions"]
    with pytest.raises(UnknownProblem, match="b has no probe"):
        answerer.forecast("b")
    with pytest.raises(NoModel, match="bundle"):
        Answerer(tower.layout, bundled=True).estimate("b", readings=rows)
