"""Runs a training plan, with its batches, learning rates and early stopping."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from corrocast.domain.arrays import Floats, Ints, Mask
from corrocast.domain.errors import InvalidInput
from corrocast.models.estimator import Inputs, TrainingData
from corrocast.models.networks.loss_trace import LOSS_CURVE, STRETCHES, LossTrace
from corrocast.models.networks.onnx_layers import to_onnx
from corrocast.models.networks.plan import HELD_OUT, AdamSchedule, TrainingPlan
from corrocast.models.networks.readout import FARTHEST, Readout

if TYPE_CHECKING:
    from corrocast.models.networks.compiled_loop import CompiledLoop, Weights


@dataclass(frozen=True)
class Trained:
    loop: "CompiledLoop"
    weights: "Weights"
    readout: Readout
    epochs: int  # So many were run.

    def predict(self, x: Inputs) -> Floats:
        if np.isnan(x).any():
            raise InvalidInput("A network cannot answer for an input that is missing.")
        x = bounded(x)
        return self.readout(x, self.loop.outputs(self.weights, x))

    def export(self) -> bytes:
        loop = self.loop
        return to_onnx(loop.network, loop.model, loop.arrays(self.weights), self.readout)


def bounded(x: Inputs) -> Inputs:
    return np.clip(x, -FARTHEST, FARTHEST).astype(np.float32)


def held_out(group: Ints) -> Mask:
    """Marks whole groups, evenly spaced, to stop training on. A lone group cannot spare any."""
    groups = np.unique(group)
    count = min(max(round(HELD_OUT * len(groups)), 1), len(groups) - 1)
    return np.isin(group, groups[((np.arange(count) + 0.5) * len(groups) / count).astype(int)])


def train(plan: TrainingPlan, data: TrainingData) -> Trained:
    from corrocast.models.networks.compiled_loop import loop_for

    loop, schedule = loop_for(plan.network), plan.schedule
    measured = np.isfinite(plan.targets).reshape(len(data.x), -1).any(axis=1)
    x, y = bounded(data.x[measured]), plan.targets[measured].astype(np.float32)
    held = held_out(data.group[measured]) if schedule.patience else np.zeros(len(x), bool)
    rows, validation = np.flatnonzero(~held), held if held.any() else ~held

    random, batch = np.random.default_rng(0), plan.network.batch
    steps = schedule.steps or -(-len(rows) // batch)
    state, rate = loop.start, schedule.rate
    best, lowest, waited = state.weights, np.inf, 0
    trace = LossTrace(loop, x, y, rows, np.flatnonzero(held)) if data.final else None
    stretch = -(-steps // STRETCHES) if trace and schedule.epochs == 1 else steps
    for epoch in range(schedule.epochs):
        order = _shuffled(rows, steps * batch, random).reshape(steps, batch)
        targets = y[order]
        if schedule.steps is None:
            # The rows that fill a pass's last batch do not count twice.
            targets[-1, len(rows) - (steps - 1) * batch :] = np.nan
        rates = rate * _annealing(schedule, epoch, steps)
        for first in range(0, steps, stretch):
            done, part = epoch * steps + first, slice(first, first + stretch)
            if trace:
                trace.note(done, state.weights)
            batches = x[order[part]], targets[part], rates[part]
            state = loop.advance(state, done, *batches, schedule.shrink)
        if not np.isfinite(state.weights.trained).all():
            raise FloatingPointError("The network's training diverged.")
        if schedule.patience is None:
            best = state.weights
            continue
        loss = loop.loss(state.weights, x[validation], y[validation])
        waited += 1
        if loss < lowest:
            best, lowest, waited = state.weights, loss, 0
        elif waited >= schedule.patience:
            break
        elif schedule.halve_after and waited % schedule.halve_after == 0:
            rate /= 2
    data.notes.update(weights=len(best.trained), steps=(epoch + 1) * steps)
    if trace:
        trace.note((epoch + 1) * steps, state.weights, last=True)
        data.notes[LOSS_CURVE] = trace.curve()
    return Trained(loop, best, plan.readout, epoch + 1)


def _shuffled(rows: Ints, count: int, random: np.random.Generator) -> Ints:
    """Gives `count` rows, from as many shuffled passes as that takes."""
    passes = np.tile(rows, (-(-count // len(rows)), 1))
    return random.permuted(passes, axis=1).ravel()[:count]


def _annealing(schedule: AdamSchedule, epoch: int, steps: int) -> Floats:
    if not schedule.anneal:
        return np.ones(steps)
    progress = (epoch + np.arange(steps) / steps) / schedule.epochs
    return np.asarray((1 + np.cos(np.pi * progress)) / 2)
