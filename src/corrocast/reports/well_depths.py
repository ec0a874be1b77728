"""A well's loss against depth, beside the conditions that cause it."""

from corrocast.config.conditions import Values
from corrocast.config.variable import Variable
from corrocast.records.life import Life
from corrocast.reports import charts, words
from corrocast.reports.charts import Chart, Json

MOST_CONDITIONS = 4  # More panels would be too narrow to read.
LOSS_WIDTH, GAP = 0.46, 0.035  # These are shares of the chart's width.


def _losses(life: Life) -> list[Json]:
    known = [row for row in life.depths if row.loss]
    # A pit is a point, and a line through it would draw wear that is not there.
    even = [row for row in known if not row.is_pit]
    depths = [row.depth for row in even]
    loss, low, high = (
        charts.rounded(getattr(row.loss, part) for row in even)
        for part in ("expected", "low", "high")
    )
    interval = charts.ribbon(depths, low, high, charts.BLUE_WASH, showlegend=False)
    today = {"name": "General loss today", "mode": "lines", "line": {"color": charts.BLUE}}
    data = [interval | {"x": interval["y"], "y": interval["x"]}, {"x": loss, "y": depths, **today}]
    for age, log in enumerate(reversed(life.logs[-2:])):
        at, _, worst = zip(*log.profile, strict=True)
        line = {"color": charts.ORANGE if age else charts.INK, "width": 1}
        data.append(
            {"x": worst, "y": at, "name": f"Log of {log.date}", "mode": "lines", "line": line}
        )
    if read := [row for row in even if row.surveys and not life.logs]:
        last = charts.rounded(row.surveys[-1].loss for row in read)
        look = {"name": "Last survey", "mode": "markers", "marker": charts.marker(2)}
        data.append({"x": last, "y": [row.depth for row in read], **look})
    if pits := [row for row in known if row.is_pit]:
        lost = charts.rounded(row.loss.expected for row in pits if row.loss)
        look = {"name": "Pit today", "mode": "markers", "marker": {"color": charts.RED, "size": 8}}
        data.append({"x": lost, "y": [row.depth for row in pits], **look})
    ends = [life.depths[0].depth, life.depths[-1].depth]
    allowed = charts.rounded([life.initial_wall - life.required_wall] * 2)
    look = {"name": "Allowed", "mode": "lines", "line": charts.LIMIT_LINE}
    return [*data, {"x": allowed, "y": ends, **look}]


def depth_chart(
    life: Life, conditions: dict[float | None, Values], factors: dict[str, Variable]
) -> Chart | None:
    """`conditions` are today's at each depth. Those that vary along the well come first."""
    if sum(row.loss is not None for row in life.depths) < 2 and not life.logs:
        return None
    columns = {key: [values.get(key) for values in conditions.values()] for key in factors}
    numbers = {
        key: charts.rounded(map(float, values))  # type: ignore[arg-type]
        for key, values in columns.items()
        if values and all(isinstance(value, int | float) for value in values)
    }
    shown = sorted(numbers, key=lambda key: len(set(numbers[key])) == 1)[:MOST_CONDITIONS]
    data, width = _losses(life), LOSS_WIDTH if shown else 1
    governing = {"y0": life.governing_depth, "y1": life.governing_depth, "x0": 0, "x1": 1}
    layout: Json = {
        "xaxis": charts.axis(f"Loss ({life.units.wall})", domain=[0, width], rangemode="tozero"),
        "yaxis": charts.axis(f"Depth ({life.units.depth})", autorange="reversed"),
        "shapes": [{"type": "line", "xref": "paper", "line": charts.GUIDE_LINE, **governing}],
        "annotations": [
            {"x": 1, "xref": "paper", "y": life.governing_depth, "xanchor": "right"}
            | {"yanchor": "bottom", "text": "Governing depth", "showarrow": False}
        ],
    }
    for place, key in enumerate(shown):
        each, number = (1 - width) / len(shown), place + 2
        domain = [width + place * each + GAP, min(width + (place + 1) * each, 1)]
        title = words.with_unit(key, factors[key].unit)
        layout[f"xaxis{number}"] = charts.axis(title, domain=domain, anchor="y", nticks=4)
        if len(set(numbers[key])) == 1:
            layout[f"xaxis{number}"]["rangemode"] = "tozero"
        look = {"mode": "lines", "line": {"color": charts.GREY}, "showlegend": False}
        trace = {"x": numbers[key], "y": list(conditions), "xaxis": f"x{number}"}
        data.append({**trace, "name": charts.label(key), **look})
    return Chart(
        f"Loss of {life.well} against depth, beside its conditions", data, layout, height=460
    )
