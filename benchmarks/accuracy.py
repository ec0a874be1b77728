"""Scores the champions that training picks by itself, on eight sites of real measurements."""

import os
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

from benchmarks.figures import Figure, show
from benchmarks.intervals import LEAST_COVER, MOST_COVER, real_studies
from benchmarks.protocol import Trial, read_plant, try_plant, try_study
from corrocast.config.spec import ProblemKind

UNSEEN = "more_sites"  # No model or setting was chosen on the sites in this folder.
WORST, WITH_PLAN = 1.05, 0.7
TARGETS = {"rate": (0.58, 0.85), "sensor": (0.85, 0.85), "forecast": (0.97, 0.95)}  # All, unseen.


@dataclass(frozen=True)
class Problem:
    """The best peer's error was measured under the same folds; `peers.py` measures it again."""

    folder: str
    kind: ProblemKind
    peer: str
    peer_error: float

    @property
    def name(self) -> str:
        return f"{Path(self.folder).name}/{self.kind}"

    def trial(self) -> Trial:
        site = Path(os.environ["CORROCAST_SHARED"]) / self.folder
        if self.kind == "rate":
            return try_study(site, None)
        return try_plant(read_plant(site, self.kind), None, plan=self.kind == "forecast")


PROBLEMS = [
    Problem("more_sites/rebar", "rate", "AutoGluon", 0.307),
    Problem("more_sites/ore", "sensor", "linear", 0.191),
    Problem("more_sites/air", "sensor", "linear", 0.156),
    Problem("more_sites/ore", "forecast", "AutoARIMA", 0.242),
    Problem("more_sites/air", "forecast", "Chronos-2", 0.308),
    Problem("sites/amine", "rate", "CNN-LSTM", 0.105),
    Problem("sites/casing", "rate", "linear", 0.415),
    Problem("sites/soil", "rate", "AutoGluon", 0.523),
    Problem("sites/coast_probe", "sensor", "hourly AutoGluon", 0.319),
    Problem("sites/year_probe", "sensor", "hourly AutoGluon", 0.493),
    Problem("sites/coast_probe", "forecast", "AutoARIMA", 0.655),
    Problem("sites/year_probe", "forecast", "Chronos-2", 0.639),
]


def _errors(trials: dict[Problem, Trial]) -> list[Figure]:
    ratios = {problem: trial.error / problem.peer_error for problem, trial in trials.items()}
    figures = []
    for kind, targets in TARGETS.items():
        for sites, folder, target in zip(("all", "unseen"), ("", UNSEEN), targets, strict=True):
            own = [v for p, v in ratios.items() if p.kind == kind and p.folder.startswith(folder)]
            title = f"Error over the best peer's: {kind}, {sites} sites"
            figures.append(Figure(title, geometric_mean(own), at_most=target))
    for problem, trial in trials.items():
        picked = ", ".join(f"{name} ×{n}" for name, n in Counter(trial.champions).most_common())
        detail = (
            f"{trial.error:.3f} against {problem.peer}'s {problem.peer_error}; {picked}; "
            f"loss over measured {trial.loss_ratio:.2f}"
        )
        title = f"Error over the best peer's: {problem.name}"
        figures.append(Figure(title, ratios[problem], None, WORST, detail))
    return figures


def _cover(name: str, trial: Trial) -> Figure:
    detail = f"interval score {trial.log_interval_score:.3g}"
    return Figure(f"Cover: {name}", trial.coverage, LEAST_COVER, MOST_COVER, detail)


def figures_of(trials: dict[Problem, Trial]) -> list[Figure]:
    planned = {p: trial.planned for p, trial in trials.items() if trial.planned}
    gains = {p.name: trial.error / trials[p].error for p, trial in planned.items()}
    detail = ", ".join(f"{name} {gain:.2f}" for name, gain in gains.items())
    return [
        *_errors(trials),
        Figure("With a plan over without", geometric_mean(gains.values()), None, WITH_PLAN, detail),
        *(_cover(problem.name, trial) for problem, trial in trials.items()),
        *(_cover(f"{problem.name} with a plan", trial) for problem, trial in planned.items()),
    ]


def measure() -> list[Figure]:
    return figures_of({problem: problem.trial() for problem in PROBLEMS}) + real_studies()


if __name__ == "__main__":
    show(measure())
