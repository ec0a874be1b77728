"""The night's validation, in which stored readings pass Great Expectations and become features.

A circuit or study is screened whole when anything that it rests on has changed. Otherwise its
stored screening stands, and GX is not loaded.
"""

from dataclasses import replace
from datetime import date

from corrocast import __version__
from corrocast.config import circuit
from corrocast.config.site import Site
from corrocast.domain.alerts import Alert
from corrocast.domain.history import RATE
from corrocast.expectations import files
from corrocast.expectations.team_suites import stray_alerts
from corrocast.records.screening import Delivery, Screening, Tally
from corrocast.screening.clock import end_of
from corrocast.screening.feeds import Feeds, study_alerts
from corrocast.sources.coupons import as_study
from corrocast.sources.stored import revisions, study_revision
from corrocast.storage import screenings as stored
from corrocast.storage.coupon_files import COUPONS
from corrocast.storage.derived import take_inventory
from corrocast.storage.digests import digest
from corrocast.storage.feature_files import AS_READ, DAYS, SPECIMENS
from corrocast.storage.layout import Layout


def _inputs(site: Site, layout: Layout, subject: str) -> str:
    declared = site.circuits.get(subject) or site.studies[subject]
    sources = [site.sources[name] for name in site.sources_of(subject)]
    settings = [table.model_dump_json() for table in (declared, *sources)]
    if subject in site.circuits:
        data: object = revisions(site, layout, subject)
        if site.circuits[subject].coupons:
            data = data, study_revision(site, layout, subject), site.materials
    else:
        data = study_revision(site, layout, subject), site.materials
    suites = files.content_digest(files.team_files(layout, subject))
    return digest(__version__, site.timezone, settings, data, suites)


def _outputs(site: Site, layout: Layout, subject: str) -> str:
    """Changes when the features are lost, or the saved suites are damaged or edited."""
    features = (DAYS, AS_READ, COUPONS) if subject in site.circuits else (SPECIMENS,)
    saved = files.settings_files(layout) + files.definitions(layout, subject)
    return digest(
        [(layout.features(subject) / f).exists() for f in features], files.content_digest(saved)
    )


def _coupon_feeds(
    site: Site, screening: Screening, as_of: date, deliveries: list[Delivery]
) -> list[Alert]:
    """A file that lists only coupons in the water is not empty."""
    if not (coupons := site.circuits[screening.subject].coupons):
        return []
    rows = sum(file.rows for file in deliveries if file.source in coupons.sources)
    rows += screening.tallies[circuit.COUPONS].readings
    tallies = {RATE: Tally(readings=rows, set_aside=0, flags={})}
    as_rows = screening.model_copy(update={"tallies": tallies, "findings": []})
    return study_alerts(as_study(site, screening.subject), as_rows, as_of, deliveries)


def validate(
    site: Site, layout: Layout, subject: str, as_of: date, deliveries: list[Delivery]
) -> Screening:
    """Stores a circuit's or study's flags and features, and gives its findings and alerts."""
    inputs, is_circuit = _inputs(site, layout, subject), subject in site.circuits
    basis, screening = stored.load_basis(layout, subject), stored.load_screening(layout, subject)
    if not (
        basis
        and screening
        and basis.files == digest(inputs, _outputs(site, layout, subject))
        and basis.newest < end_of(as_of, site.zone) <= basis.waiting
    ):
        from corrocast.expectations.subjects import screen_circuit, screen_study

        stored.drop_basis(layout, subject)
        screening, basis = (screen_circuit if is_circuit else screen_study)(
            site, layout, subject, as_of
        )
        basis = basis.model_copy(update={"files": digest(inputs, _outputs(site, layout, subject))})
    if is_circuit:
        alerts = Feeds(site, subject, as_of, deliveries, basis.statuses).alerts()
        alerts += _coupon_feeds(site, screening, as_of, deliveries)
    else:
        alerts = study_alerts(site, screening, as_of, deliveries)
    alerts += [replace(alert, since=as_of) for alert in basis.suite_alerts]
    screening = screening.model_copy(update={"alerts": alerts + stray_alerts(site, layout, as_of)})
    stored.save_screening(layout, screening)
    stored.save_basis(layout, subject, basis)
    take_inventory(layout, subject)
    return screening
