import csv
import io
from datetime import timedelta

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corrocast.domain.history import History
from corrocast.records.standing import Outlook
from corrocast.reports import charts, words
from corrocast.reports.circuits import CircuitSection
from corrocast.reports.contents import NightReport
from corrocast.reports.sensors import correlations
from corrocast.reports.tables import ReportTable
from tests.support.nights import LOOP, NIGHT, outlook, site_of


@given(st.floats(-1e15, 1e15, allow_subnormal=False))
def test_a_number_reads_back_within_half_a_percent(value):
    assert float(words.number(value).replace(",", "")) == pytest.approx(value, rel=0.005, abs=0)


@given(st.floats(0, 1, exclude_min=True, exclude_max=True))
def test_a_share_is_never_rounded_to_none_or_all(share):
    assert words.percent(share) not in ("0%", "100%")


@given(st.integers(0, 999))
def test_correlations_agree_with_pandas_over_gaps(seed):
    rng = np.random.default_rng(seed)
    daily = rng.normal(size=(40, 4)) @ rng.normal(size=(4, 4))
    daily[rng.random(daily.shape) < [0, 0.2, 0.5, 0.8]] = np.nan
    np.testing.assert_allclose(correlations(daily), pd.DataFrame(daily).corr(min_periods=10))


def test_a_constant_correlates_with_nothing():
    rising = np.arange(20.0)
    assert np.isnan(correlations(np.column_stack([rising, 7.1 + rising * 1e-15]))[0, 1])


def test_an_interval_does_not_bridge_a_gap():
    drawn = charts.ribbon([1, 2, 3, 4], [5, 6, None, 7], [8, 9, None, 10], "grey")
    assert drawn["x"] == [1, 2, 2, 1, None, 4, 4, None]
    assert drawn["y"] == [5, 6, 9, 8, None, 7, 10, None]


def test_a_circuits_chart_puts_each_rate_on_its_day_and_in_view():
    seen = outlook([40] + [2] * 100 + [np.nan, 3], estimated=[2, np.nan, 4], forecast=[6, 7])
    chart = CircuitSection(
        site_of(), "loop", NightReport(NIGHT, "ok", outlooks={"loop": seen})
    ).chart
    lines = {
        trace["name"]: (trace["x0"], trace["y"][-3:]) for trace in chart.data[1:] if "x0" in trace
    }
    assert lines == {
        "Measured": (str(NIGHT - timedelta(102)), [2, None, 3]),
        "Estimated": ("2025-02-27", [2, None, 4]),
        "Forecast": ("2025-03-02", [6, 7]),
    }
    recent, whole = chart.views["90 days"], chart.views["All"]
    assert 7 * 1.25 < recent["yaxis"]["range"][1] < 10 < 40 < whole["yaxis"]["range"][1]
    labels = {label["text"]: label["y"] for label in recent["annotations"]}
    assert (labels["very good"], labels["good"], labels["Limit"]) == (2, 4, 5)


def test_cleanings_are_marked_from_site_toml_and_from_a_maintenance_state():
    declared = {"sensors": {"work": {"kind": "maintenance"}}, "cleanings": [NIGHT - timedelta(2)]}
    daily = np.array([[0, 2], [np.nan, 2], [0.1, 2]])
    hourly = np.repeat(daily[:, None], 24, axis=1)
    history = History(NIGHT - timedelta(2), {"work": None, "rate": "mpy"}, daily, hourly)
    night = NightReport(NIGHT, "ok", outlooks={"loop": Outlook(history, None, None)})
    chart = CircuitSection(site_of(circuits={"loop": LOOP | declared}), "loop", night).chart
    assert chart.data[-1]["x"] == [NIGHT - timedelta(2), NIGHT]


def test_over_its_own_limit_a_circuit_is_in_the_red_and_has_no_kind_band():
    site = site_of(circuits={"loop": LOOP | {"limit": 2}})
    night = NightReport(NIGHT, "ok", outlooks={"loop": outlook([1.5, 2.5, 4.5])})
    section = CircuitSection(site, "loop", night)
    assert [row[-1] for row in section.table.rows] == [*["over the limit"] * 2, "very good"]
    view = section.chart.views["All"]
    red = [shape for shape in view["shapes"] if "179,38,30" in shape.get("fillcolor", "")]
    assert [(shape["y0"], shape["y1"]) for shape in red] == [(2, view["yaxis"]["range"][1])]
    assert max(label["y"] for label in view["annotations"]) == 2


def test_csv_keeps_text_as_text_and_labels_simulated_rows():
    table = ReportTable(
        "t", ["=name", "µm"], [["=1+1", -0.123456], ['a,"b"\nc', None]], simulated=True
    )
    assert list(csv.reader(io.StringIO(table.as_csv().decode("utf-8-sig")))) == [
        ["'=name", "µm", "Data"],
        ["'=1+1", "-0.123456", "simulated"],
        ['a,"b"\nc', "", "simulated"],
    ]
