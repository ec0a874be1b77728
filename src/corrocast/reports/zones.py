"""The bands and the limit that lie behind a circuit's rates."""

from collections.abc import Mapping

from corrocast.reports import charts
from corrocast.reports.charts import Json

_LABEL_HEIGHT = 0.055  # A band that fills less of the axis than this has no room for its name.
_ACROSS = {"xref": "paper", "x0": 0, "x1": 1}
_BESIDE = {"xref": "paper", "x": 1, "xanchor": "left", "xshift": 4, "showarrow": False}


def _wash(bottom: float, top: float, colour: str) -> Json:
    look = {"line": {"width": 0}, "fillcolor": colour, "layer": "below"}
    return {**_ACROSS, "y0": bottom, "y1": top, **look}


def zones(
    tops: Mapping[str, float], limit: float | None, is_own_limit: bool, top: float
) -> tuple[list[Json], list[Json]]:
    """Gives the shapes and labels of an axis that reaches `top`. The red begins at the limit."""
    shapes, labels, bottom = [], [], 0.0
    # The bands end at a circuit's own limit, since a kind name must not stand over it.
    end = limit if limit and is_own_limit else top
    for place, (band, bound) in enumerate([*tops.items(), ("severe", top)] if tops else []):
        ceiling = min(bound, end)
        if ceiling > bottom:
            shapes.append(_wash(bottom, ceiling, f"rgba(74,103,129,{(0.02, 0.06)[place % 2]})"))
        if ceiling - bottom > _LABEL_HEIGHT * top:
            labels.append({**_BESIDE, "y": (bottom + ceiling) / 2, "text": charts.label(band)})
        bottom = bound
    if limit:
        dashes = {"type": "line", "line": charts.LIMIT_LINE}
        shapes.append(_wash(limit, top, "rgba(179,38,30,0.07)"))
        shapes.append({**_ACROSS, "y0": limit, "y1": limit, **dashes})
        above = {"x": 0, "y": limit, "yanchor": "bottom", "font": {"color": charts.RED}}
        labels.append({**_BESIDE, **above, "text": "Limit"})
    return shapes, labels
