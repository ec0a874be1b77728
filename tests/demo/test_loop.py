from datetime import date

import numpy as np

from corrocast.demo.loop import simulate_loop

LAST = date(2025, 6, 30)


def test_two_years_hold_every_fault_of_the_paper():
    steady, intermittent = (simulate_loop(0, 730, LAST, intermittent=i) for i in (False, True))
    assert steady.frame[["orp", "conductivity", "chlorine"]].max().tolist() == [1000, 5000, 5]
    assert (steady.frame[["chlorine", "conductivity", "rate"]].min() < 0).all()
    assert steady.frame["ph"].isna().any()
    cleaned = steady.faults["rate"] == "cleaning"
    assert np.max(steady.frame["rate"][cleaned] / steady.truth[cleaned]) > 3
    good_days = intermittent.frame["time"][intermittent.faults["rate"] == ""]
    assert good_days[intermittent.frame["rate"].notna()].dt.date.max() == date(2023, 10, 29)
    assert set(intermittent.frame["running"].dropna()) == {0, 1}


def test_a_seed_gives_one_loop():
    one, again, other = (simulate_loop(seed, 20, LAST).frame for seed in (1, 1, 2))
    assert one.equals(again)
    assert not one.equals(other)
