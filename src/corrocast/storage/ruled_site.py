"""Lays the ledger's rulings over `site.toml`, so that everything reads them as its own entries."""

from contextlib import suppress
from datetime import datetime

from pydantic import BaseModel

from corrocast.config.circuit import COUPONS, Circuit, Ruling
from corrocast.config.site import Site, load_site
from corrocast.config.strict import suggest
from corrocast.config.variable import UnitChange
from corrocast.domain.errors import InvalidInput
from corrocast.domain.history import RATE
from corrocast.domain.rulings import RecordedRuling, Terms
from corrocast.domain.units import conversion
from corrocast.storage.digests import digest
from corrocast.storage.layout import Layout
from corrocast.storage.ledger import ledger
from corrocast.storage.rulings import circuit_rulings

_BEFORE_ANY_READING = datetime(1900, 1, 1)


def _fields(table: BaseModel) -> dict[str, object]:
    return {name: getattr(table, name) for name in type(table).model_fields}


def ruled_keys(circuit: Circuit, kind: str) -> list[str]:
    """Gives what a ruling of that kind can name as its sensor."""
    if kind == "unit":
        return [key for key, variable in circuit.variables.items() if variable.column_unit]
    return [*circuit.variables, *([COUPONS] if circuit.coupons and kind == "exclude" else [])]


def _with_unit_change(circuit: Circuit, terms: Terms) -> Circuit:
    variable = circuit.variables[key := terms.sensor or ""]
    steps = ((_BEFORE_ANY_READING, terms.first_unit), (terms.start, terms.unit))
    changes = [UnitChange.model_validate({"from": at, "unit": unit}) for at, unit in steps if unit]
    for change in changes:
        try:
            conversion(change.unit, variable.column_unit or "")
        except ValueError as error:
            raise InvalidInput(f"unit: {error}") from None
    changed = variable.model_copy(update={"unit_changes": (*variable.unit_changes, *changes)})
    if key == RATE:
        return circuit.model_copy(update={"probe": changed})
    table = "sensors" if key in circuit.sensors else "probes"
    return circuit.model_copy(update={table: getattr(circuit, table) | {key: changed}})


def ruled_circuit(circuits: dict[str, Circuit], terms: Terms, reason: str) -> Circuit:
    """Gives the circuit with one more entry, or raises InvalidInput if it cannot have that one."""
    if not (circuit := circuits.get(name := terms.circuit or "")):
        raise InvalidInput(f"site.toml has no circuit {name[:80]!r}; {suggest(name, circuits)}")
    if terms.kind == "cleaning":
        if not circuit.probes_by_key:
            raise InvalidInput(f"{name} has no probe to clean")
        return circuit.model_copy(update={"cleanings": (*circuit.cleanings, terms.start)})
    key, known = terms.sensor or "", ruled_keys(circuit, terms.kind)
    if (key or terms.kind == "unit") and key not in known:
        which = " with a unit" if terms.kind == "unit" else ""
        raise InvalidInput(f"{name} has no sensor {key[:80]!r}{which}; {suggest(key, known)}")
    if terms.kind == "unit":
        return _with_unit_change(circuit, terms)
    keys = {"from": terms.start, "to": terms.end, "sensor": terms.sensor, "reason": reason}
    periods = (*getattr(circuit, terms.kind), Ruling.model_validate(keys))
    return circuit.model_copy(update={terms.kind: periods})


def _overlaid(site: Site, rulings: list[RecordedRuling]) -> Site:
    circuits = dict(site.circuits)
    for ruling in rulings:
        reason = f"{ruling.made.why} (ruling {ruling.id}, by {ruling.made.who})"
        # One whose circuit or sensor has left site.toml waits for its return, as the list says.
        with suppress(InvalidInput):
            circuits[ruling.terms.circuit or ""] = ruled_circuit(circuits, ruling.terms, reason)
    # A copy would keep the probes and problems that were derived without the rulings.
    return Site.model_construct(None, **_fields(site) | {"circuits": circuits}) if rulings else site


class Overlay:
    """Gives the very same site until it or its rulings change, so what rests on it can be kept."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._last: tuple[Site, list[RecordedRuling], Site] | None = None

    def on(self, site: Site) -> Site:
        rulings, last = circuit_rulings(self._layout), self._last
        if not (last and last[0] is site and last[1] == rulings):
            self._last = last = site, rulings, _overlaid(site, rulings)
        return last[2]


def load_ruled_site(layout: Layout) -> Site:
    return Overlay(layout).on(load_site(layout.root))


def ruled_state(site: Site, layout: Layout, circuit: str) -> str:
    """Gives a digest of what people have ruled on a circuit's data."""
    declared = site.circuits[circuit]
    with ledger(layout) as db:
        rows = db.execute(
            "SELECT id, source FROM batches JOIN withdrawals ON batch = id ORDER BY id"
        )
        withdrawn = [batch for batch, source in rows if source in declared.all_sources]
    units = {key: v.unit_changes for key, v in declared.variables.items() if v.unit_changes}
    return digest(declared.exclude, declared.trust, declared.cleanings, units, withdrawn)
