"""Corrosion rates from plant and lab data, retrained and checked every night."""

import os
from typing import TYPE_CHECKING, Any

from corrocast.domain.errors import CorrocastError

if TYPE_CHECKING:
    from corrocast.api.site import OpenSite

__all__ = ["CorrocastError", "__version__", "co2", "open_site"]
__version__ = "0.1.0"

# The libraries read their telemetry switches once, on import, so they are set before any is loaded.
os.environ.update(
    DO_NOT_TRACK="1",
    BENTOML_DO_NOT_TRACK="true",
    PREFECT_SERVER_ANALYTICS_ENABLED="false",
    PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY="false",
    GX_ANALYTICS_ENABLED="false",
    EVIDENTLY_DISABLE_TELEMETRY="1",
    ORT_DISABLE_TELEMETRY="1",
)


def open_site(folder: "str | os.PathLike[str]" = ".") -> "OpenSite":
    """Opens the site whose `site.toml` is in that folder. A night may be running meanwhile."""
    from corrocast.api.site import OpenSite

    return OpenSite(folder)


def co2(**conditions: Any) -> dict[str, Any]:
    """Gives a published model's rate of CO2 corrosion, from the options of `corrocast co2`."""
    from corrocast.api.site import ask_co2

    return ask_co2(conditions).model_dump(mode="json")
