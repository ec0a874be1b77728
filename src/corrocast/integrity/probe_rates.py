"""A pipe's rate from its circuit's probe."""

from datetime import date

import numpy as np

from corrocast.config.site import Site
from corrocast.config.well import Well
from corrocast.domain.arrays import Floats, Ints
from corrocast.domain.errors import NoModel
from corrocast.domain.history import RATE, History
from corrocast.integrity.exposure import Exposure, Rates, yearly
from corrocast.records.life import Doubt

# The rate ahead follows the last season, and a run of bad water is averaged over up to a month.
RECENT_DAYS, MONTH_DAYS, YEAR_DAYS = 90, 30, 365
EXCURSION_RATIO = 2  # A probe's ordinary days stay within this multiple of its median.


def _values(history: History | None, unit: str, today: date) -> tuple[Floats, Ints]:
    """Gives the daily rates before today, and their days."""
    if history is None:
        return np.empty(0), np.empty(0, np.int64)
    daily = history.select({RATE: unit}).column(RATE)
    days = history.first_day.toordinal() + np.arange(len(daily))
    known = np.isfinite(daily) & (days < today.toordinal())
    return daily[known], days[known]


def _current(values: Floats) -> tuple[float, int]:
    """Gives the highest mean of the last 2 to 30 values, and the most values that come near it."""
    newest = values[::-1][:MONTH_DAYS]
    means = np.cumsum(newest) / np.arange(1, len(newest) + 1)
    rate = float(means[min(1, len(means) - 1) :].max())
    return rate, int(np.flatnonzero(means >= 0.95 * rate).max(initial=0)) + 1


def probe_rates(
    well: Well, site: Site, history: History | None, as_read: History | None, today: date
) -> Rates:
    """Readings that screening suspects can raise the conservative rate, and never lower it."""
    assert well.circuit and well.installed
    circuit = site.probe_target(well.circuit).circuit
    unit = circuit.probe.unit
    measured, days = _values(history, unit, today)
    read, read_days = _values(as_read, unit, today)
    if not len(read):
        read, read_days = measured, days
    trusted_until = date.fromordinal(days[-1]) if len(days) else None
    if not len(measured):
        measured, days = read, read_days
    if not len(measured):
        raise NoModel(
            f"{well.circuit} has no probe values in {unit} yet; `corrocast run` stores them"
        )

    # Unmeasured time may have been as good or as bad as the months on record, all of it at once.
    width = max(min(MONTH_DAYS, len(measured) // 4), 1)
    low, high = np.quantile(np.convolve(measured, np.ones(width) / width, "valid"), [0.05, 0.95])
    overall, recent = float(measured.mean()), float(measured[-RECENT_DAYS:].mean())
    seen = np.union1d(days, read_days)
    starts = np.union1d(np.append(seen, well.installed.toordinal()), seen + 1)
    mean = np.where(starts > days[-1], max(overall, recent), overall)
    rates = np.stack([mean, np.full(len(starts), low), np.full(len(starts), high)])
    rates[:, np.searchsorted(starts, days)] = measured
    np.maximum.at(rates[2], np.searchsorted(starts, read_days), read)
    current, lasted = max(_current(measured), _current(read))
    ahead = max(current, float(read[-RECENT_DAYS:].mean()))
    rates[2, -1] = max(rates[2, -1], ahead)
    exposure = Exposure.of(starts, rates[0], rates[1], rates[2], yearly(unit, well.wall_unit))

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
    top = circuit.probe.saturates_at
    if top is not None and (saturated := int((measured >= top * (1 - 1e-9)).sum())):
        warnings.append(f"The probe was saturated on {saturated} days; the loss is at least this.")
    findings, doubts, usual = [], [], float(np.median(measured))
    if current > EXCURSION_RATIO * usual:
        findings.append(
            f"The probe has averaged {current:.3g} {unit} over its last {lasted} days of values, "
            f"against a usual {usual:.3g}. The conservative life counts on no less."
        )
    action = f"Check the probe of {well.circuit} and its exports, or survey the pipe."
    if trusted_until is None:
        doubts.append(Doubt(reason="Every value of the probe is in doubt.", action=action))
    elif (today - trusted_until).days > site.policy.stale_after_days:
        reason = f"The probe's last value is from {trusted_until}, not counting any in doubt."
        doubts.append(Doubt(reason=reason, action=action, since=trusted_until))
    if top is not None and max(measured[-1], read[-1]) >= top * (1 - 1e-9):
        reason = f"The probe is saturated at {top:g} {unit}, so the rate may be far higher."
        doubts.append(Doubt(reason=reason, action=action, alarming=True))
    assumptions = [
        "The pipe corrodes as the probe does, and the probe's own error is not in the interval.",
        f"After the probe's last value the larger of its whole average ({overall:.3g} {unit}) and "
        f"its last {min(RECENT_DAYS, len(measured))} values' ({recent:.3g} {unit}) holds.",
        f"The interval of unmeasured time is that of the probe's {width}-day averages.",
        f"The conservative rate ahead is at least the current one, {ahead:.3g} {unit}.",
    ]
    return Rates(
        source=f"the probe of {well.circuit}",
        basis="probe",
        unit=unit,
        by_depth=dict.fromkeys(well.depths, exposure),
        warnings=warnings,
        assumptions=assumptions,
        simulated=site.problem(f"{well.circuit}/sensor").simulated,
        findings=findings,
        doubts=doubts,
    )
