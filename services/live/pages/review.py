"""A finding's page: the readings around it, or a lab's row among its like."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Annotated, Literal
from urllib.parse import urlencode

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, Field

from corrocast.config.circuit import COUPONS
from corrocast.config.site import Site
from corrocast.config.strict import suggest
from corrocast.domain.errors import InvalidInput, UnknownProblem
from corrocast.domain.readings import file_of
from corrocast.records.screening import Finding, Screening
from corrocast.reports import words
from corrocast.reports.attention import flag_name
from corrocast.reports.finding_tables import address, outcome, tone, worst_first
from corrocast.reports.ruling_offers import finding_offers, offer, period_offers
from corrocast.reports.time_axis import TimeAxis
from corrocast.screening.clock import instant
from corrocast.screening.episodes import Period
from corrocast.services.errors import HttpError
from corrocast.services.live.rendering import render
from corrocast.services.pages import SiteAnswerer
from corrocast.storage.layout import Layout

router = APIRouter(prefix="/review")
# Other findings are judged by the sensor's usual movement, which a far reading would flatten.
_JUDGED_BY_SIZE = ("spike", "dead", "unit_change", "cleaning", "excluded")


class View(BaseModel):
    """Says which finding to show, and how. Only the asset is needed."""

    asset: str
    sensor: str | None = None
    flag: str | None = None
    at: datetime | None = None  # The finding began then.
    until: datetime | None = None
    file: str | None = None  # A lab's finding has a file and a line in place of times.
    line: int | None = None
    start: datetime | None = Field(default=None, alias="from")  # The chart spans these two.
    end: datetime | None = Field(default=None, alias="to")
    focus: str | None = None  # This sensor is drawn large in place of the finding's.
    fit: Literal["kept", "flagged"] | None = None  # The scale spans these readings.
    listed: datetime | None = None  # The list of flagged readings begins then.

    def query(self, **changes: object) -> dict[str, str]:
        view = self.model_copy(update=changes)
        return view.model_dump(mode="json", by_alias=True, exclude_defaults=True)

    def link(self, axis: TimeAxis | None = None, **changes: object) -> str:
        if axis:
            changes = dict(zip(("start", "end"), axis.ends, strict=True), listed=None) | changes
        return f"?{urlencode(self.query(**changes))}"

    def period(self, site: Site) -> Period | None:
        return _period(self.at, self.until, site) if self.at else None


def _period(start: datetime, end: datetime | None, site: Site) -> Period:
    first = instant(start, site.zone)
    return first, max(first, instant(end or start, site.zone))


def _finding(view: View, site: Site, screening: Screening) -> Finding | None:
    """A finding may have grown since a night's page linked to it, so an overlap will do."""
    alike = [f for f in screening.findings if f.flag == view.flag and view.sensor in f.sensors]
    if not (asked := view.period(site)):
        cited = (f for f in alike if f.file == view.file and view.line in (f.line, *f.lines))
        return next(cited, None)
    periods = {_period(f.start, f.end, site): f for f in alike if f.start}
    overlapping = (
        f for (start, end), f in periods.items() if start <= asked[1] and asked[0] <= end
    )
    return periods.get(asked) or next(overlapping, None)


@dataclass(frozen=True)
class FindingHeading:
    finding: Finding
    name: str
    tone: str
    outcome: str
    when: str
    place: int  # This counts from 1 among the asset's findings, worst first.
    total: int
    previous: dict[str, str] | None
    next: dict[str, str] | None


def _heading(site: Site, screening: Screening, found: Finding) -> FindingHeading:
    asset = screening.subject
    newest = max((c.last.date() for c in screening.columns.values() if c.last), default=date.max)
    ranked = [f for _, f in worst_first(site, {asset: screening}, min(newest, site.today()))]
    place = next(place for place, other in enumerate(ranked) if other is found)
    own = address(asset, found)
    previous, following = (
        next((named for other in side if (named := address(asset, other)) != own), None)
        for side in (ranked[:place][::-1], ranked[place:])
    )
    judged = tone(found.flag, found.kept), outcome(found.flag, found.kept)
    when = words.period(found.start, found.end) if found.start else ""
    return FindingHeading(
        found, flag_name(found.flag), *judged, when, place + 1, len(ranked), previous, following
    )


def _readings(
    view: View, site: Site, layout: Layout, screening: Screening, found: Finding | None
) -> dict[str, object]:
    from corrocast.reports.readings_review import ReadingsReview, around, whole_history

    circuit = site.circuits[view.asset]
    if not circuit.variables:
        raise InvalidInput(f"{view.asset} has coupons only, and so no readings to chart")
    focus = view.focus or view.sensor or next(iter(circuit.probes_by_key or circuit.variables))
    if focus not in circuit.variables:
        raise UnknownProblem(f"unknown sensor {focus[:80]!r}; {suggest(focus, circuit.variables)}")
    whole = whole_history(site, layout, screening)
    period = _period(found.start, found.end, site) if found and found.start else view.period(site)
    axis = usual = around(period, screening, focus, whole) if period else whole
    if view.start and view.end:
        start, end = instant(view.start, site.zone), instant(view.end, site.zone)
        if end <= start:
            raise InvalidInput("to: the period must end after it begins")
        axis = TimeAxis.of(start, end, site.zone)
    fit = view.fit or ("flagged" if view.flag in _JUDGED_BY_SIZE else "kept")
    review = ReadingsReview(site, layout, view.asset, focus, axis, fit == "flagged")
    listed = instant(view.listed, site.zone) if view.listed else period[0] if period else axis.start
    first, last = axis.ends[0], min(axis.ends[1], whole.ends[1])  # Nobody can vouch for tomorrow.
    in_view = period and period[0] < axis.end and axis.start <= period[1]
    return {
        "review": review,
        "whole": whole,
        "usual": usual if period else None,
        "shaded": axis.percent(list(period)).tolist() if period and in_view else None,
        "flagged": review.flagged(listed),
        "offers": finding_offers(view.asset, circuit, found) if found else [],
        "view_offers": period_offers(view.asset, circuit, focus, (first, last))
        if first < last
        else [],
    }


def _specimens(view: View, site: Site, layout: Layout, screening: Screening) -> dict[str, object]:
    from corrocast.reports.specimen_review import specimen_review

    if view.file is None or view.line is None:
        raise InvalidInput("file and line: missing; open a finding from the validation page")
    if view.asset not in site.labs:
        raise InvalidInput(f"{view.asset} has no coupons, and so no rows from a lab")
    review = specimen_review(site, layout, screening, view.file, view.line)
    offers = [offer("withdraw", False, file=file_of(view.file))]
    if review and review.exposure_end and view.asset in site.circuits:
        day = {"from": review.exposure_end, "to": review.exposure_end}
        offers.insert(0, offer("exclude", True, circuit=view.asset, sensor=COUPONS, **day))
    return {"review": review, "offers": offers}


@router.get("/")
def review(request: Request, answerer: SiteAnswerer, view: Annotated[View, Query()]) -> Response:
    from corrocast.storage.screenings import load_screening  # The service starts without Arrow.

    site, layout = answerer.catalogue.snapshot.site, answerer.catalogue.layout
    if view.asset not in (assets := [*site.circuits, *site.studies]):
        hint = suggest(view.asset, assets)
        raise UnknownProblem(f"unknown circuit or study {view.asset[:80]!r}; {hint}")
    if not (screening := load_screening(layout, view.asset)):
        raise HttpError("not_found", f"{view.asset} is not validated yet; run `corrocast run`")
    found = _finding(view, site, screening)
    heading = _heading(site, screening, found) if found else None
    if view.file is not None or view.asset in site.studies:
        page, shown = "review_rows", _specimens(view, site, layout, screening)
    else:
        page, shown = "review_readings", _readings(view, site, layout, screening, found)
    simulated = site.is_simulated(view.asset)
    shown |= {"page": "validation", "summary": {"site": site.name, "simulated": simulated}}
    return render(request, page, view=view, heading=heading, **shown)
