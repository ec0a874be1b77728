"""Finds the models: this package's modules that define `MODEL`, and those of other packages."""

from collections.abc import Callable, Iterable
from functools import partial
from importlib import import_module
from importlib.metadata import EntryPoint, entry_points
from pkgutil import iter_modules
from typing import NoReturn

import corrocast.models
from corrocast.datasets.forecast_preprocessors import LastRate
from corrocast.datasets.lab_preprocessors import Declared
from corrocast.datasets.sensor_preprocessors import Daily
from corrocast.models.estimator import Estimator, TrainingData

ENTRY_POINTS = "corrocast.models"


def _built_in(name: str) -> Estimator | None:
    return getattr(import_module(f"corrocast.models.{name}"), "MODEL", None)


def _fail(cause: str, data: TrainingData) -> NoReturn:
    raise ImportError(cause)


def _installed(entry: EntryPoint) -> Estimator:
    """One that cannot be loaded fails on every leaderboard, with its cause, and stops no night."""
    try:
        if not isinstance(model := entry.load(), Estimator):
            raise TypeError("it is not an Estimator")
        for kind in model.preprocessors.values():
            if not kind.__module__.startswith("corrocast.datasets."):
                raise TypeError(f"the service knows no preprocessor {kind.__name__}")
    except Exception as error:
        fit = partial(_fail, f"{entry.value} cannot be loaded: {error}")
        return Estimator(fit, {"sensor": Daily, "forecast": LastRate, "rate": Declared})
    return model


def find_models(names: Iterable[str] | None = None) -> dict[str, Estimator]:
    """Gives all models, or those named, in which case no other model's library is imported."""
    loaders: dict[str, Callable[[], Estimator | None]] = {
        module.name: partial(_built_in, module.name)
        for module in iter_modules(corrocast.models.__path__)
    }
    for entry in entry_points(group=ENTRY_POINTS):
        # Fits are kept by the model's name, so a new release must not inherit the last one's.
        release = entry.dist.version if entry.dist else ""
        loaders[f"{entry.name}@{release}"] = partial(_installed, entry)
    wanted = sorted(loaders if names is None else loaders.keys() & set(names))
    return {name: model for name in wanted if (model := loaders[name]())}
