"""Estimates and forecasts as they were issued, and their errors against the probe."""

from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np

from corrocast.domain.arrays import Floats, Ints, Mask
from corrocast.domain.history import RATE, History
from corrocast.domain.predictions import Predictions
from corrocast.inference.adaptation import Adaptation, save_adaptation
from corrocast.records.card import ModelCard
from corrocast.storage.layout import Layout
from corrocast.storage.ledger import ledger
from corrocast.storage.runs import stamp
from corrocast.storage.versions import load_holdout, versions

FORECAST_STANDS_DAYS = 3  # An older forecast no longer keeps an alert open.
REMEMBERED_DAYS = 365  # A night scores no older predictions, so its work does not grow.


def by_day(estimates: Predictions | None, history: History) -> Floats:
    """Gives the estimated rate on each day of the history, or NaN."""
    rates = np.full(len(history), np.nan)
    if estimates:
        rates[[(day - history.first_day).days for day in estimates.dates]] = estimates.rate
    return rates


def record(
    layout: Layout, card: ModelCard, answers: list[Predictions], backtest: bool = False
) -> None:
    """What is on record for a day stays as it is."""
    problem, unit = card.spec.name, card.spec.unit
    rows = [
        (problem, unit, str(issued), str(day), backtest, card.version, card.error, *figures)
        for answer in answers
        for issued, day, *figures in zip(
            answer.issued or answer.dates,
            answer.dates,
            answer.rate,
            answer.low,
            answer.high,
            strict=True,
        )
        if np.isfinite(figures).all()
    ]
    with ledger(layout, write=True) as db:
        db.executemany("INSERT OR IGNORE INTO issued VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
        if card.spec.kind == "forecast" and not backtest:
            times = {(*row[:3], stamp()) for row in rows}
            db.executemany("INSERT OR IGNORE INTO issue_times VALUES (?, ?, ?, ?)", times)


def record_backtest(layout: Layout, card: ModelCard) -> None:
    """A first champion's out-of-fold days show what errors to expect before any was issued."""
    stored = versions(layout, card.spec.name)
    if not (folder := next((v.folder for v in stored if v.version == card.version), None)):
        return
    holdout = load_holdout(folder)
    days = [date.fromisoformat(label) for label in holdout.labels]
    eves = [day - timedelta(1) for day in days] if card.spec.kind == "forecast" else []
    rate, low, high = np.array([holdout.predicted, holdout.low, holdout.high])
    record(layout, card, [Predictions(rate, rate, low, high, [], days, eves)], backtest=True)


def last_issued(layout: Layout, card: ModelCard) -> date | None:
    with ledger(layout) as db:
        query = "SELECT max(issued) FROM issued WHERE problem = ? AND unit = ?"
        newest = db.execute(query, (card.spec.name, card.spec.unit)).fetchone()[0]
    return date.fromisoformat(newest) if newest else None


def highest_forecast(layout: Layout, problem: str, unit: str, today: date) -> float:
    """Gives the highest rate that was lately forecast for any day after today."""
    issued_since = today - timedelta(FORECAST_STANDS_DAYS)
    with ledger(layout) as db:
        query = (
            "SELECT max(rate) FROM issued WHERE problem = ? AND unit = ? "
            "AND issued BETWEEN ? AND ? AND day > ?"
        )
        given = (problem, unit, str(issued_since), str(today), str(today))
        return float(db.execute(query, given).fetchone()[0] or 0)


@dataclass(frozen=True)
class Scored:
    """Each array has a place per measured day, oldest first. A forecast's horizons are averaged."""

    days: Ints  # These are ordinals.
    backtest: Mask
    excess: Floats  # This is ln(measured / predicted).
    error: Floats
    missed: Floats  # This share of the intervals left the measured rate out.
    expected_error: Floats  # This is from the card of the champion that answered.
    version: Floats  # This is that champion's number.

    def __len__(self) -> int:
        return len(self.days)


def scored(layout: Layout, card: ModelCard, history: History) -> Scored:
    """Scores against the probe's values as they stand, so that corrections and exclusions count."""
    first = max(history.first_day, history.last_day - timedelta(REMEMBERED_DAYS))
    with ledger(layout) as db:
        rows = db.execute(
            "SELECT day, backtest, expected_error, version, rate, low, high FROM issued "
            "WHERE problem = ? AND unit = ? AND day BETWEEN ? AND ?",
            (card.spec.name, card.spec.unit, str(first), str(history.last_day)),
        ).fetchall()
    days = np.array([date.fromisoformat(row[0]).toordinal() for row in rows], np.int64)
    figures = np.array([row[1:] for row in rows], float).reshape(-1, 6)
    truth = history.select({RATE: card.spec.unit}).column(RATE)
    measured = truth[days - history.first_day.toordinal()]
    known = np.isfinite(measured)
    backtest, expected, version, *rates = figures[known].T
    measured, rate, low, high = np.log(np.maximum([measured[known], *rates], card.floor))
    days, place = np.unique(days[known], return_inverse=True)

    def daily(values: Floats | Mask) -> Floats:
        return np.asarray(np.bincount(place, values) / np.bincount(place), float)

    return Scored(
        days,
        daily(backtest) > 0,
        daily(measured - rate),
        daily(np.abs(measured - rate)),
        daily((measured < low - 1e-6) | (measured > high + 1e-6)),
        daily(expected),
        daily(version),
    )


def adapt_intervals(layout: Layout, card: ModelCard, history: History) -> None:
    """Stores what the misses so far ask of the next intervals. Training has used the backtest."""
    scores = scored(layout, card, history)
    live = ~scores.backtest
    misses = scores.days[live], scores.version[live], scores.missed[live]
    save_adaptation(layout, card.spec.name, Adaptation.of(*misses, card.spec.unit))
