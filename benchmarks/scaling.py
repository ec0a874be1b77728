"""What a whole leaderboard costs on the largest real study, and on ten times its rows."""

import os
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from datetime import date
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from benchmarks.figures import Figure, show
from benchmarks.protocol import among, read_study
from corrocast.domain.specimens import Specimens
from corrocast.training.job import Job, Outcome, as_table
from corrocast.training.model_selection import train

TIMES = 10


def enlarged(specimens: Specimens, times: int) -> Specimens:
    """Copies in new groups, with every number moved by about 1%, so that no row repeats."""
    random = np.random.default_rng(0)

    def copied(cells: np.ndarray) -> np.ndarray:
        cells = np.tile(cells, times)
        return cells if cells.dtype == object else cells * random.lognormal(0, 0.01, len(cells))

    groups = [f"{copy}/{group}" for copy in range(times) for group in specimens.group]
    factors = {key: copied(cells) for key, cells in specimens.factors.items()}
    return Specimens(factors, copied(specimens.rate), np.array(groups, object))


def _timed(job: Job) -> tuple[float, Outcome]:
    started = time.perf_counter()
    outcome = train(job)
    if failures := [entry for entry in outcome.leaderboard if entry.failure]:
        raise RuntimeError(str(failures))
    return time.perf_counter() - started, outcome


def _process_seconds(outcome: Outcome) -> float:
    return next(entry.seconds for entry in outcome.leaderboard if entry.model == "gaussian_process")


def _measure() -> list[Figure]:
    spec, soil, _ = read_study(Path(os.environ["CORROCAST_SHARED"]) / "sites" / "soil")
    few = among(soil, np.arange(len(soil)) % 100 == 0)
    _timed(Job(spec, as_table(spec, few), date.today()))  # start-up
    seconds, outcome = _timed(Job(spec, as_table(spec, soil), date.today()))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    gigabytes = peak / (1e9 if sys.platform == "darwin" else 1e6)
    longer, larger = _timed(Job(spec, as_table(spec, enlarged(soil, TIMES)), date.today()))
    size = f"{len(soil):,} rows, {len(outcome.leaderboard)} models, five folds and the final fit"
    return [
        Figure("Soil's whole leaderboard, seconds", seconds, at_most=100, detail=size),
        Figure("Soil's whole leaderboard, peak GB", gigabytes, at_most=4),
        Figure(
            "Ten times the rows: time, as a multiple",
            longer / seconds,
            at_most=TIMES,
            detail=f"{longer:.0f} s for {TIMES * len(soil):,} rows, made up from soil's",
        ),
        Figure(
            "Ten times the rows: the Gaussian process's time, as a multiple",
            _process_seconds(larger) / _process_seconds(outcome),
            at_most=TIMES,
        ),
    ]


def measure() -> list[Figure]:
    """In a process of its own, so that the peak memory is not another benchmark's."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_measure).result()


if __name__ == "__main__":
    show(measure())
