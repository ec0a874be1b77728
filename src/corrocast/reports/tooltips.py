"""One tooltip for each day of a chart.

Plotly's own takes the nearest point of every trace, and so tells of a cleaning, a coupon or a
forecast on days that have none.
"""

from collections.abc import Mapping
from datetime import date, timedelta

from corrocast.reports import charts
from corrocast.reports.charts import Json


def with_daily_tooltips(traces: list[Json], lines: Mapping[date, list[str]]) -> list[Json]:
    """Adds an unseen trace that says each day's lines, and silences the others."""
    first = min(lines)
    days = [first + timedelta(step) for step in range((max(lines) - first).days + 1)]
    speaker = {
        **charts.daily(first, [0] * len(days)),
        "name": "Day",
        "text": ["<br>".join(map(charts.label, lines.get(day, ["No rate"]))) for day in days],
        "hovertemplate": "%{text}<extra></extra>",
        "mode": "lines",
        "line": {"width": 0},
        "showlegend": False,
    }
    return [speaker, *(trace | {"hoverinfo": "skip"} for trace in traces)]
