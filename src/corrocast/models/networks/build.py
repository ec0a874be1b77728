"""Builds Keras models from described networks, starting from the same weights in every process."""

from typing import Any

import keras
import tensorflow as tf

from corrocast.models.networks.plan import Layer, Network


class ProductConv1D(keras.layers.Conv1D):  # type: ignore[misc]
    """This Conv1D is one matrix product, since XLA's own is slow to differentiate on a CPU."""

    def call(self, inputs: Any) -> Any:
        (width,) = self.kernel_size
        if self.padding == "same":
            inputs = tf.pad(inputs, [[0, 0], [(width - 1) // 2, width // 2], [0, 0]])
        length = inputs.shape[1] - width + 1
        patches = tf.concat([inputs[:, lag : lag + length] for lag in range(width)], axis=2)
        kernel = tf.reshape(self.kernel, [-1, self.filters])
        outputs = tf.reshape(patches, [-1, kernel.shape[0]]) @ kernel + self.bias
        return self.activation(tf.reshape(outputs, [-1, length, self.filters]))


def build(network: Network, stock: bool = False) -> Any:
    """With `stock`, the same weights go into Keras's unchanged layers, for comparison."""
    layers = [_layer(layer, 2 * place, stock) for place, layer in enumerate(network.layers)]
    return keras.Sequential([keras.Input(network.inputs), *layers])


def _layer(layer: Layer, seed: int, stock: bool) -> Any:
    options: dict[str, Any] = dict(layer.options)
    if layer.start:
        start = getattr(keras.initializers, layer.start)
        options["kernel_initializer"] = start() if layer.start == "Zeros" else start(seed=seed)
    if layer.l1 or layer.l2:
        options["kernel_regularizer"] = keras.regularizers.L1L2(layer.l1, layer.l2)
    if layer.kind in ("Dropout", "LSTM"):
        options["seed"] = seed
    if layer.kind == "LSTM":
        options["recurrent_initializer"] = keras.initializers.Orthogonal(seed=seed + 1)
        options["unroll"] = not stock
    if layer.kind == "Conv1D" and not stock:
        return ProductConv1D(**options)
    return getattr(keras.layers, layer.kind)(**options)
