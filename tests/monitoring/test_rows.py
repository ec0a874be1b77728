from datetime import date

import numpy as np

from corrocast.domain.specimens import Specimens
from corrocast.monitoring.rows import compare_requests, compare_rows
from corrocast.monitoring.snapshot import render, take_snapshot
from corrocast.monitoring.stored_drift import SCRIPT
from tests.support.training import make_specimens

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
