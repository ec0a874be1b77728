"""A plan describes a network and its training without TensorFlow."""

from dataclasses import dataclass
from typing import Literal

from corrocast.domain.arrays import Floats
from corrocast.models.networks.readout import Readout

Option = int | float | str | bool | tuple[int, ...]
Start = Literal["GlorotUniform", "RandomUniform", "Zeros"]
Loss = Literal["mape", "mse", "log_cosh"]

HELD_OUT = 0.15  # The casing paper stops early on this share, and the cooling paper gives none.


@dataclass(frozen=True)
class Layer:
    kind: str  # This names a class of `keras.layers`.
    options: tuple[tuple[str, Option], ...]
    start: Start | None  # This initialises the kernel, in a layer that has one.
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
    """This is all that a compiled loop depends on, which leaves out the number of rows."""

    inputs: tuple[int, ...]  # This is the shape of one row.
    layers: tuple[Layer, ...]
    loss: Loss
    batch: int
    xla: bool = True  # Steps are two or three times faster, after seconds of compiling.


@dataclass(frozen=True)
class AdamSchedule:
    """The defaults are those of Keras."""

    epochs: int
    steps: int | None = None  # By default, an epoch's steps make one pass over the rows.
    rate: float = 1e-3
    anneal: bool = False  # The learning rate then falls to nothing along half a cosine.
    patience: int | None = None  # Training stops after so many epochs with no better held-out loss.
    halve_after: int | None = None  # The learning rate is halved after so many.
    shrink: float = 0.0  # This weight decay pulls every weight towards zero.


@dataclass(frozen=True)
class TrainingPlan:
    network: Network
    schedule: AdamSchedule
    targets: Floats  # They are shaped as the network's output, with NaN where not measured.
    readout: Readout
