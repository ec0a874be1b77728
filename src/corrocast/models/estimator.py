"""Every model is an estimator, whose `fit` gives something that predicts and exports itself."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

from corrocast.config.spec import ProblemKind
from corrocast.datasets.preprocessor import Preprocessor
from corrocast.datasets.training_data import Inputs, TrainingData
from corrocast.domain.arrays import Floats

__all__ = ["Estimator", "Fitted", "Inputs", "TrainingData"]


class Fitted(Protocol):
    def predict(self, x: Inputs) -> Floats:
        """Gives ln(rate), shaped as `TrainingData.y`."""

    def export(self) -> bytes:
        """Gives an ONNX model with one input and one output, which answers as `predict` does."""


@dataclass(frozen=True)
class Estimator:
    """A module of this package that defines `MODEL` is on the leaderboard, under its own name."""

    fit: Callable[[TrainingData], Fitted]
    preprocessors: dict[ProblemKind, type[Preprocessor[Any]]]  # It serves only these problems.
    network: bool = False  # Networks share compiled loops, so they are fitted one after another.
