from datetime import date

import numpy as np

from corrocast.monitoring.distance import Comparison, compared
from corrocast.monitoring.snapshot import render, take_snapshot
from corrocast.monitoring.stored_drift import SCRIPT, StoredDrift, publish
from corrocast.records.drift import ColumnDrift, Drift
from corrocast.storage.layout import Layout
from tests.support.browser import chromium, opened

NIGHT = date(2025, 3, 1)
MARKUP = "</script><img src=gone.png> ![x](gone.png) <a href='gone.html'>pH</a>"


def test_evidently_shows_the_same_verdicts_offline_and_names_stay_text(tmp_path):
    numbers = np.random.default_rng(0).normal(size=200)
    steels = np.array(["P110", MARKUP] * 10, object)
    comparisons = [
        compared(MARKUP, "inputs", numbers, numbers[:12] + 3, 2.0, "shifted", NIGHT),
        compared("inlet", "inputs", numbers, numbers[:12] + 1, 2.0, "wandering", NIGHT),
        compared("material", "requests", steels, steels[1:4], 0.5, MARKUP, NIGHT),
        Comparison(ColumnDrift(column="orp", of="inputs", verdict="no data")),
    ]
    page = render(MARKUP, comparisons, take_snapshot(comparisons, NIGHT, True), SCRIPT)
    drift = Drift(subject="loop", columns=[])
    stored = StoredDrift(fingerprint="", drift=drift, alerts=[], search_again=[], page=page)
    publish(Layout(tmp_path), "loop", NIGHT, stored)
    path = tmp_path / "reports/2025-03-01/evidently-loop.html"
    assert path.stat().st_size < 40_000

    with chromium() as browser, opened(browser, path.as_uri()) as shown:
        shown.wait_for_selector("#evidently .js-plotly-plot")
        evidently = shown.inner_text("#evidently")
        assert evidently.count("Data drift detected") == 1
        assert evidently.count("Data drift not detected") == 2
        for found in comparisons[:3]:
            assert f"Drift score: {round(found.finding.distance, 3)}" in evidently
        assert shown.inner_text("tr:has(.drifted) th") == MARKUP
        assert "simulated" in shown.inner_text("h1")
        assert shown.locator("img, a[*|href*=gone]").count() == 0
