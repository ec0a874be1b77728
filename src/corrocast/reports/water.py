"""A circuit's water on the morning page: its control ranges, and its indices with their meaning."""

from bisect import bisect_right
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np

from corrocast.assessment.control_ranges import ControlledSensor, controlled_sensors
from corrocast.config.site import Site
from corrocast.config.variable import ControlRange
from corrocast.domain.history import History
from corrocast.plurals import count
from corrocast.reports import charts, words
from corrocast.reports.charts import Chart
from corrocast.reports.sensors import control_band
from corrocast.reports.tables import ReportTable
from corrocast.screening.indices import Indices, lacking
from corrocast.storage.feature_files import load_history
from corrocast.storage.layout import Layout

_WEEK, _MONTH, _CHARTED_DAYS = 7, 30, 90
_HEIGHT = 190
_DISSOLVES, _BALANCED, _SCALES = "Tends to dissolve scale", "Near balance", "Tends to form scale"


@dataclass(frozen=True)
class IndexScale:
    title: str
    steps: tuple[float, ...]  # These part the meanings, and are the trade's rules of thumb.
    meanings: tuple[str, ...]


_SCALES_BY_INDEX = {
    "lsi": IndexScale("Langelier (LSI)", (-0.5, 0.5), (_DISSOLVES, _BALANCED, _SCALES)),
    "rsi": IndexScale("Ryznar (RSI)", (6, 7), (_SCALES, _BALANCED, _DISSOLVES)),
    "psi": IndexScale("Puckorius (PSI)", (6, 7), (_SCALES, _BALANCED, _DISSOLVES)),
    "larson_skold": IndexScale(
        "Larson-Skold",
        (0.8, 1.2),
        (
            "Chloride and sulfate leave steel's film alone",
            "Chloride and sulfate may break steel's film",
            "Chloride and sulfate favour local attack on steel",
        ),
    ),
    "cycles": IndexScale("Cycles", (), ("Times that the make-up water is concentrated",)),
}


def _newest(means: History) -> tuple[date | None, float | None]:
    """Gives the last day of a history of one column that has a value, with that value."""
    days = means.days_with_values
    return (days[-1], float(means.daily[means.has_values][-1, 0])) if days else (None, None)


def _trend(title: str, means: History, target: ControlRange | None = None) -> Chart:
    """The shading reaches the day's lowest and highest hour, which a daily mean would hide."""
    low, high = (
        charts.rounded(extreme.reduce(means.hourly[:, :, 0], axis=1).tolist())
        for extreme in (np.fmin, np.fmax)
    )
    ends = target.closed_ends if target else []
    shown = [value for value in (*low, *high, *ends) if value is not None] or [0.0]
    margin = (max(shown) - min(shown) or abs(shown[0]) or 1) / 10
    line = {"name": "daily mean", "line": {"color": charts.BLUE, "width": 1.4}}
    line |= {"mode": "lines+markers", "marker": {"size": 2}}
    days = [means.first_day - timedelta(1), means.last_day + timedelta(1)]
    scale = [min(shown) - margin, max(shown) + margin]
    return Chart(
        f"Daily means of {title}",
        [
            charts.ribbon(means.days, low, high, charts.BLUE_WASH),
            {**charts.daily(means.first_day, means.daily[:, 0].tolist()), **line},
        ],
        {
            "xaxis": {**charts.DATES, "range": days, "nticks": 4},
            "yaxis": charts.axis(title, range=scale, hoverformat=".4~g", nticks=5),
            "shapes": [control_band(target, *scale)] if target else [],
            "showlegend": False,
        },
        height=_HEIGHT,
    )


class WaterSection:
    def __init__(self, site: Site, layout: Layout, name: str, as_of: date) -> None:
        circuit = site.circuits[name]
        self.name, self.as_of = name, as_of
        self.simulated = any(site.sources[source].simulated for source in circuit.sources)
        self._indices = Indices.of(circuit.variables)
        has_lab = any(sensor.nature.sampled for sensor in circuit.sensors.values())
        self._lacking = lacking(circuit.variables) if has_lab else {}
        has_target = any(sensor.target for sensor in circuit.sensors.values())
        as_read = load_history(layout, name, as_read=True) if has_target else None
        self._sensors = controlled_sensors(site, name, as_read)
        self._history = load_history(layout, name) if self._indices.names else None
        stored = self._history or as_read
        self._first = min(stored.first_day, as_of) if stored else as_of

    def __bool__(self) -> bool:
        return bool(self._sensors or self._history or self._lacking)

    @property
    def contents(self) -> str:
        """Says what lies under the folded heading."""
        ranges = [count(len(self._sensors), "control range")] if self._sensors else []
        return words.listed([*ranges, *(["indices"] if self._history else [])])

    def _last(self, days: int) -> tuple[date, date]:
        """A young circuit is not held to the days before its first reading."""
        return max(self.as_of - timedelta(days - 1), self._first), self.as_of

    def _range_cells(self, sensor: ControlledSensor) -> list[object]:
        day, value = _newest(sensor.means(self._first, self.as_of))
        week, month = (sensor.time_in_range(*self._last(days)) for days in (_WEEK, _MONTH))
        shares = [week.share(), *map(month.share, ("inside", "below", "above", "unknown"))]
        name = words.with_unit(sensor.key, sensor.variable.unit)
        percentages = [None if share is None else words.percent(share) for share in shares]
        return [name, str(sensor.target), value, day, *percentages]

    @property
    def ranges(self) -> ReportTable:
        periods = [f"In range, {days} days" for days in (_WEEK, _MONTH)]
        return ReportTable(
            f"{self.name} control ranges",
            ["Sensor", "Range", "Latest", "On", *periods, "Below", "Above", "Unknown"],
            [self._range_cells(sensor) for sensor in self._sensors],
            self.simulated,
            f"Shares are of the time that the circuit ran, and the last three are of {_MONTH} "
            "days. Time without a reading that can be believed is never counted as in range.",
        )

    def _index(self, name: str, first: date) -> History:
        assert self._history
        return self._history.select({name: None}).between(first, self.as_of)

    def _index_cells(self, name: str) -> list[object]:
        scale, (day, value) = _SCALES_BY_INDEX[name], _newest(self._index(name, self._first))
        meaning = None if value is None else scale.meanings[bisect_right(scale.steps, value)]
        return [scale.title, value, day, meaning, ", ".join(self._indices.keys_behind(name))]

    @property
    def indices(self) -> ReportTable:
        return ReportTable(
            f"{self.name} indices",
            ["Index", "Latest", "On", "Meaning", "From"],
            [self._index_cells(name) for name in self._indices.names if self._history],
            self.simulated,
            "The indices describe the water before any inhibitor. They are not corrosion rates, "
            "and water that forms scale may still corrode.",
        )

    @property
    def notes(self) -> list[str]:
        return [
            f"{_SCALES_BY_INDEX[name].title} needs {words.listed(wants, most=5)}"
            for name, wants in self._lacking.items()
        ]

    @property
    def range_charts(self) -> list[Chart]:
        return [
            _trend(
                words.with_unit(sensor.key, sensor.variable.unit),
                sensor.means(*self._last(_CHARTED_DAYS)),
                sensor.target,
            )
            for sensor in self._sensors
        ]

    @property
    def index_charts(self) -> list[Chart]:
        first = self._last(_CHARTED_DAYS)[0]
        names = self._indices.names if self._history else []
        return [_trend(_SCALES_BY_INDEX[n].title, self._index(n, first)) for n in names]


def water_sections(site: Site, layout: Layout, as_of: date) -> list[WaterSection]:
    return list(filter(None, (WaterSection(site, layout, name, as_of) for name in site.circuits)))
