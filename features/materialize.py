"""Moves a circuit's or study's features through Feast, which is loaded only when there is work."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any

from corrocast.assessment.stored_evidence import measured_evidence
from corrocast.config.site import Site
from corrocast.domain.history import History
from corrocast.domain.specimens import Specimens
from corrocast.features.online import materialize_window
from corrocast.features.store import open_store, postgres_url
from corrocast.storage.derived import materialized_mark
from corrocast.storage.digests import digest
from corrocast.storage.feature_files import load_history, load_specimens
from corrocast.storage.layout import Layout, write_file


@dataclass(frozen=True)
class FeatureRevision:
    """A reference to what the feature store holds of a circuit or study."""

    subject: str
    key: str


def materialize(site: Site, layout: Layout, subject: str, fingerprint: str) -> FeatureRevision:
    """Brings the feature store up to date with the screening that has this fingerprint."""
    Features(site, layout, subject).materialize(fingerprint)
    return FeatureRevision(subject, fingerprint)


class Features:
    """One subject's features for tonight."""

    def __init__(self, site: Site, layout: Layout, subject: str) -> None:
        self.site, self.layout, self.subject = site, layout, subject
        load = load_history if subject in site.circuits else load_specimens
        self.stored: History | Specimens | None = load(layout, subject)
        # These are, by probe, the days whose rates reach no model.
        self.doubted: dict[str, list[date]] = {}
        if isinstance(self.stored, History):
            for target in site.targets_of(subject):
                evidence = measured_evidence(site, layout, target.name, date.max)
                self.doubted[target.key] = evidence.doubted_days() if evidence else []
            self.stored = self._believed(self.stored)

    def _believed(self, history: History) -> History:
        for key, days in self.doubted.items():
            history = history.without(key, days)
        return history

    @cached_property
    def _registered(self) -> tuple[Any, list[Any]]:
        from corrocast.features.offline import register

        store = open_store(self.layout, self.site.policy)
        return store, register(store, self.site, self.layout, self.subject)

    def materialize(self, fingerprint: str) -> None:
        if not isinstance(self.stored, History) or not len(self.stored):
            return
        done = materialized_mark(self.layout, self.subject)
        wanted = digest(fingerprint, self.doubted, postgres_url(self.site.policy))
        if not done.exists() or done.read_bytes() != wanted.encode():
            done.unlink(missing_ok=True)
            materialize_window(self._registered[0], self.layout, self.subject, self.stored)
            write_file(done, wanted)

    @cached_property
    def offline(self) -> History | Specimens:
        """The training data, from Feast's offline store."""
        from corrocast.features.offline import read_history, read_specimens

        assert self.stored is not None
        if isinstance(self.stored, History):
            return self._believed(read_history(*self._registered, self.subject, self.stored))
        return read_specimens(*self._registered, self.stored)
