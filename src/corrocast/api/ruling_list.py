"""The list of a site's rulings, each in words and with whether it holds."""

import sqlite3
from collections.abc import Iterator
from datetime import date, datetime
from typing import Any

from corrocast.config.site import Site
from corrocast.domain.errors import InvalidInput
from corrocast.domain.history import RATE
from corrocast.domain.rulings import RecordedRuling, Terms
from corrocast.sources.batches import all_batches, marked, version_numbers
from corrocast.storage.ruled_site import ruled_circuit
from corrocast.storage.rulings import all_rulings

Listed = dict[str, Any]


def _when(moment: datetime | date | None) -> str:
    return f"{moment:%Y-%m-%d %H:%M}" if isinstance(moment, datetime) else str(moment)


def _words(terms: Terms, versions: list[int]) -> str:
    sensor = {None: "every sensor", RATE: "the probe"}.get(terms.sensor, terms.sensor)
    what, since = f"{sensor} of {terms.circuit}", f"from {_when(terms.start)}"
    match terms.kind:
        case "exclude" | "trust":
            until = f"to {_when(terms.end)}" if terms.end else "on"
            return f"{terms.kind.capitalize()} {what} {since} {until}"
        case "cleaning":
            return f"Count a probe cleaning in {terms.circuit} on {_when(terms.start)}"
        case "unit":
            first = f", and at first in {terms.first_unit}" if terms.first_unit else ""
            return f"Read {what} in {terms.unit} {since} on{first}"
        case "withdraw":
            later = f" from version {versions[0]}" if versions and versions[0] > 1 else ""
            return f"Withdraw {terms.file}{later}"
        case "ack":
            return f"Acknowledge alert {terms.alert}, for {terms.subject}"


def _listed(terms: Terms, versions: list[int], state: str, remark: str = "") -> Listed:
    return {
        "id": None,
        "kind": terms.kind,
        "what": _words(terms, versions),
        "state": state,
        "remark": remark,
        **dict.fromkeys(("who", "when", "why", "undone")),
        "circuit": terms.circuit,
        "sensor": terms.sensor,
        "from": terms.start and terms.start.isoformat(),
        "to": terms.end and terms.end.isoformat(),
        "unit": terms.unit,
        "first_unit": terms.first_unit,
        "file": terms.file,
        "versions": versions,
        "alert": terms.alert,
    }


def _lapse(db: sqlite3.Connection, site: Site, ruling: RecordedRuling) -> str:
    """Says why a ruling that nobody undid has no effect, or nothing if it has."""
    if ruling.terms.kind == "ack":
        query = "SELECT * FROM alerts JOIN alert_watch USING (id) WHERE id = ?"
        alert = db.execute(query, (ruling.terms.alert,)).fetchone()
        if not alert or alert["closed"]:
            return "The alert has closed."
        if alert["acknowledgement"] == ruling.id:
            return ""
        return str(alert["worsened"] or "A later acknowledgement took its place.")
    if ruling.terms.circuit is not None:
        try:
            ruled_circuit(site.circuits, ruling.terms, ruling.made.why)
        except InvalidInput as error:
            return f"It no longer fits: {str(error).partition('; ')[0]}."
    return ""


def recorded(db: sqlite3.Connection, site: Site) -> list[Listed]:
    """Gives the ledger's rulings, newest first."""
    numbers, withdrawn, found = version_numbers(all_batches(db)), marked(db, "withdrawals"), []
    for ruling in reversed(all_rulings(db)):
        batches, undone = ruling.terms.batches, ruling.undone
        remark = "" if undone else _lapse(db, site, ruling)
        state = "undone" if undone else "lapsed" if remark else "standing"
        if not undone and not withdrawn.issuperset(batches):
            remark = "A run held the site, so it applies from the next run."
        versions = sorted({numbers[batch] for batch in batches if batch in numbers})
        signed = {"id": ruling.id, "undone": undone and undone.as_json(), **ruling.made.as_json()}
        found.append(_listed(ruling.terms, versions, state, remark) | signed)
    return found


def in_site_file(site: Site) -> Iterator[Listed]:
    """Gives the entries of `site.toml` that rule likewise. They have no id."""
    for name, circuit in site.circuits.items():
        entries = [(Terms("cleaning", name, start=at), "") for at in circuit.cleanings]
        entries += [
            (Terms("exclude", name, p.sensor, p.start, p.end), p.reason) for p in circuit.exclude
        ]
        entries += [
            (Terms("trust", name, p.sensor, p.start, p.end), p.reason) for p in circuit.trust
        ]
        for key, variable in circuit.variables.items():
            changes = variable.unit_changes
            entries += [(Terms("unit", name, key, c.start, unit=c.unit), "") for c in changes]
        for terms, why in entries:
            yield _listed(terms, [], "standing") | {"who": "site.toml", "why": why}
