"""Evidently's own page for a circuit or study, drawn from the samples that decided."""

import json
import re
import warnings
from html import escape

import pandas as pd
from evidently import DataDefinition, Dataset, Report
from evidently.legacy.model.dashboard import DashboardInfo
from evidently.legacy.utils.dashboard import dashboard_info_to_json
from evidently.metrics import ValueDrift
from jinja2 import Environment, PackageLoader

from corrocast.monitoring.distance import Comparison, Sample, method


def _label(place: int, comparison: Comparison) -> str:
    """Evidently reads markup in its titles, so only a plain name goes into one."""
    column, of = comparison.finding.column, comparison.finding.of
    plain = re.fullmatch(r"[^\W_]+(?:[_ -][^\W_]+)*", column)
    return f"{column if plain else f'#{place}'} ({of})"


def _dataset(samples: dict[str, Sample]) -> Dataset:
    texts = [label for label, sample in samples.items() if sample.dtype == object]
    frame = pd.DataFrame({label: pd.Series(sample) for label, sample in samples.items()})
    for label in texts:
        frame[label] = frame[label].map(escape, na_action="ignore")  # Plotly reads tags too
    numbers = [label for label in samples if label not in texts]
    # Values that differ only by rounding are too close together for Evidently's histograms.
    frame[numbers] = frame[numbers].map(lambda value: float(f"{value:.10g}"))
    return Dataset.from_pandas(
        frame, DataDefinition(numerical_columns=numbers, categorical_columns=texts)
    )


def _dashboard(labelled: dict[str, Comparison]) -> object:
    metrics, references, currents = [], {}, {}
    for label, found in labelled.items():
        if found.reference is not None and found.current is not None:
            references[label], currents[label] = found.reference, found.current
            test = method(found.reference)[0].name
            metrics.append(ValueDrift(column=label, method=test, threshold=found.finding.threshold))
    if not metrics:
        return None
    with warnings.catch_warnings(action="ignore"):
        snapshot = Report(metrics).run(_dataset(currents), _dataset(references))
    widgets = [widget for result in snapshot.metric_results.values() for widget in result.widget]
    return json.loads(dashboard_info_to_json(DashboardInfo(name="Drift", widgets=widgets)))


def render(subject: str, comparisons: list[Comparison], script: str, simulated: bool) -> str:
    labelled = {_label(place, found): found for place, found in enumerate(comparisons, 1)}
    pages = Environment(loader=PackageLoader("corrocast.monitoring", "."), autoescape=True)
    return pages.get_template("page.html").render(
        subject=subject,
        findings={label: found.finding for label, found in labelled.items()},
        dashboard=_dashboard(labelled),
        script=script,
        simulated=simulated,
    )
