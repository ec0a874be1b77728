"""Each network has one compiled run of Adam steps, which all its fits share.

A loop holds no state: weights go in and come out, so fits cannot disturb each other. It is handed
batches, never the table, so the number of rows does not enter what is compiled.
"""

import logging
import threading
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from corrocast.domain.arrays import Floats
from corrocast.models.estimator import Inputs
from corrocast.models.networks.build import build
from corrocast.models.networks.plan import Network

CHUNK = 64  # One call takes so many steps, which spreads the cost of entering TensorFlow.
BETAS, EPSILON = (0.9, 0.999), 1e-7  # These are Keras's defaults for Adam.
SHARPNESS = 4.0  # Log-cosh turns from a square to an absolute error at a quarter of the spread.

tf.get_logger().setLevel(logging.ERROR)
_tracing = threading.Lock()  # Keras layers keep notes on themselves while they are called.


class Weights(NamedTuple):
    trained: Any  # One vector holds every trainable weight, so Adam's update is one operation.
    carried: tuple[Any, ...]  # These are batch normalisation's statistics and dropout's seeds.


class AdamState(NamedTuple):
    weights: Weights
    mean: Any  # These are Adam's two moments.
    square: Any


class CompiledLoop:
    def __init__(self, network: Network) -> None:
        self.network, self.model = network, build(network)
        trainable = self.model.trainable_variables
        self._shapes = [tuple(variable.shape) for variable in trainable]
        trained = tf.constant(np.concatenate([variable.numpy().ravel() for variable in trainable]))
        carried = tuple(tf.constant(each.numpy()) for each in self.model.non_trainable_variables)
        self.start = AdamState(Weights(trained, carried), *[tf.zeros_like(trained)] * 2)

        state = tf.nest.map_structure(tf.TensorSpec.from_tensor, self.start)
        outputs = self.model.output_shape[1:]
        self._run = tf.function(
            self._steps, autograph=False, jit_compile=network.xla
        ).get_concrete_function(
            state,
            tf.TensorSpec((CHUNK, network.batch, *network.inputs)),
            tf.TensorSpec((CHUNK, network.batch, *outputs)),
            tf.TensorSpec((CHUNK,)),
            tf.TensorSpec(()),
            tf.TensorSpec((), tf.int32),
        )
        self._answer = tf.function(self._infer, autograph=False).get_concrete_function(
            state.weights, tf.TensorSpec((None, *network.inputs))
        )

    def advance(
        self, state: AdamState, done: int, x: Inputs, y: Inputs, rates: Floats, shrink: float
    ) -> AdamState:
        """Takes a step for each batch of `x` and `y` and its learning rate, after `done` steps."""
        step = done + 1 + np.arange(len(rates))
        unbiased = rates * np.sqrt(1 - BETAS[1] ** step) / (1 - BETAS[0] ** step)
        for first in range(0, len(rates), CHUNK):
            chunks = (_padded(values[first : first + CHUNK]) for values in (x, y, unbiased))
            count = min(CHUNK, len(rates) - first)
            state = self._run(state, *chunks, np.float32(shrink), np.int32(count))
        return state

    def outputs(self, weights: Weights, x: Inputs) -> Inputs:
        return np.asarray(self._answer(weights, x)[0])

    def loss(self, weights: Weights, x: Inputs, y: Inputs) -> float:
        outputs, penalty = self._answer(weights, x)
        return float(self._error(outputs, tf.constant(y)) + penalty)

    @property
    def least_loss(self) -> float:
        """Gives the loss of a perfect fit, since our log-cosh has a constant added."""
        return float(np.log(2) / SHARPNESS) if self.network.loss == "log_cosh" else 0.0

    def arrays(self, weights: Weights) -> list[list[Inputs]]:
        """Gives each layer's weights, in the order of Keras's `get_weights`."""
        variables = self.model.trainable_variables + self.model.non_trainable_variables
        values = [*self._split(weights.trained), *weights.carried]
        by_variable = dict(zip(map(id, variables), map(np.asarray, values), strict=True))
        return [[by_variable[id(each)] for each in layer.weights] for layer in self.model.layers]

    def _split(self, trained: Any) -> list[Any]:
        parts = tf.split(trained, [int(np.prod(shape)) for shape in self._shapes])
        return [tf.reshape(part, shape) for part, shape in zip(parts, self._shapes, strict=True)]

    def _call(self, weights: Weights, x: Any, training: bool) -> tuple[Any, Any, tuple[Any, ...]]:
        outputs, carried, penalties = self.model.stateless_call(
            self._split(weights.trained), weights.carried, x, training=training, return_losses=True
        )
        return outputs, sum(penalties, tf.zeros(())), tuple(carried)

    def _infer(self, weights: Weights, x: Any) -> tuple[Any, Any]:
        return self._call(weights, x, training=False)[:2]

    def _error(self, outputs: Any, y: Any) -> Any:
        """Gives the mean loss over the targets that are not NaN."""
        known = tf.math.is_finite(y)
        y = tf.where(known, y, 1.0)
        miss = outputs - y
        if self.network.loss == "mape":
            errors = 100 * tf.abs(miss) / y
        elif self.network.loss == "mse":
            errors = tf.square(miss)
        else:
            errors = tf.math.softplus(2 * SHARPNESS * miss) / SHARPNESS - miss
        counted = tf.cast(known, tf.float32)
        return tf.reduce_sum(errors * counted) / tf.maximum(tf.reduce_sum(counted), 1.0)

    def _steps(self, state: AdamState, x: Any, y: Any, rates: Any, shrink: Any, count: Any) -> Any:
        def step(at: Any, state: AdamState) -> tuple[Any, AdamState]:
            trained = state.weights.trained
            with tf.GradientTape() as tape:
                tape.watch(trained)
                outputs, penalty, carried = self._call(state.weights, x[at], training=True)
                loss = self._error(outputs, y[at]) + penalty
            slope = tape.gradient(loss, trained) + shrink * trained
            mean = state.mean + (slope - state.mean) * (1 - BETAS[0])
            square = state.square + (tf.square(slope) - state.square) * (1 - BETAS[1])
            trained -= rates[at] * mean / (tf.sqrt(square) + EPSILON)
            return at + 1, AdamState(Weights(trained, carried), mean, square)

        return tf.while_loop(lambda at, _: at < count, step, (0, state), parallel_iterations=1)[1]


def _padded(values: Inputs | Floats) -> Inputs:
    chunk = np.zeros((CHUNK, *values.shape[1:]), np.float32)
    chunk[: len(values)] = values
    return chunk


_loops = lru_cache(maxsize=32)(CompiledLoop)


def loop_for(network: Network) -> CompiledLoop:
    with _tracing:
        return _loops(network)
