"""Names what was unusual in the water of some days, for an alarm that no model can explain.

The effects are those on a probe's general rate, so they give no factor for a coupon or for pitting.
"""

from datetime import date, timedelta

import numpy as np

from corrocast.assessment.cause_words import amount
from corrocast.config.variable import Variable
from corrocast.domain.arrays import Floats
from corrocast.domain.history import History
from corrocast.inference.effects import KIND_SIGNS
from corrocast.plurals import count

_REFERENCE_DAYS, _FEWEST_DAYS = 365, 14  # A year shows every season, and a fortnight a level.
_FAR_SPREADS = 4.5  # So many median absolute deviations are three standard deviations.
_LEAST_SHARE = 0.02  # A set point hardly scatters, so it must also move by this share of itself.
_MOST_NAMED = 3
_UNMEASURED = "such as deposits, microbes or low flow"


def _departure(key: str, sensor: Variable, now: Floats, before: Floats) -> tuple[float, str] | None:
    """Gives how far and long a sensor was out on its harmful side, with the words for that."""
    usual, now = float(np.median(before)), now[np.isfinite(now)]
    far = max(_FAR_SPREADS * float(np.median(np.abs(before - usual))), _LEAST_SHARE * abs(usual))
    sign = KIND_SIGNS.get(sensor.kind)
    out = sign * (now - usual) if sign else np.abs(now - usual)
    if not (far and (days := int((out > far).sum()))):
        return None
    worst = float(now[np.argmax(out)])
    return float(out[out > far].sum() / far), (
        f"{key} was far {'above' if worst > usual else 'below'} its usual {amount(usual)} on "
        f"{count(days, 'day')}, reaching {amount(worst, sensor.unit)}"
    )


def possible_causes(
    sensors: dict[str, Variable], history: History | None, first: date, last: date
) -> str:
    """Holds the days from `first` to `last` against the year before them."""
    found = []
    for key, sensor in sensors.items():
        if not history or key not in history.units or sensor.nature.effect or sensor.nature.state:
            continue
        own = history.select({key: sensor.unit})
        now = own.between(first, last).column(key)
        before = own.between(first - timedelta(_REFERENCE_DAYS), first - timedelta(1)).column(key)
        if len(before := before[np.isfinite(before)]) >= _FEWEST_DAYS and np.isfinite(now).any():
            found.append(_departure(key, sensor, now, before))
    if not found:
        return "No cause can be given, as there is no earlier water to compare with."
    if not (unusual := sorted(filter(None, found), reverse=True)[:_MOST_NAMED]):
        return f"The water was as usual, so look for a cause that no sensor sees, {_UNMEASURED}."
    return f"Possible causes: {'; '.join(text for _, text in unusual)}."
