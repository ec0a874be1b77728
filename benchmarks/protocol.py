"""Trains on one part of the data as a night would, and answers for the rest."""

import csv
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import date, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np

from benchmarks.inboxes import survey
from corrocast.config.site import load_site
from corrocast.config.spec import HORIZON_DAYS, ProblemSpec
from corrocast.datasets.preprocessor import log_rate, rate_floor
from corrocast.domain.arrays import Floats, Mask
from corrocast.domain.history import RATE, History
from corrocast.domain.predictions import Predictions
from corrocast.domain.readings import EVER, Readings
from corrocast.domain.specimens import Specimens
from corrocast.inference.intervals import COVERAGE
from corrocast.inference.predictor import Predictor
from corrocast.screening.clock import end_of
from corrocast.screening.evenings import evenings
from corrocast.screening.features import build_history
from corrocast.training.job import Job, as_table
from corrocast.training.model_selection import train

DAY = timedelta(1)
Models = Collection[str] | None  # None is every model, and () the baseline alone


def _interval_score(measured: Floats, low: Floats, high: Floats) -> float:
    missed = np.abs(measured - np.clip(measured, low, high))
    return float(np.mean(high - low + 2 / (1 - COVERAGE) * missed))


@dataclass
class Trial:
    """Answers beside what was measured, over all the folds."""

    champions: list[str] = field(default_factory=list)
    parts: list[Floats] = field(default_factory=list)
    planned: "Trial | None" = None  # The same forecasts, told their week's true sensor means.

    def add(self, answers: Predictions, measured: Floats) -> None:
        part = np.array([measured, answers.rate, answers.mean, answers.low, answers.high])
        self.parts.append(part[:, np.isfinite(measured)])

    def champion(self, spec: ProblemSpec, data: History | Specimens, models: Models) -> Predictor:
        outcome = train(Job(spec, as_table(spec, data), date.today()), models)
        if failures := [entry for entry in outcome.leaderboard if entry.failure]:
            raise RuntimeError(f"{spec.name}: {failures}")
        self.champions.append(outcome.card.model)
        return Predictor(outcome.card, outcome.files)

    @property
    def error(self) -> float:
        measured, rate, *_ = np.hstack(self.parts)
        return float(np.abs(np.log(rate / measured)).mean())

    @property
    def coverage(self) -> float:
        measured, _, _, low, high = np.hstack(self.parts)
        return float(np.mean((measured >= low) & (measured <= high)))

    @property
    def interval_score(self) -> float:
        """Gneiting and Raftery's, in the rate's unit: the width, plus a charge for each miss."""
        measured, _, _, low, high = np.hstack(self.parts)
        return _interval_score(measured, low, high)

    @property
    def log_interval_score(self) -> float:
        """The same on ln(rate), so that it has no unit and no few high rates decide it.

        The floor comes from the measured rates alone, so that commits can be compared.
        """
        measured, _, _, low, high = np.hstack(self.parts)
        return _interval_score(*log_rate(np.array([measured, low, high]), rate_floor(measured)))

    @property
    def loss_ratio(self) -> float:
        measured, _, mean, *_ = np.hstack(self.parts)
        return float(mean.sum() / measured.sum())


def _file_rows(folder: Path) -> list[dict[str, str]]:
    with next((folder / "inbox").glob("*.csv")).open(newline="") as file:
        return list(csv.DictReader(file))


def read_study(folder: Path) -> tuple[ProblemSpec, Specimens, Floats]:
    """A real site's only study, and each specimen's fold."""
    site = load_site(folder)
    (spec,) = site.problems.values()
    rows = survey(site, folder).lab_rows[spec.subject]
    folds = np.array([float(row["fold"]) for row in _file_rows(folder)])[rows.line - 2]
    return spec, Specimens(rows.factors, rows.rate, rows.group), folds


def among(specimens: Specimens, rows: Mask) -> Specimens:
    factors = {key: cells[rows] for key, cells in specimens.factors.items()}
    return Specimens(factors, specimens.rate[rows], specimens.group[rows])


def try_study(folder: Path, models: Models) -> Trial:
    spec, specimens, folds = read_study(folder)
    trial = Trial()
    for fold in np.unique(folds):
        champion = trial.champion(spec, among(specimens, folds != fold), models)
        test = among(specimens, folds == fold)
        trial.add(champion.rate(test.factors), test.rate)
    return trial


@dataclass(frozen=True)
class Backtest:
    """A circuit's readings, the daily rates to be predicted, and each fold's first and last day."""

    spec: ProblemSpec
    readings: dict[str, Readings]
    measured: dict[date, float]
    folds: list[tuple[date, date]]

    def until(self, day: date, keys: Collection[str]) -> History:
        zone = ZoneInfo(self.spec.timezone)
        known = {key: self.readings[key].between(-EVER, end_of(day, zone)) for key in keys}
        return build_history(self.spec.circuit, zone, known)

    def rates(self, days: list[date]) -> Floats:
        return np.array([self.measured.get(day, np.nan) for day in days])


def read_plant(folder: Path, kind: str) -> Backtest:
    """The rates to be predicted are plain daily means of the file, untouched by screening."""
    site = load_site(folder)
    (name,) = site.circuits
    rates: dict[date, list[float]] = {}
    folds: dict[int, list[date]] = {}
    for row in _file_rows(folder):
        day = date.fromisoformat(row["time"][:10])
        if row["rate"]:
            rates.setdefault(day, []).append(float(row["rate"]))
        folds.setdefault(int(row["fold"]), []).append(day)
    return Backtest(
        site.problem(f"{name}/{kind}"),
        survey(site, folder).readings[name],
        {day: float(np.mean(values)) for day, values in rates.items()},
        [(min(days), max(days)) for fold, days in sorted(folds.items()) if fold >= 0],
    )


def try_plant(plant: Backtest, models: Models, plan: bool = False) -> Trial:
    """With `plan`, the champions of a forecast also fill `Trial.planned`."""
    spec, trial = plant.spec, Trial(planned=Trial() if plan else None)
    if plan:
        known = plant.until(max(plant.measured), plant.readings.keys() - {RATE})
        known = known.select({key: sensor.unit for key, sensor in spec.circuit.sensors.items()})
    for first, last in plant.folds:
        champion = trial.champion(spec, plant.until(first - DAY, spec.circuit.variables), models)
        days = [first + offset * DAY for offset in range((last - first).days + 1)]
        if spec.kind == "sensor":
            sensors = plant.until(last, plant.readings.keys() - {RATE})
            trial.add(champion.estimate(sensors, days), plant.rates(days))
            continue
        # As for the peers, a forecast counts if all its seven days are in the data.
        newest = max(plant.measured) - HORIZON_DAYS * DAY
        issues = [day - DAY for day in days if day - DAY <= newest]
        for window, *_ in evenings(spec.circuit, ZoneInfo(spec.timezone), plant.readings, issues):
            answers = champion.forecast(window)
            trial.add(answers, measured := plant.rates(answers.dates))
            if trial.planned:
                week = known.between(answers.dates[0], answers.dates[-1]).daily
                trial.planned.add(champion.forecast(window, week), measured)
    return trial
