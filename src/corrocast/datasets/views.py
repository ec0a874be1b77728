"""Every view by name, for reading a stored model."""

from typing import Any

from corrocast.datasets.forecast_preprocessors import LastRate, LastWeek, Levels
from corrocast.datasets.lab_preprocessors import ByMaterial, Declared, DeWaard, Physical
from corrocast.datasets.preprocessor import View
from corrocast.datasets.sensor_preprocessors import (
    Daily,
    Hourly,
    HourlyLagged,
    HourlyRecent,
    HourlyRoots,
    Lagged,
)

_ALL: list[type[View[Any]]] = [
    *(Declared, ByMaterial, Physical, DeWaard),
    *(Daily, Lagged, Hourly, HourlyLagged, HourlyRecent, HourlyRoots),
    *(LastRate, LastWeek, Levels),
]
VIEWS = {view.__name__: view for view in _ALL}
