"""How many tests does `suggest` need to reach the error that random choice has after 40?

A study is replayed from 15 rows. Each test is one of its other rows, whose rate is hidden until it
is chosen, and the error is that of a held-out fold. To keep this cheap, the mean of two models
stands in for a night's champion. The casing study has only 15 rows, so it cannot be replayed.
"""

import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor

from benchmarks.figures import Figure, show
from benchmarks.protocol import read_study
from corrocast.config.site import Site
from corrocast.config.spec import ProblemSpec
from corrocast.datasets.cases import Dataset
from corrocast.datasets.lab_preprocessors import Physical
from corrocast.datasets.preprocessor import log_rate, rate_floor
from corrocast.datasets.problem import pose
from corrocast.domain.arrays import Floats, Ints
from corrocast.domain.specimens import Specimens
from corrocast.models.forms.bayesian import regress
from corrocast.training.design import Design

FIRST, RANDOM, BATCH, MOST = 15, 40, 5, 60
POOL = 600  # A larger study offers this many of its rows.
STUDIES = ("sites/amine", "sites/soil", "more_sites/rebar")
Study = tuple[ProblemSpec, Specimens, Floats]


def simulated_study(seed: int, rows: int = 200) -> Study:
    """As in a real lab, most tests lie near a few favourite conditions."""
    random, count = np.random.default_rng(seed), 4 + seed % 4 * 2
    centres = random.uniform(-1, 1, (12, count))
    x = centres[random.choice(12, rows, p=random.dirichlet(np.full(12, 0.7)))]
    x = x + random.normal(0, 0.3, x.shape) * (random.random(x.shape) < 0.5)
    kind = random.choice(4, rows, p=[0.55, 0.25, 0.15, 0.05])
    slopes = random.normal(0, 0.6, count) * (random.random(count) < 0.7)
    logs = x @ slopes + random.normal(0, 0.7, 4)[kind] + 0.4 * np.sin(2.5 * x[:, 0])
    logs += 0.5 * x[:, 1] * x[:, 2] + random.normal(0, random.uniform(0.05, 0.3), rows)
    factors = {f"x{place}": column for place, column in enumerate(x.T)}
    declared = {key: {} for key in factors} | {"brine": {"kind": "category"}}
    factors["brine"] = kind.astype(str).astype(object)
    study = {"sources": ["lab"], "rate": {"unit": "mm/y"}, "factors": declared}
    tables = {"sources": {"lab": {"files": "*.csv"}}, "studies": {"lab": study}}
    spec = Site.model_validate({"name": "Simulated", **tables}).problem("lab/rate")
    groups = np.arange(rows).astype(str).astype(object)
    return spec, Specimens(factors, np.exp(logs), groups), np.arange(rows) % 5.0


def error(spec: ProblemSpec, whole: Dataset, train: Ints, test: Ints) -> float:
    encoder = Physical.fit(spec, whole.take(train))
    data, x = encoder.training_data(spec, whole.take(train)), encoder.encode(whole.take(test).cases)
    trees = ExtraTreesRegressor(30, random_state=0).fit(data.x, data.y[:, 0]).predict(x)
    smooth = np.clip(regress(data, curved=True).predict(x)[:, 0], *encoder.bounds)
    truth = log_rate(whole.measured[test, 0], rate_floor(whole.measured))
    return float(np.abs((trees + smooth) / 2 - truth).mean())


def suggested(spec: ProblemSpec, whole: Dataset, offered: Ints, most: int) -> Iterator[Ints]:
    """Gives the rows that are known after each batch. The first of `offered` are known already."""
    known, targets = offered[:FIRST], whole.take(offered).cases.factors
    while len(known) < FIRST + most:
        left = np.setdiff1d(offered, known)
        design = Design(spec, whole.take(known), targets)
        choices = design.choose(whole.take(left).cases.factors, targets, np.ones(len(offered)))
        known = np.append(known, left[[choice.candidate for choice in islice(choices, BATCH)]])
        yield known


def replay(study: Study, seed: int, most: int = MOST) -> tuple[float, Floats]:
    """Gives the error after random tests, and that after each batch of suggested ones."""
    spec, specimens, folds = study
    whole, random = pose(spec, specimens).whole, np.random.default_rng(seed)
    folds = folds[np.isfinite(specimens.rate) & (specimens.rate >= 0)]
    held = folds == np.unique(folds)[seed % len(np.unique(folds))]
    test, offered = np.flatnonzero(held), random.permutation(np.flatnonzero(~held))[:POOL]
    first, rest = offered[:FIRST], offered[FIRST:]
    draws = (np.append(first, random.choice(rest, RANDOM, replace=False)) for _ in range(3))
    by_chance = np.mean([error(spec, whole, rows, test) for rows in draws])
    batches = (first, *suggested(spec, whole, offered, most))
    return float(by_chance), np.array([error(spec, whole, rows, test) for rows in batches])


def share_needed(name: str, replays: list[tuple[float, Floats]]) -> Figure:
    goal, curve = (np.mean(part, axis=0) for part in zip(*replays, strict=True))
    tests = np.arange((len(curve) - 1) * BATCH + 1)
    reached = tests[np.interp(tests, tests[::BATCH], curve) <= goal]
    needed = int(reached[0]) if len(reached) else np.inf
    detail = (
        f"{needed if len(reached) else f'over {tests[-1]}'} tests to an error of {goal:.3f}, from "
        f"{curve[0]:.3f}; {curve[RANDOM // BATCH]:.3f} after {RANDOM}; {len(replays)} replays"
    )
    name = f"Suggested tests that match {RANDOM} random ones, as a share: {name}"
    return Figure(name, needed / RANDOM, at_most=0.7, detail=detail)


def measure(seeds: range = range(1000, 1020)) -> list[Figure]:
    figures = [share_needed("simulated", [replay(simulated_study(seed), seed) for seed in seeds])]
    for folder in STUDIES if (shared := os.environ.get("CORROCAST_SHARED")) else ():
        study = read_study(Path(str(shared)) / folder)
        figures.append(share_needed(study[0].subject, [replay(study, seed) for seed in seeds]))
    return figures


if __name__ == "__main__":
    show(measure())
