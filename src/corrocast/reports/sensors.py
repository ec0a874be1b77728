"""A sensor on the validation page: its history with the flagged readings, and its histogram."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from corrocast.domain.arrays import Floats
from corrocast.domain.history import History
from corrocast.domain.readings import Flag
from corrocast.domain.screening import SensorProfile, Tally
from corrocast.reports import charts
from corrocast.reports.attention import flag_name
from corrocast.reports.charts import Chart, Json

_FEWEST_DAYS = 10  # in common, for a correlation worth showing


def correlations(daily: Floats) -> Floats:
    """Pearson's r of each pair of columns, over the days that have both; NaN for a constant."""
    result = np.full((daily.shape[1],) * 2, np.nan)
    known = np.isfinite(daily)
    for one, other in zip(*np.triu_indices(len(result)), strict=True):
        pair = daily[:, [one, other]][known[:, one] & known[:, other]]
        # A constant's daily means differ in their last bits.
        if len(pair) >= _FEWEST_DAYS and all(np.ptp(pair, 0) > 1e-9 * np.abs(pair).max(0)):
            result[one, other] = result[other, one] = np.corrcoef(pair.T)[0, 1]
    return result


@dataclass(frozen=True)
class SensorPanel:
    key: str
    unit: str | None
    tally: Tally
    profile: SensorProfile
    history: History | None

    def _flagged(self, low: float, high: float) -> list[Json]:
        """A reading far off the scale, or with no value, is marked at the edge of the plot."""
        profile, by_flag = self.profile, defaultdict(list)
        for time, value, flag in zip(
            profile.flagged_time, profile.flagged_value, profile.flagged_as, strict=True
        ):
            by_flag[flag].append((f"{time:%Y-%m-%d %H:%M}", value))
        return [
            {
                "name": flag_name(flag),
                "x": [time for time, _ in marks],
                "y": charts.rounded(low if v is None else min(max(v, low), high) for _, v in marks),
                "text": ["no value" if value is None else f"{value:g}" for _, value in marks],
                "hoverinfo": "x+text+name",
                "mode": "markers",
                "marker": charts.marker(Flag[flag.upper()], 6),
            }
            for flag, marks in by_flag.items()
        ]

    @property
    def timeline(self) -> Chart:
        profile, data = self.profile, []
        edges = profile.histogram_edges
        scale = [edges[0], edges[-1]] if edges else [0.0, 1.0]
        if self.history and self.key in self.history.units:
            values = self.history.column(self.key)
            line = {"name": "daily mean", "line": {"color": charts.BLUE, "width": 1}}
            mode = {"mode": "lines+markers", "marker": {"size": 2}} if _lonely(values) else {}
            means = charts.daily(self.history.first_day, values.tolist())
            data.append({**means, "mode": "lines", **line, **mode})
            if len(known := values[np.isfinite(values)]):
                scale = [min(scale[0], known.min()), max(scale[1], known.max())]
        reach = 0.5 * (scale[1] - scale[0]) or 1
        data += self._flagged(scale[0] - reach, scale[1] + reach)
        if profile.days:
            shares = dict(zip(profile.days, profile.good_share, strict=True))
            days = np.arange(profile.days[0], np.datetime64(profile.days[-1]) + 1).tolist()
            steps = {"line": {"shape": "hvh", "color": "#4c9670", "width": 1}, "fill": "tozeroy"}
            share = charts.daily(days[0], (round(shares.get(day) or 0, 3) for day in days))
            named = {"name": "good readings", "showlegend": False, "yaxis": "y2", "mode": "lines"}
            data.append({**share, **steps, **named, "fillcolor": "rgba(76,150,112,.2)"})
        strip = {"domain": [0, 0.15], "range": [0, 1.05], "tickvals": [0, 1], "hoverformat": ".0%"}
        return Chart(
            f"Daily means of {self.key}, its flagged readings, and its share of good readings",
            data,
            {
                "xaxis": {"type": "date", "anchor": "y2", "showgrid": False},
                "yaxis": charts.axis(self.unit or "", domain=[0.24, 1], hoverformat=".5~g"),
                "yaxis2": {**strip, "ticktext": ["0 ", "100% good "]},
                "showlegend": True,
            },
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
        )


def _lonely(values: Floats) -> bool:
    """Whether some day has no neighbour, so that a line alone would not show it."""
    known = np.pad(np.isfinite(values), 1)
    return bool((known[1:-1] & ~known[:-2] & ~known[2:]).any())
