"""The papers' networks on the demo: stock Keras `fit` against our loop, published and sized.

Each of the three sides trains on the same folds in a process of its own, one after another.
Building, tracing, compiling and predicting are timed; importing TensorFlow, which all pay, is not.
Stock Keras has TensorFlow's defaults and every core, and our loop has one thread.

To keep stock Keras within minutes, every side trains the first and the last of the five folds, and
for the 1000-unit LSTM only the first, which is the smallest. That understates the gain, which grows
with the rows and with the folds that share a loop.
"""

import os
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from datetime import date
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from benchmarks.figures import Figure, show
from benchmarks.inboxes import survey
from corrocast.config.site import load_site
from corrocast.datasets.cases import Dataset
from corrocast.datasets.preprocessor import Preprocessor, log_rate
from corrocast.datasets.problem import pose
from corrocast.demo.site import write_demo
from corrocast.domain.arrays import Floats
from corrocast.domain.specimens import Specimens
from corrocast.models import networks
from corrocast.models.estimator import Inputs, TrainingData
from corrocast.models.networks.fitting import held_out, train
from corrocast.models.networks.plan import TrainingPlan
from corrocast.screening.features import build_history

NETWORKS = {"sensor": ["dense"], "forecast": ["cnn", "lstm"], "rate": ["cnn_lstm"]}
PRESETS = {"primary": "paper_primary", "secondary": "paper_secondary", "casing": "paper"}

Predict = Callable[[Inputs], Floats]


@dataclass(frozen=True)
class NetworkFold:
    """One network on one fold."""

    subject: str
    network: str
    data: TrainingData
    preprocessor: Preprocessor
    test: Dataset


@dataclass(frozen=True)
class Result:
    seconds: float
    error: float  # mean |ln(predicted / measured)|


def demo_trials(days: int, seed: int) -> dict[str, list[NetworkFold]]:
    with tempfile.TemporaryDirectory() as folder:
        write_demo(Path(folder), days, seed, date(2026, 6, 30), plain=True)
        site = load_site(Path(folder))
        found = survey(site, Path(folder))
    tables = {
        name: build_history(circuit, site.zone, found.readings[name])
        for name, circuit in site.circuits.items()
    } | {name: Specimens(lab.factors, lab.rate, lab.group) for name, lab in found.lab_rows.items()}
    trials: dict[str, list[NetworkFold]] = {}
    for spec in site.problems.values():
        problem = pose(spec, tables[spec.subject])
        for network in NETWORKS[spec.kind]:
            shown = import_module(f"corrocast.models.{network}").MODEL.preprocessors[spec.kind]
            slowest = (spec.subject, network) == ("primary", "lstm")
            for fold in problem.folds[:1] if slowest else [problem.folds[0], problem.folds[-1]]:
                preprocessor = shown.fit(spec, fold.train)
                data = preprocessor.training_data(spec, fold.train)
                trial = NetworkFold(
                    spec.subject, network, data, preprocessor, problem.test.take(fold.test)
                )
                trials.setdefault(f"{network} on {spec.subject}", []).append(trial)
    return trials


def our_fit(plan: TrainingPlan, data: TrainingData) -> Predict:
    return train(plan, data).predict


def stock_fit(plan: TrainingPlan, data: TrainingData) -> Predict:
    """The same layers, first weights, targets and held-out rows, left to Keras."""
    import keras

    from corrocast.models.networks.build import build

    def mse_where_measured(y, outputs):
        known = keras.ops.isfinite(y)
        squares = keras.ops.square(keras.ops.where(known, y - outputs, 0.0))
        return keras.ops.sum(squares) / keras.ops.sum(keras.ops.cast(known, "float32"))

    network, schedule, x, y = plan.network, plan.schedule, data.x, plan.targets
    model = build(network, stock=True)
    model.compile("adam", mse_where_measured if np.isnan(y).any() else network.loss)
    callbacks, validation = [], None
    if schedule.patience:
        held = held_out(data.group)
        x, y, validation = x[~held], y[~held], (x[held], y[held])
        stop = keras.callbacks.EarlyStopping(patience=schedule.patience, restore_best_weights=True)
        callbacks.append(stop)
    if schedule.halve_after:
        halve = keras.callbacks.ReduceLROnPlateau(factor=0.5, patience=schedule.halve_after)
        callbacks.append(halve)
    model.fit(x, y, network.batch, schedule.epochs, 0, callbacks, validation_data=validation)
    return lambda x: plan.readout(x, model.predict(x, verbose=0))


def run_side(
    trials: dict[str, list[NetworkFold]], side: str, most_epochs: int
) -> dict[str, Result]:
    if side == "stock":
        for name in networks.ENVIRONMENT:
            del os.environ[name]
    import_module("corrocast.models.networks.compiled_loop")
    import_module("keras").utils.set_random_seed(0)
    fit, results = stock_fit if side == "stock" else our_fit, {}
    for name, folds in trials.items():
        errors, start = [], time.perf_counter()
        for trial in folds:
            data = replace(trial.data, preset=None if side == "sized" else PRESETS[trial.subject])
            plan = import_module(f"corrocast.models.{trial.network}").plan(data)
            schedule = replace(plan.schedule, epochs=min(plan.schedule.epochs, most_epochs))
            predict = fit(replace(plan, schedule=schedule), data)
            preprocessor, test = trial.preprocessor, trial.test
            predicted = preprocessor.decode(
                predict(preprocessor.encode(test.cases).astype(np.float32)), test.cases
            )
            errors.append(np.abs(predicted - log_rate(test.measured, preprocessor.floor)))
        results[name] = Result(time.perf_counter() - start, float(np.nanmean(np.vstack(errors))))
    return results


def speed_up(name: str, stock: float, published: float, sized: float, **target: float) -> Figure:
    detail = (
        f"stock {stock:.1f} s, published in our loop {published:.1f} s, sized {sized:.1f} s: "
        f"{stock / published:.1f} times from the loop and {published / sized:.1f} from size"
    )
    return Figure(f"Speed-up over stock Keras, {name}", stock / sized, detail=detail, **target)


def measure(days: int = 730, seed: int = 1000, most_epochs: int = 10_000) -> list[Figure]:
    trials, sides = demo_trials(days, seed), []
    for side in ("stock", "published", "sized"):
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            sides.append(process.submit(run_side, trials, side, most_epochs).result())
    seconds = np.array([[side[name].seconds for side in sides] for name in trials])
    errors = np.array([[side[name].error for side in sides] for name in trials])
    _, in_our_loop, sized = np.exp(np.log(errors / errors[:, :1]).mean(axis=0))
    scope = "geometric mean over the networks; the circuits are simulated"
    figures = [
        speed_up("all networks", *seconds.sum(axis=0), at_least=10),
        Figure("Error of the sized networks over stock", sized, at_most=1, detail=scope),
        Figure("Error of the published networks in our loop over stock", in_our_loop, detail=scope),
    ]
    for name, times, error in zip(trials, seconds, errors, strict=True):
        detail = "stock {:.3f}, published in our loop {:.3f}, sized {:.3f}".format(*error)
        ratio = Figure(f"Error of sized over stock, {name}", error[2] / error[0], detail=detail)
        figures += [speed_up(name, *times), ratio]
    return figures


if __name__ == "__main__":
    show(measure())
