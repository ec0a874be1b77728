"""A circuit's stored days, screened again for an answer if people have ruled since the last run.

A bundle stores no days, and lacks the libraries that the functions here import.
"""

from dataclasses import dataclass
from functools import lru_cache

from corrocast.config.site import Site
from corrocast.domain.errors import StaleData
from corrocast.domain.history import History
from corrocast.storage.layout import Layout
from corrocast.storage.ruled_site import ruled_state
from corrocast.storage.rulings import circuit_rulings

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


def newly_ruled(site: Site, layout: Layout, circuit: str) -> RuledDays | None:
    """Gives None if no ruling on that circuit awaits a run, or it has no readings to screen."""
    from corrocast.storage.screenings import load_basis

    if circuit not in site.circuits:
        return None
    basis, state = load_basis(layout, circuit), ruled_state(site, layout, circuit)
    known = basis.ruled if basis else None
    if state == known or (known is None and not circuit_rulings(layout)):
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
