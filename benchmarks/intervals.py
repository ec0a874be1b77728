"""Measures the 90% intervals on simulated studies and plants, and beyond a study's range."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from statistics import fmean, geometric_mean

import numpy as np
from scipy.stats import spearmanr

from benchmarks.figures import Figure, show
from benchmarks.interval_cases import simulate_plant, simulate_study
from benchmarks.protocol import Models, Trial, among, read_study
from corrocast.config.spec import ProblemKind, ProblemSpec
from corrocast.datasets.cases import gather
from corrocast.datasets.problem import LEAST_ROWS
from corrocast.domain.arrays import Floats, Mask
from corrocast.domain.history import RATE, History
from corrocast.domain.specimens import Specimens
from corrocast.inference.adaptation import Adaptation

STUDY_SEEDS, PLANT_SEEDS = range(5000, 5016), range(5000, 5008)
# The networks and the searches would take most of the time, and calibration treats all alike.
QUICK = ("linear", "log_linear", "extra_trees", "damped_level", "recent_median", "blend")
TRAINED_SHARE = 0.6  # A plant's later days are answered without another fit.
LEAST_COVER, MOST_COVER = 0.83, 0.97


def top_fifth(values: Floats) -> Mask:
    """Equal values stay together, so that every row that is held out lies beyond the rest."""
    cut = np.nanquantile(values, 0.8)
    return np.asarray(values > cut if (values > cut).any() else values >= cut)


def harshest_fifths(spec: ProblemSpec, specimens: Specimens) -> dict[str, Mask]:
    """Marks the hottest rows, and the harsh end of the number that the rate follows most."""
    fifths, follows = {}, {}
    for key, factor in spec.inputs.items():
        values = specimens.factors[key]
        if factor.nature.text or len(np.unique(values[np.isfinite(values)])) < 2:
            continue
        follows[key] = spearmanr(values, specimens.rate, nan_policy="omit").statistic
        if factor.kind == "temperature":
            fifths[f"highest {key}"] = top_fifth(values)
    if follows:
        key = max(follows, key=lambda key: abs(follows[key]))
        end, sign = ("highest", 1) if follows[key] > 0 else ("lowest", -1)
        fifths[f"{end} {key}"] = top_fifth(sign * specimens.factors[key])
    return fifths


def try_rows(
    spec: ProblemSpec, specimens: Specimens, train: Mask, test: Mask, models: Models
) -> Trial:
    """A row of a category that training never saw gets no answer, and does not count."""
    trial, tested = Trial(), among(specimens, test)
    answers = trial.champion(spec, among(specimens, train), models).rate(tested.factors)
    trial.add(answers, np.where(np.isnan(answers.rate), np.nan, tested.rate))
    return trial


def held_out_fifths(folder: Path, models: Models = None) -> list[Figure]:
    """Trains a real site's study without each of its harshest fifths, and answers for that."""
    spec, specimens, _ = read_study(folder)
    figures = []
    for name, out in harshest_fifths(spec, specimens).items():
        if np.sum(~out) < LEAST_ROWS:  # A small study may have most of its rows at one value.
            continue
        trial = try_rows(spec, specimens, ~out, out, models)
        detail = f"{trial.parts[0].shape[1]} rows; interval score {trial.log_interval_score:.3g}"
        title = f"{folder.name}: cover of the fifth with the {name}, held out"
        figures.append(Figure(title, trial.coverage, at_least=0.85, detail=detail))
    return figures


def try_days(spec: ProblemSpec, history: History, models: Models) -> tuple[Trial, Trial]:
    """Gives the later days' answers as calibrated, and as adapted each night to their misses."""
    fixed, adapted, first = Trial(), Trial(), int(TRAINED_SHARE * len(history))
    days, rates, sensor = history.days, history.column(RATE), spec.kind == "sensor"
    champion = fixed.champion(spec, history.between(days[0], days[first - 1]), models)
    missed: dict[int, list[bool]] = {}
    for place in range(first, len(history)):
        known = np.array([day for day in sorted(missed) if day < days[place].toordinal()], int)
        shares = np.array([fmean(missed[day]) for day in known])
        adaptation = Adaptation.of(known, 0.0 * known, shares)
        for trial, champion.adaptation in ((fixed, Adaptation()), (adapted, adaptation)):
            if sensor:
                answers = champion.estimate(history.window(days[place]), [days[place]])
            else:
                answers = champion.forecast(history.window(days[place - 1]))
            trial.add(answers, measured := gather(rates, place + np.arange(len(answers))))
        for at in np.flatnonzero(np.isfinite(measured)):
            held = answers.low[at] - 1e-9 <= measured[at] <= answers.high[at]
            missed.setdefault(answers.dates[at].toordinal(), []).append(not held)
    return fixed, adapted


def _summary(title: str, trials: Iterable[Trial], beyond: bool = False) -> list[Figure]:
    covers, scores = zip(*((t.coverage, t.log_interval_score) for t in trials), strict=True)
    low, high = sum(c < LEAST_COVER for c in covers), sum(c > MOST_COVER for c in covers)
    detail = (
        f"{min(covers):.2f} to {max(covers):.2f}; of {len(covers)}, {low} under {LEAST_COVER} "
        f"and {high} over {MOST_COVER}"
    )
    cover = Figure(f"{title}: 90% intervals cover", fmean(covers), LEAST_COVER, MOST_COVER, detail)
    return [
        replace(cover, at_least=0.85, at_most=None) if beyond else cover,
        Figure(f"{title}: interval score on ln(rate)", geometric_mean(scores)),
    ]


def simulated_studies(seeds: Iterable[int] = STUDY_SEEDS, models: Models = QUICK) -> list[Figure]:
    within, beyond = [], []
    for spec, specimens, rows in map(simulate_study, seeds):
        tested = np.arange(len(specimens.rate)) < rows
        hot = top_fifth(specimens.factors["temperature"])
        within.append(try_rows(spec, specimens, tested, ~tested, models))
        beyond.append(try_rows(spec, specimens, tested & ~hot, hot, models))
    return [
        *_summary("Simulated studies", within),
        *_summary("Simulated studies, hottest fifth held out", beyond, beyond=True),
    ]


def simulated_plants(
    kind: ProblemKind, seeds: Iterable[int] = PLANT_SEEDS, models: Models = QUICK
) -> list[Figure]:
    pairs = [try_days(*simulate_plant(kind, seed), models) for seed in seeds]
    return [
        *_summary(f"Simulated {kind}, as calibrated", (fixed for fixed, _ in pairs)),
        *_summary(f"Simulated {kind}, adapted each night", (adapted for _, adapted in pairs)),
    ]


def measure() -> list[Figure]:
    return [*simulated_studies(), *simulated_plants("sensor"), *simulated_plants("forecast")]


def real_studies() -> list[Figure]:
    sites = sorted(Path(os.environ["CORROCAST_SHARED"]).glob("*sites/*/site.toml"))
    studies = [path.parent for path in sites if "[studies." in path.read_text()]
    return [figure for folder in studies for figure in held_out_fifths(folder)]


if __name__ == "__main__":
    show(measure())
