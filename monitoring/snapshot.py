"""Evidently's snapshot of a circuit or study, and its page, from the samples that decided."""

import json
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime, time
from html import escape

import pandas as pd
import plotly.io
from evidently import DataDefinition, Dataset, Report
from evidently.core.report import Snapshot
from evidently.legacy.model.dashboard import DashboardInfo
from evidently.legacy.utils.dashboard import dashboard_info_to_json
from evidently.metrics import ValueDrift
from jinja2 import Environment, PackageLoader

from corrocast.monitoring.calibrated import FINDINGS, CalibratedDrift, CalibratedDriftCount
from corrocast.monitoring.distance import Comparison, Sample, method

# Plotly copies its template into every chart. The default one styles dozens of kinds of chart, and
# would be two thirds of a snapshot, so this keeps only what Evidently's bars and lines show of it.
_AXIS = {"gridcolor": "white", "zerolinecolor": "white", "automargin": True}
_TEMPLATE = {"layout": {"plot_bgcolor": "#E5ECF6", "xaxis": _AXIS, "yaxis": _AXIS}}


@contextmanager
def _small_template() -> Iterator[None]:
    templates = plotly.io.templates
    usual, templates["corrocast"] = templates.default, _TEMPLATE
    templates.default = "corrocast"
    try:
        yield
    finally:
        templates.default = usual


def _label(place: int, comparison: Comparison) -> str:
    """Evidently reads markup in its titles, so only a plain name goes into one."""
    column, of = comparison.finding.column, comparison.finding.of
    plain = re.fullmatch(r"[^\W_]+(?:[_ -][^\W_]+)*", column)
    return f"{column if plain else f'#{place}'} ({of})"


def _dataset(samples: dict[str, Sample]) -> Dataset:
    texts = [label for label, sample in samples.items() if sample.dtype == object]
    frame = pd.DataFrame({label: pd.Series(sample) for label, sample in samples.items()})
    for label in texts:
        frame[label] = frame[label].map(escape, na_action="ignore")  # Plotly reads tags too.
    numbers = [label for label in samples if label not in texts]
    # Values that differ only by rounding are too close together for Evidently's histograms.
    frame[numbers] = frame[numbers].map(lambda value: float(f"{value:.10g}"))
    return Dataset.from_pandas(
        frame, DataDefinition(numerical_columns=numbers, categorical_columns=texts)
    )


def _labelled(comparisons: list[Comparison]) -> dict[str, Comparison]:
    return {_label(place, found): found for place, found in enumerate(comparisons, 1)}


def take_snapshot(comparisons: list[Comparison], night: date, simulated: bool) -> Snapshot:
    labelled, references, currents = _labelled(comparisons), {}, {}
    metrics = [CalibratedDriftCount()]
    for label, found in labelled.items():
        if found.reference is not None and found.current is not None:
            references[label], currents[label] = found.reference, found.current
            test = method(found.reference)[0].name
            metrics.append(CalibratedDrift(column=label))
            metrics.append(ValueDrift(column=label, method=test, threshold=found.finding.threshold))
    rows = [{"label": label, **found.finding.model_dump()} for label, found in labelled.items()]
    table = pd.DataFrame(rows, columns=["label", "verdict", "distance", "threshold"])
    findings = Dataset.from_pandas(table, DataDefinition(numerical_columns=[]))
    samples = (_dataset(currents), _dataset(references)) if currents else (findings, None)
    with warnings.catch_warnings(action="ignore"), _small_template():
        return Report(metrics, tags=["simulated"] * simulated).run(
            *samples,
            additional_data={FINDINGS: findings},
            timestamp=datetime.combine(night, time()),
            name=f"Night of {night}",
        )


def render(subject: str, comparisons: list[Comparison], snapshot: Snapshot, script: str) -> str:
    """The page's own table gives our verdicts, so only Evidently's charts are drawn below it."""
    results = snapshot.metric_results.values()
    charts = (result for result in results if result.display_name.startswith("Value drift"))
    dashboard = DashboardInfo(name="Drift", widgets=[w for result in charts for w in result.widget])
    pages = Environment(loader=PackageLoader("corrocast.monitoring", "."), autoescape=True)
    return pages.get_template("page.html").render(
        subject=subject,
        findings={label: found.finding for label, found in _labelled(comparisons).items()},
        dashboard=json.loads(dashboard_info_to_json(dashboard)) if dashboard.widgets else None,
        script=script,
        simulated="simulated" in snapshot.report.tags,
    )
