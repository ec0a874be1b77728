"""A circuit's coupons from the lab's rows, which are read as those of a study are."""

from dataclasses import dataclass
from datetime import date, datetime
from math import isfinite

import numpy as np

from corrocast.config.circuit import COUPONS
from corrocast.config.programme import ALLOY, Programme
from corrocast.config.site import Site
from corrocast.config.study import Material, Measured, Study
from corrocast.config.variable import Variable
from corrocast.domain.arrays import Mask
from corrocast.domain.history import RATE
from corrocast.domain.specimens import LabRows
from corrocast.records.coupons import Coupon, Rack, State
from corrocast.screening.clock import instant
from corrocast.screening.limits import possible
from corrocast.screening.rules import ruled_periods
from corrocast.sources.stored import load_lab_rows
from corrocast.storage.layout import Layout

_RESULT = "result"  # This factor holds the cell that stays empty until a coupon is weighed.


@dataclass(frozen=True)
class CouponRows:
    rack: Rack
    results: LabRows  # These are the rows of the coupons that are out and weighed.
    site: Site  # It has the coupons as a study of the circuit's name, and their alloys.


def as_study(site: Site, circuit: str, study: Study | None = None, **others: object) -> Site:
    """Gives the site with the circuit's coupons as a study, for the code that screens those."""
    studies = {circuit: study or site.programmes[circuit].study}
    return site.model_copy(update={"studies": studies, **others})


def _result_column(study: Study) -> str:
    weighed = study.weight_loss and (study.weight_loss.after or study.weight_loss.loss)
    return weighed.column if isinstance(weighed, Measured) else study.rate.column or RATE


def _results(rows: LabRows, kept: Mask) -> LabRows:
    """Coupons of one alloy that shared their exposure are replicates."""
    origin = rows.provenance.take(kept)
    exposures = [f"{start} to {end}" for start, end in zip(origin.start, origin.end, strict=True)]
    return LabRows(
        {key: cells[kept] for key, cells in rows.factors.items() if key != _RESULT},
        rows.rate[kept],
        np.array(exposures, object),
        rows.file[kept],
        rows.line[kept],
        {key: cells[kept] for key, cells in rows.notes.items() if key != _RESULT},
        origin,
    )


def _state(
    programme: Programme, rows: LabRows, row: int, start: datetime | None, end: datetime | None
) -> tuple[State, str]:
    assert programme.study
    rate, note = float(rows.rate[row]), rows.notes[RATE][row]
    weighed = rows.factors[_RESULT][row] is not None
    if not weighed or not (end or any(map(str.isdigit, rows.factors[_RESULT][row]))):
        return "awaited", "no result yet" if end else "in the water"
    if not (start and end and start < end):
        dates = (f"{at:%Y-%m-%d}" if at else "no date" for at in (start, end))
        return "no_dates", "its exposure runs from {} to {}".format(*dates)
    if not isfinite(rate):
        return "no_rate", f"it has no rate: {note}"
    if rate < 0:
        return "mass_gain", "it gained mass, as when scale or product stays on it"
    if rate > possible(programme.study.rate)[1]:
        return "no_rate", f"its rate of {rate:.3g} is impossible"
    return "measured", ""


def _coupon(site: Site, programme: Programme, rows: LabRows, row: int) -> Coupon:
    name = (rows.factors[ALLOY][row] or "") if ALLOY in rows.factors else programme.sole_alloy
    start, end = rows.provenance.start[row].item(), rows.provenance.end[row].item()
    state, note = _state(programme, rows, row, start, end)
    rulings = (ruling for ruling in programme.circuit.exclude if ruling.sensor == COUPONS)
    for (first, after), reason in ruled_periods(rulings, site.zone, COUPONS).items():
        if (at := end or start) and first <= instant(at, site.zone) < after:
            state, note = "excluded", f"excluded: {reason}"
    rate, written = float(rows.rate[row]), rows.notes[RATE][row].lstrip()[:1]
    declared = programme.circuit.coupons
    return Coupon(
        id=rows.provenance.id[row] if declared and declared.id else "",
        name=name,
        alloy=programme.alloy(name),
        start=start and start.date(),
        end=end and end.date(),
        state=state,
        value=rate if isfinite(rate) and rate >= 0 else None,
        bound="<" if written in ("<", "≤") else ">" if written in (">", "≥") else "",
        note=note,
        file=rows.file[row],
        line=int(rows.line[row]),
    )


def _in_order(coupons: list[Coupon]) -> list[Coupon]:
    """A later file may hold the result of a coupon that an earlier one lists as in the water."""
    out = {(c.alloy, c.start, c.id) for c in coupons if c.state != "awaited"}
    kept = [c for c in coupons if c.state != "awaited" or (c.alloy, c.start, c.id) not in out]
    return sorted(kept, key=lambda c: (c.end or date.max, c.start or date.max, c.name))


def read_coupons(site: Site, layout: Layout, circuit: str) -> CouponRows:
    programme = site.programmes[circuit]
    assert programme.study
    result = {_RESULT: Variable(kind="category", column=_result_column(programme.study))}
    study = programme.study.model_copy(update={"factors": programme.study.factors | result})
    rows = load_lab_rows(as_study(site, circuit, study), layout, circuit)
    named = sorted(set(rows.factors.get(ALLOY, ())) - {None})
    materials = {name: Material(chromium=0) for name in named if programme.alloy(name)}
    coupons = [_coupon(site, programme, rows, row) for row in range(len(rows))]
    out = np.array([coupon.state not in ("awaited", "excluded") for coupon in coupons], bool)
    return CouponRows(
        Rack(unit=programme.unit, coupons=_in_order(coupons)),
        _results(rows, out),
        as_study(site, circuit, materials=materials),
    )
