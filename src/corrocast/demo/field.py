"""Simulates a small gas field: its sheet of wells, a survey and a caliper log."""

import io
from datetime import date

import lasio
import numpy as np
import pandas as pd

from corrocast.domain.arrays import Floats

LOGGED_WELL = "A-03"
PIT_DEPTH_M, PIT_MM = 1840.0, 2.4
_OD_MM, _WALL_MM = 88.9, 6.45  # This is 3.5 in tubing of 9.2 lb/ft.
_TOP_M, _BOTTOM_M, _STEP_M = 1500, 2400, 0.25
_JOINT_M, _COLLAR_MM, _TOOL_NOISE_MM = 9.5, 1.0, 0.04
# Each well has its years in service, its CO2 in mol% and its inhibitor's efficiency in %.
_WELLS = {
    "A-01": (2, 0.3, 90),
    "A-02": (6, 0.2, 90),
    LOGGED_WELL: (7, 0.2, 80),
    "B-01": (1, 0.2, 90),
    "B-02": (8, 0.6, 70),
    "B-03": (3, 0.1, 92),
}
_STATIONS = ((1500, 45, 60), (2400, 60, 80))  # Each has a depth in m, in °C and in bar.


def well_sheet(today: date) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Well": well,
            "Grade": "L80",
            "OD (mm)": _OD_MM,
            "Wall (mm)": _WALL_MM,
            "Design pressure (bar)": 200,
            "Installed": date(today.year - years, today.month, 1),
            "Depth (m)": depth,
            "Temperature (°C)": temperature,
            "Pressure (bar)": pressure,
            "CO2 (mol%)": co2,
            "pH": 6.2,
            "Velocity (m/s)": 2,
            "Inhibitor efficiency (%)": efficiency,
            "Inhibitor availability (%)": 98,
        }
        for well, (years, co2, efficiency) in _WELLS.items()
        for depth, temperature, pressure in _STATIONS
    )


def survey_sheet(surveyed: date) -> pd.DataFrame:
    """Gives the least walls of the well whose inspection is overdue."""
    depths = [depth for depth, _, _ in _STATIONS]
    walls = {"Depth (m)": depths, "Min wall (mm)": [6.1, 6.0]}
    return pd.DataFrame({"Well": "A-02", "Date": surveyed, **walls})


def _bores(depth: Floats, random: np.random.Generator) -> tuple[Floats, Floats]:
    """Gives the mean and the largest bore in mm. The wear grows with depth, as the heat does."""
    wear = np.interp(depth, (_TOP_M, _BOTTOM_M), (0.4, 0.8))
    mean = _OD_MM - 2 * (_WALL_MM - wear) + _COLLAR_MM * (depth % _JOINT_M == 0)
    noise = _TOOL_NOISE_MM * random.normal(size=(2, len(depth)))
    return mean + noise[0], mean + noise[0] + np.abs(noise[1]) + PIT_MM * (depth == PIT_DEPTH_M)


def caliper_log(logged: date, seed: int) -> str:
    """Gives the text of a LAS file."""
    depth = np.arange(_TOP_M, _BOTTOM_M + _STEP_M, _STEP_M)
    mean, largest = _bores(depth, np.random.default_rng(seed))
    log = lasio.LASFile()
    log.well.WELL, log.well.DATE, log.other = LOGGED_WELL, logged.isoformat(), "SIMULATED"
    log.append_curve("DEPT", depth, unit="m")
    log.append_curve("IDAV", mean, unit="mm", descr="Mean inside diameter")
    log.append_curve("IDMX", largest, unit="mm", descr="Largest inside diameter")
    log.write(text := io.StringIO(), version=2, fmt="%.2f", len_numeric_field=7)
    return text.getvalue()
