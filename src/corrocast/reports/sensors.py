"""A sensor on the validation page: its history with the flagged readings, and its histogram."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import timedelta
from itertools import pairwise

import numpy as np

from corrocast.config.variable import ControlRange
from corrocast.domain.arrays import Floats
from corrocast.domain.history import History
from corrocast.domain.readings import Flag
from corrocast.records.screening import SensorProfile, Tally
from corrocast.reports import charts
from corrocast.reports.attention import ROUTINE, flag_name
from corrocast.reports.charts import Chart, Json
from corrocast.screening.limits import LARGEST

_KEPT, _ROUTINE = "#b07a00", "#8893a0"
_IN_RANGE = "rgba(76,150,112,.16)"
_HEIGHT = 240
_INSET = 0.02  # Plotly leaves out a mark that lies a hair beyond its axis.
_MINUTE = "%-d %b %Y %H:%M"
_FEWEST_DAYS = 10  # Two columns with fewer days in common correlate by chance.


def correlations(daily: Floats) -> Floats:
    """Gives Pearson's r of each pair of columns over their common days, or NaN for a constant."""
    result = np.full((daily.shape[1],) * 2, np.nan)
    known = np.isfinite(daily)
    for one, other in zip(*np.triu_indices(len(result)), strict=True):
        pair = daily[:, [one, other]][known[:, one] & known[:, other]]
        # A constant's daily means differ in their last bits.
        if len(pair) >= _FEWEST_DAYS and all(np.ptp(pair, 0) > 1e-9 * np.abs(pair).max(0)):
            result[one, other] = result[other, one] = np.asarray(np.corrcoef(pair.T))[0, 1]
    return result


def scale(kept: Floats, flagged: Floats, ends: list[float]) -> tuple[float, float]:
    """Spans the kept values, the ends, and the flagged ones that would not flatten those."""
    kept, flagged = (values[np.abs(values) <= LARGEST] for values in (kept, flagged))
    held = np.append(kept if len(kept) else flagged, ends)
    low, high = (held.min(), held.max()) if len(held) else (0, 1)
    # A constant's means differ in their last bits.
    span = high - low if high - low > 1e-9 * abs(high) else abs(high) or 1
    near = flagged[(low - span / 2 <= flagged) & (flagged <= high + span / 2)]
    return float(near.min(initial=low) - span / 12), float(near.max(initial=high) + span / 12)


def control_band(target: ControlRange, low: float, high: float) -> Json:
    """Draws a control range on an axis from `low` to `high`, at which an open end stops."""
    ends = {"y0": max(target.ends[0], low), "y1": min(target.ends[1], high)}
    look = {"fillcolor": _IN_RANGE, "line": {"width": 0}, "layer": "below"}
    return {"xref": "paper", "x0": 0, "x1": 1, **ends, **look}


@dataclass(frozen=True)
class SensorCharts:
    key: str
    tally: Tally
    profile: SensorProfile
    history: History
    target: ControlRange | None = None

    @property
    def unit(self) -> str | None:
        return self.history.units[self.key]

    def _flagged(self, low: float, high: float) -> list[Json]:
        """A reading off the scale, or with no value, is marked at the edge of the plot."""
        profile, by_kind, inset = self.profile, defaultdict(list), _INSET * (high - low)
        for time, value, flag in zip(
            profile.flagged_time, profile.flagged_value, profile.flagged_as, strict=True
        ):
            off_scale = value is not None and not low <= value <= high
            height = low + inset if value is None else min(max(value, low + inset), high - inset)
            text = "no value" if value is None else f"{value:g}"
            by_kind[flag, off_scale].append((f"{time:%Y-%m-%d %H:%M}", height, text))
        traces = []
        for (flag, off_scale), marks in sorted(by_kind.items()):
            kind, (times, heights, texts) = Flag[flag.upper()], zip(*marks, strict=True)
            colour = _KEPT if kind.kept else _ROUTINE if flag in ROUTINE else charts.RED
            symbol = charts.marker(kind)["symbol"] + ("-open" if off_scale else "")
            traces.append(
                {
                    "name": flag_name(flag) + (", off scale" if off_scale else ""),
                    "x": times,
                    "y": heights,  # Rounding could move one off a narrow axis.
                    "text": texts,
                    "hoverinfo": "x+text+name",
                    "mode": "markers",
                    "marker": {"color": colour, "symbol": symbol, "size": 6},
                    "cliponaxis": False,
                }
            )
        return traces

    def _scale(self, means: Floats) -> tuple[float, float]:
        flagged = np.array(self.profile.flagged_value, float)
        ends = self.target.closed_ends if self.target else []
        return scale(np.concatenate((self.profile.histogram_edges, means)), flagged, ends)

    @property
    def timeline(self) -> Chart:
        history, profile = self.history, self.profile
        means = history.column(self.key)
        ends = self._scale(means)
        line = {"name": "daily mean", "line": {"color": charts.BLUE, "width": 1}}
        line |= {"mode": "lines+markers" if _lonely(means) else "lines", "marker": {"size": 2}}
        strip = {"name": "good readings", "showlegend": False, "yaxis": "y2", "mode": "lines"}
        steps = {"line": {"shape": "hvh", "color": "#4c9670", "width": 1}, "fill": "tozeroy"}
        by_day = {profile.first_day + timedelta(n): s for n, s in enumerate(profile.good_share)}
        shares = charts.daily(history.first_day, (by_day.get(day) or 0 for day in history.days))
        days = [history.first_day - timedelta(1), history.last_day + timedelta(1)]
        ticks = {"range": [0, 1.05], "tickvals": [0, 1], "ticktext": ["0 ", "100% "]}
        return Chart(
            f"Daily means of {self.key}, its flagged readings, and its share of good readings",
            [
                {**charts.daily(history.first_day, means.tolist()), **line},
                *self._flagged(*ends),
                {**shares, **strip, **steps, "fillcolor": "rgba(76,150,112,.2)"},
            ],
            {
                "xaxis": {**charts.DATES, "anchor": "y2", "range": days, "hoverformat": _MINUTE},
                "yaxis": charts.axis(
                    self.unit or "", domain=[0.24, 1], range=ends, hoverformat=".5~g"
                ),
                "yaxis2": charts.axis("good", domain=[0, 0.14], hoverformat=".0%", **ticks),
                "shapes": [control_band(self.target, *ends)] if self.target else [],
                "showlegend": True,
                "margin": {"l": 64, "r": 24},  # Each sensor's days then stand over the next's.
            },
            height=_HEIGHT,
        )

    @property
    def histogram(self) -> Chart | None:
        if not any(counts := self.profile.histogram_counts):
            return None
        bins = list(pairwise(self.profile.histogram_edges))
        bars = {
            "type": "bar",
            "x": [(low + high) / 2 for low, high in bins],
            "y": counts,
            "marker": {"color": "#7fabd0"},
        }
        return Chart(
            f"Histogram of the hourly means of {self.key}",
            [bars],
            {
                "xaxis": charts.axis(self.unit or self.key, showgrid=False),
                "yaxis": charts.axis("Hours"),
                "bargap": 0.08,
            },
            height=_HEIGHT,
        )


def _lonely(values: Floats) -> bool:
    """Says whether some day has no neighbour, so that a line alone would not show it."""
    known = np.pad(np.isfinite(values), 1)
    return bool((known[1:-1] & ~known[:-2] & ~known[2:]).any())
