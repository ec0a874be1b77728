"""Writes a trained network as ONNX layer by layer, which takes milliseconds."""

from collections.abc import Callable
from typing import Any

import numpy as np

from corrocast.models.estimator import Inputs
from corrocast.models.graph import INPUT, Graph
from corrocast.models.networks.plan import Network
from corrocast.models.networks.readout import FARTHEST, Readout

SWAP = [0, 2, 1]  # Keras has (rows, steps, channels), and ONNX (rows, channels, steps).
PADDING = {"same": "SAME_UPPER", "valid": "VALID"}


def to_onnx(network: Network, model: Any, arrays: list[list[Inputs]], readout: Readout) -> bytes:
    graph = Graph(network.inputs)
    x = outputs = graph.add("Clip", INPUT, np.float32(-FARTHEST), np.float32(FARTHEST))
    for written, layer, weights in zip(network.layers, model.layers, arrays, strict=True):
        outputs = _LAYERS[written.kind](graph, outputs, layer, *weights)
    if readout.column is not None:
        outputs = graph.add("Gather", outputs, np.int64(readout.column), axis=2)
    values = graph.add(
        "Add", graph.add("Mul", graph.doubled(outputs), readout.scale), readout.shift
    )
    if readout.trend is not None:
        trend = graph.add("MatMul", graph.doubled(graph.add("Flatten", x)), readout.trend)
        values = graph.add("Add", values, trend)
    values = graph.add("Clip", values, readout.low, readout.high)
    return graph.finish(graph.add("Log", values) if readout.of_rate else values, len(readout.shift))


def _activated(graph: Graph, x: str, layer: Any) -> str:
    name = layer.activation.__name__
    if name == "silu":
        return graph.add("Mul", x, graph.add("Sigmoid", x))
    return graph.add({"linear": "Identity", "relu": "Relu", "tanh": "Tanh"}[name], x)


def _dense(graph: Graph, x: str, layer: Any, kernel: Inputs, bias: Inputs) -> str:
    return _activated(graph, graph.add("Add", graph.add("MatMul", x, kernel), bias), layer)


def _along_steps(graph: Graph, op: str, x: str, layer: Any, *weights: Inputs, **sizes: Any) -> str:
    swapped = graph.add("Transpose", x, perm=SWAP)
    padding = PADDING[layer.padding]
    done = graph.add(op, swapped, *weights, auto_pad=padding, strides=layer.strides, **sizes)
    return graph.add("Transpose", done, perm=SWAP)


def _convolution(graph: Graph, x: str, layer: Any, kernel: Inputs, bias: Inputs) -> str:
    return _activated(graph, _along_steps(graph, "Conv", x, layer, kernel.T, bias), layer)


def _pooling(graph: Graph, x: str, layer: Any) -> str:
    return _along_steps(graph, "MaxPool", x, layer, kernel_shape=layer.pool_size)


def _normalisation(graph: Graph, x: str, layer: Any, *weights: Inputs) -> str:
    gamma, beta, mean, variance = weights
    gain = gamma / np.sqrt(variance + layer.epsilon)
    return graph.add("Add", graph.add("Mul", x, gain), beta - mean * gain)


def _cropping(graph: Graph, x: str, layer: Any) -> str:
    first, last = layer.cropping
    return graph.add("Gather", x, np.arange(first, layer.input.shape[1] - last), axis=1)


def _reshape(graph: Graph, x: str, layer: Any) -> str:
    return graph.add("Reshape", x, [0, *layer.target_shape])


def _lstm(graph: Graph, x: str, layer: Any, *weights: Inputs) -> str:
    # Keras orders the gates input, forget, cell, output; ONNX input, output, forget, cell.
    gates = np.arange(4 * layer.units).reshape(4, -1)[[0, 3, 1, 2]].ravel()
    kernel, recurrent, bias = (array.T[gates][None] for array in weights)
    biases = np.concatenate([bias, np.zeros_like(bias)], axis=1)
    steps_first = graph.add("Transpose", x, perm=[1, 0, 2])
    states = graph.add("LSTM", steps_first, kernel, recurrent, biases, hidden_size=layer.units)
    states = graph.add("Transpose", graph.add("Squeeze", states, [1]), perm=[1, 0, 2])
    return states if layer.return_sequences else graph.add("Gather", states, np.int64(-1), axis=1)


_LAYERS: dict[str, Callable[..., str]] = {
    "BatchNormalization": _normalisation,
    "Conv1D": _convolution,
    "Cropping1D": _cropping,
    "Dense": _dense,
    "Dropout": lambda graph, x, layer: x,
    "LSTM": _lstm,
    "MaxPooling1D": _pooling,
    "Reshape": _reshape,
}
