"""Puts a circuit's or study's features into Feast, which is loaded only if they have changed."""

from dataclasses import astuple, dataclass
from pathlib import Path

import numpy as np

from corrocast.assessment.stored_evidence import believed_days
from corrocast.config.site import Site
from corrocast.domain.history import History
from corrocast.domain.specimens import Specimens
from corrocast.features.repository import editing, postgres_url
from corrocast.features.tables import ViewTable, circuit_tables, feast_name, study_table
from corrocast.sources.batches import citations
from corrocast.sources.stored import stored_sheets
from corrocast.storage import publications
from corrocast.storage.digests import digest
from corrocast.storage.feature_files import load_history, load_specimens, write_table
from corrocast.storage.layout import Layout
from corrocast.storage.ledger import ledger
from corrocast.storage.publications import Publication, load_publication
from corrocast.training import job


@dataclass(frozen=True)
class FeatureRevision:
    """A reference to what the feature store holds of a circuit or study."""

    subject: str
    screening: str  # This is the fingerprint of the screening that gave the features.
    # These are, by problem, the fingerprints that a training would have. No rows give none.
    fingerprints: dict[str, str]


def materialize(site: Site, layout: Layout, subject: str, fingerprint: str) -> FeatureRevision:
    """Brings the feature store up to date with the screening that has this fingerprint."""
    features = believed_features(site, layout, subject)
    if features is not None:
        update_store(site, layout, subject, features)
    fingerprints = {
        spec.name: job.fingerprint(spec, job.as_table(spec, features))
        for spec in site.problems_of(subject)
        if features
    }
    return FeatureRevision(subject, fingerprint, fingerprints)


def believed_features(site: Site, layout: Layout, subject: str) -> History | Specimens | None:
    """Gives the screened features, without a probe's values on the days when it was in doubt."""
    if subject in site.studies:
        specimens = load_specimens(layout, subject)
        return specimens if specimens is not None and specimens.provenance else None
    if (history := load_history(layout, subject)) is None:
        return None
    return believed_days(
        site, layout, subject, history, load_history(layout, subject, as_read=True)
    )


def _digest(site: Site, subject: str, features: History | Specimens) -> str:
    problems = [(spec.name, spec.unit, spec.input_units) for spec in site.problems_of(subject)]
    if isinstance(features, History):
        values = [features.first_day, features.units, features.daily, features.hourly]
    else:
        assert features.provenance is not None
        values = [*features.factors.values(), features.rate, features.group]
        values += astuple(features.provenance)
    return digest(postgres_url(site.policy), site.timezone, problems, *values)


def _tables(
    site: Site, layout: Layout, subject: str, features: History | Specimens
) -> list[ViewTable]:
    if isinstance(features, History):
        return circuit_tables(subject, features, site.zone)
    assert features.provenance is not None
    study = site.studies[subject]
    with ledger(layout) as db:
        cited = citations(db)
        received = np.array([cited[batch][1] for batch in stored_sheets(db, study)], np.int64)
    # A file that was withdrawn since the screening leaves fewer deliveries than were counted.
    arrived = received.take(features.provenance.arrival, mode="clip")
    return [study_table(study, features, arrived, site.zone)]


def update_store(
    site: Site, layout: Layout, subject: str, features: History | Specimens, own: bool = False
) -> None:
    """Publishes all of a subject's features if any changed, so that corrections reach both stores.

    A copied site reads its original's files for as long as they are the same, unless `own` is set
    or the store is in PostgreSQL, where a copy starts with nothing.
    """
    wanted = _digest(site, subject, features)
    with publications.feast_lock(layout):
        if (held := load_publication(layout, subject)) and held.digest == wanted:
            original = layout if own or site.policy.postgres else Layout(Path(held.root))
            if held.root == str(original.root) and load_publication(original, subject) == held:
                return
        from corrocast.features.views import publish

        publications.publication_file(layout, subject).unlink(missing_ok=True)
        publications.discard_format_1(layout, subject)
        files = {
            layout.home("feast") / "offline" / f"{feast_name(subject, rows.role)}.parquet": rows
            for rows in _tables(site, layout, subject, features)
        }
        for path, rows in files.items():
            write_table(path, rows.table)
        with editing(layout, site.policy) as store:
            publish(store, subject, site.problems_of(subject), files)
        done = Publication(wanted, str(layout.root), [layout.named(path) for path in files])
        publications.save_publication(layout, subject, done)


def restore(site: Site, layout: Layout, subject: str) -> None:
    """Publishes the last screening again if the store lacks it, is of format 1, or has moved."""
    held = load_publication(layout, subject)
    if not held or held.root != str(layout.root):
        with publications.feast_lock(layout):
            if (features := believed_features(site, layout, subject)) is not None:
                update_store(site, layout, subject, features, own=True)
