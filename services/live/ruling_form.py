"""The form for a new ruling: what a link fills in, what it offers, and what sending it does."""

from datetime import datetime
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, Field

from corrocast.api.ruling_list import Listed
from corrocast.api.ruling_terms import named, read_moment
from corrocast.api.rulings import RuledSite
from corrocast.config.site import Site
from corrocast.domain.errors import InvalidInput
from corrocast.domain.readings import file_of
from corrocast.domain.rulings import RulingKind
from corrocast.screening.clock import local
from corrocast.storage.layout import Layout
from corrocast.storage.screenings import load_basis

_Number = Annotated[int | None, BeforeValidator(lambda typed: typed or None)]


class RulingForm(BaseModel):
    """A link gives `from` and `to` whole, and the form has a day and a time for each."""

    kind: RulingKind = "exclude"
    circuit: str = ""
    sensor: str = ""
    start: str = Field(default="", alias="from")
    start_time: str = ""
    start_exact: str = ""  # The fields show no part of a second, nor the pass of a repeated hour.
    end: str = Field(default="", alias="to")
    end_time: str = ""
    end_exact: str = ""
    unit: str = ""
    first_unit: str = ""
    file: str = ""
    from_version: _Number = None
    alert: _Number = None
    seen: str = ""
    by: str = ""
    note: str = ""

    def _split(self, field: str, name: str, site: Site) -> None:
        if given := getattr(self, field):
            moment = read_moment(name, given, site.zone)
            setattr(self, field, f"{moment:%Y-%m-%d}")
            if isinstance(moment, datetime):
                setattr(self, f"{field}_time", f"{moment:%H:%M:%S}".removesuffix(":00"))
                setattr(self, f"{field}_exact", moment.isoformat())

    def moment(self, field: str) -> str:
        """Gives the link's own time, unless its day or time has been changed in the form."""
        day, time, exact = (getattr(self, field + part) for part in ("", "_time", "_exact"))
        typed = "T".join(filter(None, [day, time]))
        return exact if time and exact[:19] in (typed, f"{typed}:00") else typed

    def _suggest_units(self, site: Site, layout: Layout) -> None:
        """Screening knows the very reading at which the sensor stepped, and between which units."""
        basis = load_basis(layout, self.circuit) if self.circuit in site.circuits else None
        if not (basis and (status := basis.statuses.get(self.sensor))):
            return
        variable = site.circuits[self.circuit].variables.get(self.sensor)
        for began, _, (before, after) in status.unit_steps:
            stepped = local(began, site.zone).isoformat()
            if variable and stepped.startswith(self.start[:10]):
                self.start, self.unit = stepped, after
                self.first_unit = before if after == variable.column_unit else ""
                return

    def fill_in(self, site: Site, layout: Layout) -> None:
        """Completes what a link gave."""
        self.circuit, sensor = named(site, self.circuit, self.sensor)
        self.sensor, self.file = sensor or "", file_of(self.file)
        if self.kind == "unit" and not self.unit:
            self._suggest_units(site, layout)
        self._split("start", "from", site)
        self._split("end", "to", site)

    def send(self, ruled: RuledSite) -> Listed:
        if self.end_time and not self.end:
            raise InvalidInput("to: give the day of that time")
        start, end = self.moment("start"), self.moment("end")
        circuit, sensor, signed = self.circuit, self.sensor, {"note": self.note, "by": self.by}
        match self.kind:
            case "exclude":
                return ruled.exclude(circuit, start, end, sensor, **signed)
            case "trust":
                return ruled.trust(circuit, start, end, sensor, **signed)
            case "cleaning":
                return ruled.cleaning(circuit, start, **signed)
            case "unit":
                units = self.unit, self.first_unit
                return ruled.unit_change(circuit, sensor, start, *units, **signed)
            case "withdraw":
                return ruled.withdraw(self.file, self.from_version, **signed)
            case "ack":
                return ruled.ack(self.alert or 0, self.note, self.by, self.seen)
