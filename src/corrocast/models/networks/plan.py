"""A network and its training, written down without TensorFlow."""

from dataclasses import dataclass
from typing import Literal

from corrocast.domain.arrays import Floats
from corrocast.models.networks.readout import Readout

Option = int | float | str | bool | tuple[int, ...]
Start = Literal["GlorotUniform", "RandomUniform", "Zeros"]
Loss = Literal["mape", "mse", "log_cosh"]

HELD_OUT = 0.15  # the casing paper's share for early stopping; the cooling paper gives none


@dataclass(frozen=True)
class Layer:
    kind: str  # a class of keras.layers
    options: tuple[tuple[str, Option], ...]
    start: Start | None  # the kernel's initialiser, for a layer that has one
    l1: float = 0.0
    l2: float = 0.0


def layer(kind: str, **options: Option) -> Layer:
    return Layer(kind, tuple(options.items()), None)


def weighted(
    kind: str, start: Start = "GlorotUniform", l1: float = 0.0, l2: float = 0.0, **options: Option
) -> Layer:
    return Layer(kind, tuple(options.items()), start, l1, l2)


@dataclass(frozen=True)
class Network:
    """All that a compiled loop depends on, which leaves out the number of rows."""

    inputs: tuple[int, ...]  # the shape of one row
    layers: tuple[Layer, ...]
    loss: Loss
    batch: int
    xla: bool = True  # steps are two or three times faster, after seconds of compiling


@dataclass(frozen=True)
class Schedule:
    """How Adam is run. The defaults are those of Keras."""

    epochs: int
    steps: int | None = None  # in each epoch; by default, one pass over the rows
    rate: float = 1e-3
    anneal: bool = False  # the rate falls to nothing along half a cosine
    patience: int | None = None  # epochs with no better held-out loss before training stops
    halve_after: int | None = None  # and before the rate is halved
    shrink: float = 0.0  # the pull of every weight towards zero


@dataclass(frozen=True)
class Recipe:
    network: Network
    schedule: Schedule
    targets: Floats  # shaped as the network's output, NaN where not measured
    readout: Readout
