"""A circuit's stored days and coupons, read again if people have ruled since the last run.

A bundle stores no days, and lacks the libraries that the functions here import.
"""

from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from typing import TYPE_CHECKING

from corrocast.config.site import Site
from corrocast.domain.errors import StaleData
from corrocast.domain.history import History
from corrocast.records.coupons import Rack
from corrocast.storage.coupon_files import load_rack
from corrocast.storage.layout import Layout
from corrocast.storage.ruled_site import ruled_state
from corrocast.storage.rulings import circuit_rulings

if TYPE_CHECKING:
    from corrocast.inference.champion import LoadedModel

KEPT_HISTORIES = 8  # The service keeps so many circuits' days in memory.


@dataclass(frozen=True)
class RuledDays:
    """Holds a circuit's days as the next run will store them."""

    screened: History
    as_read: History
    window: History  # The online store will hold this.


# Screening takes seconds, so its result is kept with the rulings and stored days that it is for.
_awaiting: dict[tuple[Layout, str], tuple[tuple[str, int], RuledDays]] = {}


def _written(layout: Layout, circuit: str) -> int:
    files = layout.features(circuit).glob("*.parquet")
    return max((file.stat().st_mtime_ns for file in files), default=0)


@lru_cache(KEPT_HISTORIES)
def _history(layout: Layout, circuit: str, written: int) -> History | None:
    from corrocast.storage.feature_files import load_history

    return load_history(layout, circuit)


def _screened_again(site: Site, layout: Layout, circuit: str, stored: History) -> RuledDays:
    from corrocast.assessment.stored_evidence import believed_days
    from corrocast.screening.as_read import history_as_read
    from corrocast.screening.clock import end_of
    from corrocast.screening.features import flags_of, history_of, up_to
    from corrocast.screening.rules import circuit_rules
    from corrocast.sources.stored import load_readings

    readings, _ = up_to(load_readings(site, layout, circuit), end_of(stored.last_day, site.zone))
    sensors = circuit_rules(site.circuits[circuit], site.zone, readings)
    whole = history_of(sensors, flags := flags_of(sensors))
    screened, as_read = (
        history.between(stored.first_day, stored.last_day)
        for history in (whole, history_as_read(sensors, flags, whole))
    )
    believed = believed_days(site, layout, circuit, screened, as_read)
    return RuledDays(screened, as_read, believed.window(stored.last_day))


def awaiting_a_run(site: Site, layout: Layout, circuit: str) -> str | None:
    """Gives the state of the circuit's rulings, unless its stored screening knew of them all."""
    from corrocast.storage.screenings import load_basis

    if circuit not in site.circuits:
        return None
    basis, state = load_basis(layout, circuit), ruled_state(site, layout, circuit)
    known = basis.ruled if basis else None
    return None if state == known or (known is None and not circuit_rulings(layout)) else state


def newly_ruled(site: Site, layout: Layout, circuit: str) -> RuledDays | None:
    """Gives None if no ruling on that circuit awaits a run, or it has no readings to screen."""
    if not (state := awaiting_a_run(site, layout, circuit)):
        _awaiting.pop((layout, circuit), None)
        return None
    key, kept = (state, _written(layout, circuit)), _awaiting.get((layout, circuit))
    if not kept or kept[0] != key:
        from corrocast.sources.stored import revisions

        if not ((stored := _history(layout, circuit, key[1])) and revisions(site, layout, circuit)):
            return None
        kept = _awaiting[layout, circuit] = key, _screened_again(site, layout, circuit, stored)
    return kept[1]


def stored_days(site: Site, layout: Layout, circuit: str) -> History:
    """The online store holds too few days, so they come from the screened means."""
    if ruled := newly_ruled(site, layout, circuit):
        return ruled.screened
    if not (history := _history(layout, circuit, _written(layout, circuit))):
        raise StaleData(f"{circuit} has no stored days. Run `corrocast run`, or send readings")
    return history


def stored_rack(site: Site, layout: Layout, circuit: str, night: date) -> Rack | None:
    """Gives None until a run has stored the circuit's coupons."""
    rack = load_rack(site, layout, circuit, night)
    if rack and site.circuits[circuit].coupons and awaiting_a_run(site, layout, circuit):
        from corrocast.sources.coupons import read_coupons

        return read_coupons(site, layout, circuit).rack.on(night, site.today())
    return rack


def borrowed_sensor(
    site: Site, layout: Layout, circuit: str, night: date, lender: "LoadedModel | None" = None
) -> "LoadedModel":
    """Scales a lender's sensor by the circuit's days and coupons, as people have ruled on them."""
    from corrocast.inference.borrowed import load_borrowed

    ruled, rack = newly_ruled(site, layout, circuit), stored_rack(site, layout, circuit, night)
    return load_borrowed(
        site, layout, circuit, night, lender, rack, ruled.screened if ruled else None
    )
