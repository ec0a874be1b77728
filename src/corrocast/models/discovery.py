"""Finds the models: the modules of this package that define `MODEL`."""

from collections.abc import Iterable
from importlib import import_module
from pkgutil import iter_modules

import corrocast.models
from corrocast.models.estimator import Estimator


def find_models(names: Iterable[str] | None = None) -> dict[str, Estimator]:
    """Gives all models, or those named, in which case no other model's library is imported."""
    found = {module.name for module in iter_modules(corrocast.models.__path__)}
    wanted = sorted(found if names is None else found & set(names))
    modules = {name: import_module(f"corrocast.models.{name}") for name in wanted}
    return {name: module.MODEL for name, module in modules.items() if hasattr(module, "MODEL")}
