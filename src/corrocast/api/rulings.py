"""Makes, lists and undoes rulings, for the commands, the pages and Python alike."""

import sqlite3
from dataclasses import replace
from os import PathLike, fspath

from corrocast.api.ruling_list import Listed, in_site_file, recorded
from corrocast.api.ruling_terms import When, circuit_terms, signature
from corrocast.config.site import Site
from corrocast.domain.alerts import Alert
from corrocast.domain.errors import InvalidInput
from corrocast.domain.rulings import Signature, Terms
from corrocast.storage.alert_log import open_by_id
from corrocast.storage.alert_watch import acknowledge
from corrocast.storage.digests import digest
from corrocast.storage.layout import Layout
from corrocast.storage.ledger import ledger
from corrocast.storage.ruled_site import Overlay, ruled_circuit
from corrocast.storage.rulings import all_rulings, record, record_undoing


def edition(alert: Alert) -> str:
    """Tells an alert as someone read it from the same alert after a later run."""
    return digest(alert.verdict, alert.message)[:16]


class RuledSite:
    """A ruling takes a `note` that says why, and `by`, which is the account's name by default.

    Each method gives the ruling as `rulings` lists it. A night may be running meanwhile.
    """

    def __init__(self, written: Site, layout: Layout) -> None:
        self._written, self.layout, self._overlay = written, layout, Overlay(layout)

    @property
    def declared(self) -> Site:
        """Gives `site.toml` as it was opened, with the rulings as they stand now."""
        return self._overlay.on(self._written)

    def signature(self, note: str, by: str | None = None) -> Signature:
        return signature(self._written, note, by)

    def rulings(self) -> list[Listed]:
        """Gives every ruling, newest first, and then the entries of `site.toml`."""
        with ledger(self.layout) as db:
            return [*recorded(db, self._written), *in_site_file(self._written)]

    def _listed(self, db: sqlite3.Connection, number: int | None) -> Listed:
        return next(each for each in recorded(db, self._written) if each["id"] == number)

    def _rule(self, terms: Terms, note: str, by: str | None) -> Listed:
        signed = self.signature(note, by)
        ruled_circuit(self._written.circuits, terms, signed.why)
        with ledger(self.layout, write=True) as db:
            # A form that is sent twice must not leave a twin that outlasts the undoing of one.
            twins = (r for r in all_rulings(db) if r.terms == terms and not r.undone)
            twin = next((r.id for r in twins if replace(r.made, when=signed.when) == signed), None)
            return self._listed(db, twin or record(db, terms, signed))

    def exclude(
        self,
        circuit: str,
        start: When,
        end: When | None = None,
        sensor: str | None = None,
        *,
        note: str,
        by: str | None = None,
    ) -> Listed:
        """Sets a period's readings aside: one sensor's or all, and for good if it has no end."""
        terms = circuit_terms(self._written, "exclude", circuit, sensor, start, end)
        return self._rule(terms, note, by)

    def trust(
        self,
        circuit: str,
        start: When,
        end: When | None = None,
        sensor: str | None = None,
        *,
        note: str,
        by: str | None = None,
    ) -> Listed:
        """Vouches for readings that look faulty. Without an end, the period ends today."""
        terms = circuit_terms(self._written, "trust", circuit, sensor, start, end)
        return self._rule(terms, note, by)

    def cleaning(self, circuit: str, at: When, *, note: str, by: str | None = None) -> Listed:
        """Records that the circuit's probes were cleaned."""
        terms = circuit_terms(self._written, "cleaning", circuit, None, at, None)
        return self._rule(terms, note, by)

    def unit_change(
        self,
        circuit: str,
        sensor: str,
        start: When,
        unit: str,
        first_unit: str | None = None,
        *,
        note: str,
        by: str | None = None,
    ) -> Listed:
        """Says which unit the files hold from a time on, and perhaps which they began in."""
        if not unit.strip():
            raise InvalidInput("unit: missing")
        terms = circuit_terms(self._written, "unit", circuit, sensor, start, None)
        terms = replace(terms, unit=unit.strip(), first_unit=(first_unit or "").strip() or None)
        return self._rule(terms, note, by)

    def withdraw(
        self,
        file: str | PathLike[str],
        from_version: int | None = None,
        *,
        note: str,
        by: str | None = None,
    ) -> Listed:
        """Takes back what a file delivered. It is named from the site's folder."""
        from corrocast.sources.withdrawal import withdraw

        done = withdraw(self.layout, fspath(file), from_version, signed=self.signature(note, by))
        if done.ruling is None:
            raise InvalidInput(f"{done.file} is already withdrawn")
        with ledger(self.layout) as db:
            return self._listed(db, done.ruling)

    def ack(self, alert: int, note: str, by: str | None = None, seen: str | None = None) -> Listed:
        """Quiets an open alert's reminders until it gets worse. `seen` is its edition, as read."""
        signed = self.signature(note, by)
        with ledger(self.layout, write=True) as db:
            if not (found := open_by_id(db).get(alert)):
                raise InvalidInput(
                    f"no open alert has the id {alert}; `corrocast status` lists them"
                )
            if seen and seen != edition(found):
                raise InvalidInput("a run has changed this alert meanwhile; read it again first")
            number = record(db, Terms("ack", alert=alert, subject=found.subject), signed)
            acknowledge(db, found, number)
            return self._listed(db, number)

    def undo(self, ruling: int, note: str, by: str | None = None) -> Listed:
        """Ends a ruling's effect. The ruling and its undoing both stay on record."""
        from corrocast.sources.withdrawal import apply_unless_running

        signed = self.signature(note, by)
        with ledger(self.layout, write=True) as db:
            if not (found := next((r for r in all_rulings(db) if r.id == ruling), None)):
                raise InvalidInput(f"no ruling has the id {ruling}; `corrocast rulings` lists them")
            if found.undone:
                raise InvalidInput(f"{found.undone.who} has already undone ruling {ruling}")
            record_undoing(db, ruling, signed)
            if found.terms.batches:
                apply_unless_running(db, self.layout)
            return self._listed(db, ruling)
