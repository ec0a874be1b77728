"""Drift of rows that have no order in time: new lab results and served requests."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import date

import numpy as np
import pandas as pd

from corrocast.config.source import folded
from corrocast.domain.arrays import Mask
from corrocast.domain.history import RATE
from corrocast.domain.specimens import Factors, Specimens
from corrocast.monitoring.distance import Comparison, Sample, compared, distance
from corrocast.monitoring.stored_drift import Requests
from corrocast.plurals import count
from corrocast.records.drift import ColumnDrift, Stream

FEWEST_KNOWN = 10  # Fewer earlier conditions or days cannot show what is usual.
NAMED_LEVELS = 4  # A sentence names this many materials or categories, and counts the rest.
FEWEST_REQUESTS = 20  # Fewer rows may be one person trying the service out.
DRAWS = 100  # This many resampled batches show how far new rows can lie by chance.
# A threshold is this multiple of the furthest distance that the site's own data can give.
ROW_MARGIN, REQUEST_MARGIN = 1.25, 1.1
ABSURD_SPREADS = 10  # A value this far beyond the reference has drifted, and more adds nothing.
DISJOINT = float(np.sqrt(np.log(2)))  # Samples with nothing in common have this Jensen-Shannon gap.


def _present(values: Sample) -> Mask:
    return np.asarray(pd.notna(values))


def _unassessed(key: str, of: Stream, known: int, new: int) -> Comparison | None:
    if not new:
        return Comparison(ColumnDrift(column=key, of=of, verdict="no data", detail="no new values"))
    if known < FEWEST_KNOWN:
        detail = f"needs {FEWEST_KNOWN} earlier conditions or days, and has {known}"
        return Comparison(ColumnDrift(column=key, of=of, verdict="not calibrated", detail=detail))
    return None


def _threshold(reference: Sample, batches: Iterable[Sample], margin: float) -> float:
    """It lies past the furthest of the batches that the site's own history could have brought."""
    worst = max(distance(reference, batch) for batch in batches)
    if reference.dtype == object:
        return min(max(margin * worst, DISJOINT / 2), (worst + DISJOINT) / 2)
    return max(margin * worst, 1.0)


def _drawn_in(reference: Sample, current: Sample) -> Sample:
    """Clips the values, so that one absurd value among many neither decides nor overflows."""
    if reference.dtype == object:
        return current
    reach = ABSURD_SPREADS * (reference.std() if np.ptp(reference) else abs(reference[0]) or 1)
    return np.asarray(np.clip(current, reference.min() - reach, reference.max() + reach))


def _magnified(values: Sample, reference: Sample) -> Sample:
    """Evidently divides by a spread of at least 0.001, which would hide drift in small numbers."""
    if reference.dtype == object or not 1e-9 * np.abs(reference).max() < reference.std() < 1e-3:
        return values
    return np.asarray(values / reference.std())


def _span(values: Sample) -> str:
    ends = (f"{float(f'{end:.3g}'):,g}" for end in (values.min(), values.max()))
    return " to ".join(dict.fromkeys(ends))


def _tally(levels: Iterable[str]) -> str:
    """Names the commonest levels, each with its number of rows."""
    ranked = Counter(levels).most_common()
    named = ", ".join(f"{level} ({rows:,})" for level, rows in ranked[:NAMED_LEVELS])
    return f"{named} and {rest:,} more" if (rest := len(ranked[NAMED_LEVELS:])) else named


def _contrast(what: str, reference: Sample, current: Sample) -> str:
    if reference.dtype != object:
        return f"{_span(current)} in {what}, against {_span(reference)} in the training data"
    known = set(reference)
    if unseen := [level for level in current if level not in known]:
        return f"{_tally(unseen)} in {what}, which the training data lacks"
    return f"{_tally(current)} in {what}"


def compare_rows(specimens: Specimens, new: Mask, since: date) -> Iterator[Comparison]:
    """Compares new lab rows with the earlier ones. Replicates count as one condition."""
    for key, measured in {**specimens.factors, RATE: specimens.rate}.items():
        known, arrived = ~new & _present(measured), new & _present(measured)
        by_condition = pd.Series(measured[known]).groupby(specimens.group[known])
        conditions = list(by_condition.indices.values())
        if unassessed := _unassessed(key, "inputs", len(conditions), arrived.sum()):
            yield unassessed
            continue
        values = measured
        if key == RATE:  # Rates span decades, and may be 0.
            values = np.arcsinh(measured / (np.quantile(measured[known], 0.1) or 1.0))
        values = _magnified(values, values[known])
        reference, size = values[known], (DRAWS, len(set(specimens.group[arrived])))
        draws = np.random.default_rng(0).integers(len(conditions), size=size)
        batches = (reference[np.concatenate([conditions[at] for at in drawn])] for drawn in draws)
        threshold = _threshold(reference, batches, ROW_MARGIN)
        detail = _contrast(count(arrived.sum(), "new row"), measured[known], measured[arrived])
        current = _drawn_in(reference, values[arrived])
        yield compared(key, "inputs", reference, current, threshold, detail, since)


def _answered(key: str, reference: Sample, requests: Requests) -> list[tuple[object, object]]:
    """Gives each row's time and value. A level is read as the service reads it, in any spelling."""
    given = [(request["time"], request.get(key)) for request in requests]
    if reference.dtype != object:  # A factor's kind may have changed since a request.
        return [(time, value) for time, value in given if isinstance(value, int | float)]
    levels = set(reference)
    spelled = {folded(level): level for level in sorted(levels)}
    texts = ((time, str(value)) for time, value in given if isinstance(value, str | int))
    return [
        (time, text if text in levels else spelled.setdefault(folded(text), text))
        for time, text in texts
        if folded(text)
    ]


def compare_requests(trained: Factors, requests: Requests) -> Iterator[Comparison]:
    """Callers may dwell on any one condition that the champion knows, but not beyond them all."""
    if len(requests) < FEWEST_REQUESTS:
        return
    since = date.fromisoformat(min(str(request["time"]) for request in requests)[:10])
    for key, values in trained.items():
        reference = values[_present(values)]
        given = _answered(key, reference, requests)
        current = np.array([value for _, value in given], values.dtype)
        if unassessed := _unassessed(key, "requests", len(reference), len(current)):
            yield unassessed
            continue
        calls = count(len({time for time, _ in given}), "request")  # Its rows share their time.
        detail = _contrast(f"{count(len(given), 'row')} checked from {calls}", reference, current)
        current = _magnified(_drawn_in(reference, current), reference)
        reference = _magnified(reference, reference)
        if values.dtype == object:
            ends = list(pd.Series(reference).value_counts().index[-1:])
        else:
            ends = [reference.max() if current.mean() > reference.mean() else reference.min()]
        threshold = _threshold(reference, [np.array(ends, values.dtype)], REQUEST_MARGIN)
        yield compared(key, "requests", reference, current, threshold, detail, since)
