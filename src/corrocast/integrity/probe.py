"""A pipe's rate from its circuit's probe."""

from datetime import date

import numpy as np

from corrocast.domain.errors import NoModel
from corrocast.domain.history import History
from corrocast.domain.site import Site
from corrocast.domain.variable import RATE
from corrocast.domain.well import Well
from corrocast.integrity.exposure import Exposure, Rates, yearly

RECENT_DAYS, SPELL_DAYS, YEAR_DAYS = 90, 30, 365


def probe_rates(well: Well, site: Site, history: History | None, today: date) -> Rates:
    assert well.circuit and well.installed
    circuit = site.circuits[well.circuit]
    unit = circuit.probe.unit
    daily, days = np.empty(0), np.empty(0, int)
    if history is not None:
        daily = history.select({RATE: unit}).column(RATE)
        days = history.first_day.toordinal() + np.arange(len(daily))
    known = np.isfinite(daily) & (days < today.toordinal())
    measured, days = daily[known], days[known]
    if not len(measured):
        raise NoModel(
            f"{well.circuit} has no probe values in {unit} yet; `corrocast run` stores them"
        )

    # Unmeasured time may have been as good or as bad as the spells on record, all of it at once.
    width = max(min(SPELL_DAYS, len(measured) // 4), 1)
    low, high = np.quantile(np.convolve(measured, np.ones(width) / width, "valid"), [0.05, 0.95])
    overall, recent = float(measured.mean()), float(measured[-RECENT_DAYS:].mean())
    starts = np.union1d(np.append(days, well.installed.toordinal()), days + 1)
    mean = np.where(starts > days[-1], max(overall, recent), overall)
    rates = np.stack([mean, np.full(len(starts), low), np.full(len(starts), high)])
    rates[:, np.searchsorted(starts, days)] = measured
    exposure = Exposure.of(starts, rates[0], rates[1], rates[2], yearly(unit, well.wall_unit))

    simulated = site.problem(f"{well.circuit}/sensor").simulated
    warnings = []
    served = (today - well.installed).days
    if (unmeasured := served - int((days >= well.installed.toordinal()).sum())) > 0:
        warnings.append(
            f"The probe has no value for {unmeasured:,} of the {served:,} days in service. They "
            f"count at no less than its average, {overall:.3g} {unit}."
        )
    if len(measured) < YEAR_DAYS:
        warnings.append(
            f"{len(measured)} days of probe values, less than a year's seasons, are stretched to "
            "the whole life."
        )
    if today.toordinal() - days[-1] > SPELL_DAYS:
        warnings.append(f"The probe's last value is from {date.fromordinal(days[-1])}.")
    top = circuit.probe.saturates_at
    if top is not None and (saturated := int((measured >= top * (1 - 1e-9)).sum())):
        warnings.append(f"The probe was saturated on {saturated} days; the loss is at least this.")
    assumptions = [
        "The pipe corrodes as the probe does, and the probe's own error is not in the interval.",
        f"After the probe's last value the larger of its whole average ({overall:.3g} {unit}) and "
        f"its last {min(RECENT_DAYS, len(measured))} values' ({recent:.3g} {unit}) holds.",
        f"The interval of unmeasured time is that of the probe's {width}-day averages.",
    ]
    by_depth = dict.fromkeys(well.depths, exposure)
    source = f"the probe of {well.circuit}"
    return Rates(source, "probe", unit, by_depth, warnings, assumptions, simulated)
