from datetime import date, timedelta

import numpy as np
import pytest

from corrocast.domain.specimens import Specimens
from corrocast.monitoring.drift_check import assess_drift
from corrocast.monitoring.rows import compare_requests, compare_rows
from corrocast.monitoring.snapshot import render, take_snapshot
from corrocast.monitoring.stored_drift import SCRIPT, DriftInputs
from tests.support.training import RATE, STEELS, make_specimens, quick_predictor

NIGHT = date(2025, 3, 1)


def page_of(comparisons):
    return render("coupons", comparisons, take_snapshot(comparisons, NIGHT, False), SCRIPT)


def verdicts(comparisons):
    return {found.finding.column: found.finding.verdict for found in comparisons}


def test_replicates_of_one_ordinary_condition_are_no_drift():
    rows = make_specimens(40)
    order = np.r_[np.arange(40), np.full(30, 7)]
    factors = {key: values[order] for key, values in rows.factors.items()}
    repeated = Specimens(factors, rows.rate[order], rows.group[order])
    assert set(verdicts(compare_rows(repeated, np.arange(70) >= 40, NIGHT)).values()) == {"steady"}


def test_few_earlier_conditions_are_not_calibrated():
    found = compare_rows(make_specimens(12), np.arange(12) >= 9, NIGHT)
    assert set(verdicts(found).values()) == {"not calibrated"}


def test_one_new_row_with_fixed_and_empty_factors_has_verdicts_and_a_page():
    rows = make_specimens(15)
    factors = {
        "velocity": np.r_[np.full(14, 0.1), 2],
        "chloride": np.r_[np.full(7, 0.3), np.full(8, 0.1 + 0.2)],
        "brine": np.array(["field"] * 13 + [None, "field"], object),
        "oxygen": np.full(15, np.nan),
    }
    found = list(compare_rows(Specimens(factors, rows.rate, rows.group), np.arange(15) > 13, NIGHT))
    assert [*verdicts(found).values()][:4] == ["drifted", "steady", "steady", "no data"]
    assert page_of(found).count("Data drift detected") == 1


def test_a_factor_in_small_numbers_can_drift():
    rows = make_specimens(48)
    molar = np.r_[np.linspace(1, 2, 40), np.full(8, 9)] * 1e-5
    found = compare_rows(Specimens({"x": molar}, rows.rate, rows.group), molar > 3e-5, NIGHT)
    assert verdicts(found)["x"] == "drifted"
    requests = [{"time": str(NIGHT), "x": 9e-5}] * 20
    assert verdicts(compare_requests({"x": molar[:40]}, requests)) == {"x": "drifted"}


def test_one_absurd_request_is_no_drift():
    trained = {"pco2": make_specimens(40).factors["pco2"]}
    requests = [{"time": str(NIGHT), "pco2": value} for value in [*trained["pco2"], 1e308]]
    found = list(compare_requests(trained, requests))
    assert verdicts(found) == {"pco2": "steady"}
    assert "Data drift not detected" in page_of(found)


def found_in(levels, asked, calls=1):
    rows = [{"time": f"{NIGHT}T00:00:0{n % calls}", "x": level} for n, level in enumerate(asked)]
    (found,) = compare_requests({"x": np.array(levels * 10, object)}, rows)
    return found.finding


@pytest.mark.parametrize("spelling", ["p110-3cr", " P110-3CR ", "P110 - 3Cr", "P110-3Cr."])
def test_a_spelling_that_the_service_accepts_is_no_drift(spelling):
    rows = make_specimens()
    assert quick_predictor(RATE, rows).spelled("material", spelling) == "P110-3Cr"
    found = found_in(list(STEELS), [spelling] * 31 + [" "])
    assert (found.verdict, found.detail) == (
        "steady",
        "P110-3Cr (31) in 31 rows checked from 1 request",
    )


def test_a_category_that_is_sent_as_a_number_counts():
    assert found_in(["1", "2"], [1] * 20).detail.startswith("1 (20) in 20 rows")


def test_each_level_is_counted_and_an_untrained_one_still_drifts():
    mixed = found_in(list("abcdef"), list("abc") * 7, calls=3).detail
    assert mixed == "a (7), b (7), c (7) in 21 rows checked from 3 requests"
    assert "and 2 more" in found_in(list("abcdef"), list("abcdef") * 4).detail
    unseen = found_in(list(STEELS), ["5Cr", "5cr"] * 10)
    assert unseen.verdict == "drifted" and unseen.detail.startswith("5Cr (20) in")


def test_requests_for_what_the_champion_has_just_learnt_are_no_drift():
    rows = make_specimens(48)
    rows.factors["material"][40:] = "5Cr"
    asked = [{"time": str(NIGHT), "material": "5Cr"}] * 20

    def verdict(trained_until):
        arrived = [None] * 40 + [NIGHT] * 8
        evidence = DriftInputs("coupons", RATE.study, False, rows, arrived, asked, trained_until)
        columns = assess_drift(evidence, {}, {}, NIGHT)[0].columns
        return next(c.verdict for c in columns if (c.of, c.column) == ("requests", "material"))

    assert (verdict(NIGHT - timedelta(1)), verdict(NIGHT)) == ("drifted", "steady")
