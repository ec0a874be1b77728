"""Scores the champions that training picks by itself, on five real sites and on simulated loops.

With `--real`, only the real sites are run.
"""

import os
import sys
from collections import Counter
from collections.abc import Callable, Iterable
from datetime import date
from functools import partial
from pathlib import Path
from statistics import fmean, geometric_mean

import numpy as np

from benchmarks.figures import Figure, show
from benchmarks.protocol import DAY, Backtest, Models, Trial, read_plant, try_plant, try_study
from corrocast.config.spec import ProblemKind, ProblemSpec
from corrocast.demo.loop import ZONE, simulate_loop
from corrocast.domain.history import RATE
from corrocast.screening.features import build_history

# Errors measured under the same folds: the best of the papers' models, AutoGluon, Chronos-2 and
# statsforecast; then the model that its paper declares the winner, where that was run: CNN-LSTM,
# the dense network, and the better of CNN and LSTM.
PEERS: dict[ProblemKind, dict[str, tuple[float, float | None]]] = {
    "rate": {"amine": (0.105, 0.105), "casing": (0.415, 1.358), "soil": (0.523, None)},
    "sensor": {"coast_probe": (0.359, 0.378), "year_probe": (0.568, 0.568)},
    "forecast": {"coast_probe": (0.655, 0.695), "year_probe": (0.639, 2.592)},
}
TARGETS = {"rate": 0.6, "sensor": 0.75, "forecast": 1.0}
SEEDS = range(1000, 1003)
DAYS, FOLD_DAYS = 400, 90  # the last two stretches of 90 days are tested
RHYTHMS = {"read every 20 minutes": 20, "read once a day with gaps": 1440}
MISSED_ROUNDS = 0.2

Pairs = dict[str, tuple[Trial, Trial]]  # the champion's and the baseline's, by site or seed


def _paired(trials: dict[str, Callable[[Models], Trial]], models: Models) -> Pairs:
    return {name: (trial(models), trial(())) for name, trial in trials.items()}


def _listed(values: dict[str, float]) -> str:
    return ", ".join(f"{name} {value:.3g}" for name, value in values.items())


def _picked(trials: Iterable[Trial]) -> str:
    counts = Counter(name for trial in trials for name in trial.champions)
    return ", ".join(f"{name} ×{count}" for name, count in counts.most_common())


def _intervals(title: str, pairs: Pairs) -> list[Figure]:
    covered = {name: own.coverage for name, (own, _) in pairs.items()}
    scores = {name: own.interval_score / base.interval_score for name, (own, base) in pairs.items()}
    return [
        Figure(
            f"{title}: 90% intervals cover", fmean(covered.values()), 0.85, 0.95, _listed(covered)
        ),
        Figure(f"{title}: lowest cover", min(covered.values()), at_least=0.75),
        Figure(
            f"{title}: interval score over the baseline's",
            geometric_mean(scores.values()),
            at_most=1,
            detail=_listed(scores),
        ),
    ]


def real_sites(kind: ProblemKind, models: Models = None) -> list[Figure]:
    sites, peers = Path(os.environ["CORROCAST_SHARED"]) / "sites", PEERS[kind]
    trials: dict[str, Callable[[Models], Trial]] = {
        name: partial(try_study, sites / name)
        if kind == "rate"
        else partial(try_plant, read_plant(sites / name, kind))
        for name in peers
    }
    pairs = _paired(trials, models)
    figures, to_winner = [], {}
    for name, (own, base) in pairs.items():
        best, winner = peers[name]
        detail = f"{own.error:.3f} against {best}; baseline {base.error:.3f}; {_picked([own])}"
        title = f"{name}/{kind}: error over the best peer's"
        figures.append(Figure(title, own.error / best, at_most=1.1, detail=detail))
        if winner:
            to_winner[name] = own.error / winner
    overall = geometric_mean(figure.value for figure in figures)
    title = f"Real {kind} problems"
    return [
        *figures,
        Figure(f"{title}: error over the best peers'", overall, at_most=TARGETS[kind]),
        Figure(
            f"{title}: error over the papers' winners'",
            geometric_mean(to_winner.values()),
            detail=_listed(to_winner),
        ),
        *_intervals(title, pairs),
        *(
            Figure(f"{n}/{kind}: loss over measured", own.loss_ratio)
            for n, (own, _) in pairs.items()
        ),
    ]


def simulated_plant(kind: ProblemKind, seed: int, minutes: int) -> Backtest:
    """With every fault of the demo. The test falls in another season for each seed."""
    last = date(2025, 1 + 4 * seed % 12, 28)
    loop = simulate_loop(seed, DAYS, last, minutes)
    if minutes == 1440:
        missed = np.random.default_rng(seed).random(len(loop.frame)) < MISSED_ROUNDS
        loop.frame.loc[missed, list(loop.faults)] = np.nan
    spec = ProblemSpec(
        subject="loop", kind=kind, declared=loop.circuit, timezone=ZONE.key, simulated=True
    )
    history = build_history(loop.circuit, ZONE, loop.readings())
    measured = dict(zip(history.days, history.column(RATE).tolist(), strict=True))
    ends = (last - FOLD_DAYS * DAY, last)
    folds = [(end - (FOLD_DAYS - 1) * DAY, end) for end in ends]
    return Backtest(spec, loop.readings(), measured, folds)


def simulated_loops(
    kind: ProblemKind, rhythm: str, seeds: Iterable[int] = SEEDS, models: Models = None
) -> list[Figure]:
    plants = {f"seed {seed}": simulated_plant(kind, seed, RHYTHMS[rhythm]) for seed in seeds}
    pairs = _paired({name: partial(try_plant, plant) for name, plant in plants.items()}, models)
    errors = {name: own.error for name, (own, _) in pairs.items()}
    losses = {name: own.loss_ratio for name, (own, _) in pairs.items()}
    title = f"Simulated {kind}, {rhythm}"
    return [
        Figure(
            f"{title}: error over the baseline's",
            geometric_mean(own.error / base.error for own, base in pairs.values()),
            at_most=1,
            detail=f"{_listed(errors)}; {_picked(own for own, _ in pairs.values())}",
        ),
        *_intervals(title, pairs),
        Figure(
            f"{title}: loss over measured, furthest from 1",
            max(losses.values(), key=lambda ratio: abs(ratio - 1)),
            0.9,
            1.1,
            _listed(losses),
        ),
    ]


def measure(simulated: bool = True) -> list[Figure]:
    figures = [figure for kind in PEERS for figure in real_sites(kind)]
    for kind in ("sensor", "forecast") if simulated else ():
        figures += [figure for rhythm in RHYTHMS for figure in simulated_loops(kind, rhythm)]
    return figures


if __name__ == "__main__":
    show(measure(simulated="--real" not in sys.argv))
