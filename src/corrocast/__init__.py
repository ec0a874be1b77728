"""Corrosion rates from plant and lab data, retrained and checked every night."""

import os

__version__ = "0.1.0"

# The libraries read these once, on import, so they are set before any can be loaded.
os.environ.update(
    DO_NOT_TRACK="1",
    BENTOML_DO_NOT_TRACK="true",
    PREFECT_SERVER_ANALYTICS_ENABLED="false",
    PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY="false",
    GX_ANALYTICS_ENABLED="false",
    EVIDENTLY_DISABLE_TELEMETRY="1",
    ORT_DISABLE_TELEMETRY="1",
    KERAS_BACKEND="tensorflow",
)
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
