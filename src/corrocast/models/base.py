"""What every model takes and gives."""

from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from numpy.typing import NDArray
from pydantic import JsonValue

from corrocast.domain.arrays import Floats, Ints

Inputs = NDArray[np.float32]


@dataclass(frozen=True)
class Sample:
    """The training side of one fold. A circuit's rows are in order of time."""

    x: Inputs  # finite and standardised: (rows, columns), or (rows, 7 days, columns) for a window
    y: Floats  # ln(rate): (rows, 1), or (rows, 7) for a forecast with NaN where not measured
    group: Ints  # conditions or blocks of time, which an inner split must keep whole
    capacity: int  # rows of the problem's largest fold, so that compiled loops can be shared
    preset: str | None = None
    # Windows only. Their columns are the sensors, six calendar columns and, last, the rate.
    future: Inputs | None = None  # the next 7 days' columns, NaN where not measured
    anchor: tuple[float, float] = (0.0, 1.0)  # ln(rate) = anchor[0] + anchor[1] * x[..., -1]
    memory: dict[str, JsonValue] = field(default_factory=dict)  # kept from the previous night


class Fitted(Protocol):
    def predict(self, x: Inputs) -> Floats:
        """ln(rate), shaped as `Sample.y`."""
        ...

    def export(self) -> bytes:
        """An ONNX model with one input and one output, which gives what `predict` does."""
        ...
